/* Passes a pointer to `peek`, which never follows it. In each of many children a signal handler takes the
 * page away at a random moment, in the way that the argument names. Prints how many children have died. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 1 << 16, CHILDREN = 150 };

static const char *way;
static char *page;
static int file;
static volatile sig_atomic_t is_gone;

__attribute__((noipa)) void peek(const char *text) {
    __asm__ volatile("nop; nop; nop; nop; nop" : : "r"(text));
}

static int is(const char *name) {
    return !strcmp(way, name);
}

static void take_away(int signal) {
    if (is("munmap")) munmap(page, SIZE);
    if (is("syscall")) syscall(SYS_mprotect, page, SIZE, PROT_NONE);
    /* Opening is no call that the agent watches, so this stands for another process. */
    char path[32];
    if (is("truncate") && snprintf(path, sizeof path, "/proc/self/fd/%d", file)) fopen(path, "w");
#ifdef INLINE
    long result = SYS_munmap;
    __asm__ volatile("syscall" : "+a"(result) : "D"(page), "S"((long)SIZE) : "rcx", "r11", "memory");
#endif
    is_gone = signal;
}

static void be_child(int number) {
    file = memfd_create("pages", 0);
    if (ftruncate(file, SIZE)) _exit(1);
    page = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, is("truncate") ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS,
                file, 0);
    memset(page, 'x', 255);
    for (int i = 0; i < 100; i++) peek(page);
    signal(SIGALRM, take_away);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20 + number}, NULL);
    while (!is_gone) peek(page);
    peek(page);
    _exit(0);
}

int main(int argc, char **argv) {
    way = argv[argc - 1];
    int deaths = 0;
    for (int number = 0; number < CHILDREN; number++) {
        int status = 0;
        if (!fork()) be_child(number);
        wait(&status);
        deaths += status != 0;
    }
    printf("%d\n", deaths);
}
