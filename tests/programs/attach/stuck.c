// A thread sits in a signal handler whose interrupted address is within the first five bytes of `my_load`,
// and another sits inside `my_slow`. Each line that it reads calls both functions ten times; "go" lets the
// two threads finish first.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

long my_load(const long *place);
#ifdef __x86_64__
__asm__(".globl my_load; .type my_load, @function; .p2align 4\n"
        "my_load: .cfi_startproc; xor %eax, %eax; add (%rdi), %rax; add $1, %rax; ret; .cfi_endproc\n"
        ".size my_load, . - my_load; .p2align 5");
#else
__attribute__((noipa)) long my_load(const long *place) {
    return *place + 1;
}
#endif

static long *page;
static int gate[2], arrivals[2];

static void wait_at_gate(void) {
    char byte;
    if (write(arrivals[1], "", 1) != 1 || read(gate[0], &byte, 1) != 1) _exit(2);
}

static void on_fault(int signal) {
    (void)signal;
    wait_at_gate();
    mprotect(page, 4096, PROT_READ);
}

__attribute__((noipa)) long my_slow(long waits) {
    if (waits) wait_at_gate();
    return waits + 1;
}

static void *fault(void *unused) {
    if (my_load(page) != 1) _exit(3);
    return unused;
}

static void *linger(void *unused) {
    if (my_slow(1) != 2) _exit(4);
    return unused;
}

int main(void) {
    char line[16];
    pthread_t threads[2];
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, on_fault);
    if (pipe(gate) || pipe(arrivals)) return 1;
    pthread_create(&threads[0], NULL, fault, NULL);
    pthread_create(&threads[1], NULL, linger, NULL);
    if (read(arrivals[0], line, 1) + read(arrivals[0], line, 1) != 2) return 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (puts("ready"); fgets(line, sizeof line, stdin); puts("ok")) {
        if (!strcmp(line, "go\n") && (write(gate[1], "ab", 2) != 2 || pthread_join(threads[0], NULL) ||
                                      pthread_join(threads[1], NULL)))
            return 1;
        for (long i = 0; i < 10; i++)
            if (my_load(&i) != i + 1 || my_slow(0) != 1) return 5;
    }
    return 0;
}
