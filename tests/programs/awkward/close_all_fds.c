// Like a daemon, closes every descriptor, changes directory and reuses the low numbers.
// build: -pthread
// exit: 0
// calls: mix 200000
// calls: worker 2
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static unsigned long sum;

__attribute__((noipa)) unsigned long mix(unsigned long x) {
    return x * 1000003 + 7;
}

__attribute__((noipa)) void *worker(void *argument) {
    for (int i = 0; i < 100000; i++) sum = mix(sum);
    return argument;
}

int main(void) {
    worker(NULL);
    closefrom(3);
    if (chdir("/")) return 1;
    int files[32];
    for (int i = 0; i < 32; i++) files[i] = memfd_create("empty", 0);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    long stray_bytes = 0;
    for (int i = 0; i < 32; i++) stray_bytes += lseek(files[i], 0, SEEK_END);
    printf("%lu first=%d stray=%ld\n", sum, files[0], stray_bytes);
}
