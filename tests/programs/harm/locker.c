/* Works, locks its memory, works on more threads, and then takes all that it may still lock. Prints how many
 * KiB that is, and whether a page of its own from before is locked. With an argument it first takes that many
 * MiB. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tickline/tickline.h>

enum { STEP = 16 << 10, THREADS = 3 };

__attribute__((noipa)) void work(const char *text) {
    TL_ZONE("zone");
    __asm__ volatile("" : : "r"(text));
}

static void *run(void *unused) {
    for (int i = 0; i < 200000; i++) work("text");
    return unused;
}

static void *take(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv) {
    void *early = take(argc > 1 ? (size_t)atoi(argv[1]) << 20 : STEP);
    free(malloc(1));
    run(NULL);
    if (mlockall(MCL_CURRENT | MCL_FUTURE)) {
        printf("errno %d\n", errno);
        return 0;
    }
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &small, run, NULL)) return 1;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    long left = 0;
    while (take(STEP) != MAP_FAILED) left += STEP >> 10;
    printf("%ld %s\n", left, madvise(early, STEP, MADV_DONTNEED) ? "locked" : "unlocked");
}
