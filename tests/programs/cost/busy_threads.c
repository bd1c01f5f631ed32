/* A hundred threads fill their rings, and the program stays small. Takes the calls that each makes. */
#include <pthread.h>
#include <stdlib.h>
#include <tickline/tickline.h>
#include <unistd.h>

enum { THREADS = 100 };

static pthread_barrier_t barrier;
static int calls;

__attribute__((noipa)) int step(int i) {
    TL_ZONE("zone");
    void *volatile block = i % 16 ? NULL : malloc(8);
    free(block);
    return i + 1;
}

static void *work(void *unused) {
    for (int i = 0; i < calls; i++) step(i);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    calls = atoi(argv[1]);
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
    pthread_barrier_wait(&barrier);
    usleep(200000);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
