/* usage: churn SECONDS. Starts about 250 short threads and processes a second, some of which call exec.
 * Prints how many KiB of memory its parent has, each second. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tickline/tickline.h>
#include <time.h>
#include <unistd.h>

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
    for (time_t start = time(NULL), second = 0, round = 0; second < atol(argv[1]); round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
        if (!fork()) {
            if (round % 4 == 0) execl(argv[0], argv[0], NULL);
            _exit(work(NULL) != NULL);
        }
        wait(NULL);
        usleep(6000);
        if (time(NULL) - start > second && ++second) dprintf(1, "%ld\n", parents_memory());
    }
}
