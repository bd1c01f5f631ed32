// Threads with PTHREAD_STACK_MIN stacks make their first calls with 6 KiB already in use.
// build: -pthread -Wl,-z,now
// exit: 0
// calls: worker 8
// calls: mix 800
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

__attribute__((noipa)) unsigned long mix(unsigned long x) {
    return x * 1000003 + 7;
}

__attribute__((noipa)) void *worker(void *argument) {
    volatile char buffer[6144];
    unsigned long value = (unsigned long)argument;
    for (unsigned i = 0; i < sizeof buffer; i++) buffer[i] = i % 100;
    for (int i = 0; i < 100; i++) value = mix(value + buffer[i * 60]);
    return (void *)value;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN)) return 1;
    unsigned long sum = 0;
    for (long i = 0; i < 8; i++) {
        pthread_t thread;
        void *result;
        if (pthread_create(&thread, &attributes, worker, (void *)i)) return 2;
        pthread_join(thread, &result);
        sum += (unsigned long)result;
    }
    printf("%lu\n", sum);
}
