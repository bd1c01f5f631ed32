/* Millions of calls on two threads, so that they fill many chunks. A few sleep, each for a time of its own,
 * and the last never returns. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALLS = 1000000 };

static volatile int sink;

__attribute__((noipa)) void step(int milliseconds) {
    if (milliseconds < 0) exit(0);
    if (milliseconds) usleep((unsigned)milliseconds * 1000);
    sink++;
}

static void *work(void *name) {
    pthread_setname_np(pthread_self(), name);
    int first = *(char *)name == 'l' ? 30 : 40;
    for (int i = 0; i < CALLS; i++) step(i % 400000 == 1 ? first + i / 20000 : 0);
    return NULL;
}

int main(void) {
    pthread_t left, right;
    if (pthread_create(&left, NULL, work, "left") || pthread_create(&right, NULL, work, "right")) return 1;
    pthread_join(left, NULL);
    pthread_join(right, NULL);
    usleep(1000);
    step(-1);
}
