/* Looks at the clock every 100 us, beside some waiting threads. For each line of input it prints the longest
 * gap since the line before, and the sum of all that were long, in milliseconds. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const double LONG_MS = 0.5;

__attribute__((noinline)) double tick(void) {
    struct timespec now;
    usleep(100);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void *wait_for_ever(void *unused) {
    for (;;) pause();
    return unused;
}

int main(int count, char **arguments) {
    for (long i = count > 1 ? strtol(arguments[1], NULL, 10) : 1; i > 1; i--)
        pthread_create(&(pthread_t){0}, NULL, wait_for_ever, NULL);
    double longest = 0, sum = 0;
    for (double last = tick();;) {
        int is_asked = poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) > 0;
        double now = tick(), gap = now - last;
        last = now;
        if (gap > longest) longest = gap;
        if (gap > LONG_MS) sum += gap;
        if (!is_asked) continue;
        if (read(0, &(char){0}, 1) != 1) return 0;
        printf("%f %f\n", longest, sum);
        fflush(stdout);
        longest = sum = 0;
    }
}
