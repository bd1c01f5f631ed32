/* So many threads each write a hundred times, "in turn" or "at once". */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WRITES = 100, WRITES_A_TURN = 10 };

static int fd;
static pthread_barrier_t turn;

static void *work(void *unused) {
    for (int i = 0; i < WRITES; i++) {
        if (write(fd, "x", 1) != 1) abort();
        if (i % WRITES_A_TURN == 0) pthread_barrier_wait(&turn);
    }
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int count = (int)strtol(argv[1], NULL, 10), at_once = strcmp(argv[2], "at once") ? 1 : count;
    fd = open("/dev/null", O_WRONLY);
    pthread_barrier_init(&turn, NULL, at_once);
    pthread_t *threads = calloc(at_once, sizeof *threads);
    for (int done = 0; done < count; done += at_once) {
        for (int i = 0; i < at_once; i++) pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < at_once; i++) pthread_join(threads[i], NULL);
    }
    free(threads);
    return 0;
}
