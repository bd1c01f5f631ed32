// Threads are cancelled, while blocked and at any instruction, and unwind through their cleanup handlers.
// build: -fexceptions -fnon-call-exceptions
// exit: 0
// calls: worker 20
// calls: clean_up 20
// calls: block 10
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static sem_t started;
static volatile unsigned long cleaned, noise;

__attribute__((noipa)) void clean_up(void *unused) {
    (void)unused;
    cleaned++;
}
__attribute__((noipa)) void churn(void) {
    noise = noise * 1003 + 1;
}

__attribute__((noipa)) void block(void) {
    sem_post(&started);
    for (;;) pause();
}

__attribute__((noipa)) void spin(void) {
    sem_post(&started);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) churn();
}

static void (*volatile const bodies[])(void) = {block, spin};

__attribute__((noipa)) void *worker(void *index) {
    pthread_cleanup_push(clean_up, NULL);
    bodies[*(int *)index % 2]();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    sem_init(&started, 0, 0);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, &i);
        sem_wait(&started);
        usleep(1000);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    printf("%lu\n", cleaned);
}
