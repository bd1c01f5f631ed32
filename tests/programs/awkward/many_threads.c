// Four thousand short threads run, eight at a time.
// build: -pthread
// exit: 0
// calls: worker 4000
// calls: mix 40000
#include <pthread.h>
#include <stdio.h>

__attribute__((noipa)) unsigned long mix(unsigned long x) {
    return x * 1000003 + 7;
}

__attribute__((noipa)) void *worker(void *argument) {
    unsigned long value = (unsigned long)argument;
    for (int i = 0; i < 10; i++) value = mix(value);
    return (void *)value;
}

int main(void) {
    unsigned long sum = 0;
    for (long batch = 0; batch < 500; batch++) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++)
            if (pthread_create(&threads[i], NULL, worker, (void *)(batch * 8 + i))) return 1;
        for (int i = 0; i < 8; i++) {
            void *result;
            pthread_join(threads[i], &result);
            sum += (unsigned long)result;
        }
    }
    printf("%lu\n", sum);
}
