/* A thousand threads in turn work for half a millisecond each. */
#include <pthread.h>
#include <time.h>

static void *work(void *unused) {
    for (struct timespec used = {0}; used.tv_nsec < 500000;) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return unused;
}

int main(void) {
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
}
