// Work for a program that has just confined itself: on this thread, on a new one and in a child; 300 calls.
#include "mix.h"
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *mix_on_thread(void *sum) {
    *(unsigned long *)sum = mix_times(*(unsigned long *)sum, 100);
    return NULL;
}

static inline int work_confined(void) {
    unsigned long sum = mix_times(0, 100);
    pthread_t thread;
    if (pthread_create(&thread, NULL, mix_on_thread, &sum)) return 1;
    pthread_join(thread, NULL);
    if (fork() == 0) _exit(mix_times(sum, 100) % 101);
    int status = -1;
    wait(&status);
    printf("%lu %d\n", sum, status);
    return 0;
}
