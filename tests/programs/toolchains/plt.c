// Tail calls into libraries. With an argument, it spends its time on calls through the PLT instead.
// build-linked: -DLIBRARY -shared -fPIC
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

long library_sleep(long), library_nothing(long);

#ifdef LIBRARY
long library_sleep(long us) {
    return usleep((useconds_t)us) + us;
}

long library_nothing(long value) {
    return value;
}
#else
__attribute__((noipa)) long to_library(long us) {
    return library_sleep(us + 1);
}

__attribute__((noipa)) void to_free(void *block) {
    free(block);
}

// It ends in the vDSO, which the agent calls in place of the jump, even while the slot is unbound.
__attribute__((noipa)) time_t to_time(time_t *now) {
    return time(now);
}

__attribute__((noipa)) void cross(void) {
    while (clock() < CLOCKS_PER_SEC / 2)
        for (long i = 0; i < 100000; i++) library_nothing(i);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) cross();
    long sum = 0;
    for (int i = 0; i < 5; i++) {
        void *volatile block = malloc(10);
        time_t now = 0;
        to_free(block);
        sum += to_library(2000) + (to_time(&now) == now && now > 0);
    }
    printf("%ld\n", sum);
}
#endif
