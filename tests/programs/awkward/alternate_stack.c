// A handler on a small alternate stack makes calls, then returns or leaves a real fault by siglongjmp.
// build:
// exit: 0
// calls: on_signal 200
// calls: note 200
// calls: fault 100
// calls: after 100
// unfinished: fault on_signal
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf recovery;
static volatile unsigned long sum;
static int *volatile nowhere;

__attribute__((noipa)) void note(int signo) {
    sum = sum * 31 + signo;
}
__attribute__((noipa)) void after(void) {
    sum = sum * 7 + 1;
}
// The faulting load is the first instruction, which a hook has to move.
__attribute__((noipa)) int fault(const int *pointer) {
    return *pointer * 1003 + 1;
}

__attribute__((noipa)) void on_signal(int signo) {
    note(signo);
    if (signo == SIGSEGV) siglongjmp(recovery, 1);
}

int main(void) {
    char stack[24 * 1024]; // Above the frames that it interrupts.
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    for (volatile int i = 0; i < 100; i++) {
        raise(SIGUSR1);
        if (!sigsetjmp(recovery, 1)) sum = fault(nowhere);
        after();
    }
    printf("%lu\n", sum);
}
