// A time-out that leaves by siglongjmp, sometimes from within malloc or free.
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static sigjmp_buf timed_out;

static void on_alarm(int signal) {
    (void)signal;
    siglongjmp(timed_out, 1);
}

__attribute__((noipa)) static void leak(void) {
    void *volatile block = malloc(100000);
    (void)block;
}

int main(void) {
    free(malloc(10));
    signal(SIGALRM, on_alarm);
    for (volatile int i = 0; i < 20; i++)
        if (!sigsetjmp(timed_out, 1)) {
            ualarm(1000, 0);
            for (;;) {
                void *volatile block = malloc(10);
                free(block);
            }
        }
    for (int i = 0; i < 1000; i++) leak();
    return 0;
}
