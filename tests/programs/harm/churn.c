/* usage: churn SECONDS. Starts 200 short threads and processes a second, some of which call exec.
 * Prints how many KiB of memory its parent has, each second. That grows with the pace, so the pace must not
 * follow the machine's load. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tickline/tickline.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS_A_SECOND = 100, NS_A_SECOND = 1000000000 };

__attribute__((noipa)) void *work(void *unused) {
    TL_COUNTER("counter", 1);
    TL_FRAME_MARK();
    return unused;
}

static long parents_memory(void) {
    char line[256];
    long size = 0;
    snprintf(line, sizeof line, "/proc/%d/status", getppid());
    FILE *status = fopen(line, "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "RssAnon: %ld", &size);
    fclose(status);
    return size;
}

int main(int argc, char **argv) {
    work(NULL);
    if (argc < 2) return 0;
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long round = 1; round <= atol(argv[1]) * ROUNDS_A_SECOND; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
        if (!fork()) {
            if (round % 4 == 0) execl(argv[0], argv[0], NULL);
            _exit(work(NULL) != NULL);
        }
        wait(NULL);
        long ns = start.tv_nsec + round * (NS_A_SECOND / ROUNDS_A_SECOND);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){start.tv_sec + ns / NS_A_SECOND, ns % NS_A_SECOND}, NULL);
        if (round % ROUNDS_A_SECOND == 0) dprintf(1, "%ld\n", parents_memory());
    }
}
