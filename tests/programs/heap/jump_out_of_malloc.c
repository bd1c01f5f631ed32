// A time-out that leaves by siglongjmp, sometimes from within malloc or free.
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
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

/* Each round keeps to one list of the C library's cache, which is never used after the jump has spoilt it. */
int main(void) {
    signal(SIGALRM, on_alarm);
    for (volatile size_t size = 24; size < 24 + 20 * 16; size += 16)
        if (!sigsetjmp(timed_out, 1)) {
            for (bool is_armed = false;; is_armed = true) {
                void *volatile block = malloc(size);
                free(block);
                if (!is_armed) ualarm(1000, 0);
            }
        }
    for (int i = 0; i < 1000; i++) leak();
    return 0;
}
