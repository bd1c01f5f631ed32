/* THREADS threads each make CALLS calls that allocate and write. They run in turn, or all at once. */
// build: -pthread
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CALLS_A_TURN = 10 };

static int fd, calls;
static pthread_barrier_t turn;

__attribute__((noipa)) static int serve(int size) {
    void *volatile block = malloc(size);
    free(block);
    return write(fd, "0123456789", size) != size;
}

static void *work(void *unused) {
    for (int i = 0; i < calls; i++) {
        if (serve(1 + i % CALLS_A_TURN)) abort();
        if (i % CALLS_A_TURN == 0) pthread_barrier_wait(&turn);
    }
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    int count = (int)strtol(argv[1], NULL, 10), at_once = strcmp(argv[3], "together") ? 1 : count;
    calls = (int)strtol(argv[2], NULL, 10);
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
