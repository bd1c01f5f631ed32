// Children made by clone() and by the bare fork system call, which run no atfork handlers.
// build:
// exit: 0
// calls: mix 1000
// calls: child 9
#define _GNU_SOURCE
#include "mix.h"
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static _Alignas(16) char stack[256 * 1024];

__attribute__((noipa)) int child(void *seed) {
    return mix_times(*(int *)seed, 100) % 101;
}

static void reap(long pid) {
    int status = -1;
    waitpid(pid, &status, 0);
    printf("%d\n", status);
}

int main(void) {
    for (int i = 0; i < 3; i++) {
        reap(clone(child, stack + sizeof stack, SIGCHLD, &i));
        reap(clone(child, stack + sizeof stack, SIGCHLD | CLONE_VM | CLONE_VFORK, &i));
        long pid = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (pid == 0) _exit(child(&i));
        reap(pid);
    }
    printf("%lu\n", mix_times(0, 100));
}
