// Changes its circumstances on request, a line at a time. With an argument, it loads that library by that
// name and then leaves the directory.
// build-shared: -shared -fPIC -DLIBRARY
#ifdef LIBRARY
__attribute__((noipa)) long my_plugin(long x) {
    return x * 1000003 + 7;
}
#else
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int ends[2];
static pthread_t reader;
static long (*plugin)(long);

__attribute__((noipa)) long my_step(long x) {
    return x * 1000033 + 5;
}

static void *read_byte(void *unused) {
    char byte;
    return read(ends[0], &byte, 1) == 1 ? unused : &reader;
}

/* --heap wraps any function that has the name of an allocator's. */
__attribute__((noipa)) void *mallocx(size_t size, int flags) {
    void *failure = read_byte(NULL);
    return size + flags ? failure : NULL;
}

static void *allocate(void *unused) {
    return mallocx(1, 0) ? &reader : unused;
}

static long forbid_shared_memory(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_shmat, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_shmdt, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, steps});
}

static long obey(const char *order) {
    void *failure = NULL;
    if (!strcmp(order, "block\n")) return pthread_create(&reader, NULL, read_byte, NULL);
    if (!strcmp(order, "block in allocator\n")) return pthread_create(&reader, NULL, allocate, NULL);
    if (!strcmp(order, "release\n"))
        return write(ends[1], "", 1) != 1 || pthread_join(reader, &failure) || failure;
    if (!strcmp(order, "confine\n")) return forbid_shared_memory();
    if (!strcmp(order, "unprotect\n"))
        return mprotect((void *)((long)my_step & -4096L), 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    if (!strcmp(order, "rewrite\n")) *(volatile char *)my_step = *(volatile char *)my_step;
    if (!strcmp(order, "plugin\n")) return plugin(0) - 7;
    if (strcmp(order, "fork\n")) return my_step(0) - 5;
    pid_t child = fork();
    while (!child) usleep(1000 + my_step(0));
    return child;
}

int main(int argc, char **argv) {
    char line[32];
    if (argc > 1 && (!(plugin = (long (*)(long))dlsym(dlopen(argv[1], RTLD_NOW), "my_plugin")) || chdir("/")))
        return 1;
    if (pipe(ends)) return 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (puts("ready"); fgets(line, sizeof line, stdin);) printf("%ld\n", obey(line));
    return 0;
}
#endif
