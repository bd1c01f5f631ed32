// errno keeps its value into and out of calls, from a new thread's first call onwards.
// build: -pthread
// exit: 0
// calls: set_error 100000
// calls: get_error 100000
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

static unsigned long sum;

__attribute__((noipa)) void set_error(int value) {
    errno = value;
}
__attribute__((noipa)) int get_error(void) {
    return errno;
}

static void *worker(void *argument) {
    errno = EDOM;
    for (int i = 0; i < 50000; i++) {
        sum = sum * 31 + get_error();
        set_error(i % 100);
        sum = sum * 31 + errno;
    }
    return argument;
}

int main(void) {
    pthread_t thread;
    worker(NULL);
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    printf("%lu\n", sum);
}
