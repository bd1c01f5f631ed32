// A known call tree: early() and late() on the main thread, and between them a thread named "helper".
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

static volatile unsigned long sink;

__attribute__((noipa)) void leaf(void) {
    sink = sink * 1003 + 1;
}

__attribute__((noipa)) void early(void) {
    for (int i = 0; i < 100; i++) leaf();
    usleep(5000);
    sink++;
}

__attribute__((noipa)) void late(void) {
    for (int i = 0; i < 23; i++) leaf();
    usleep(5000);
    sink++;
}

__attribute__((noipa)) void background(void) {
    usleep(100000);
    sink++;
}

__attribute__((noipa)) void *run_thread(void *unused) {
    pthread_setname_np(pthread_self(), "helper");
    for (int i = 0; i < 3; i++) background();
    return unused;
}

int main(void) {
    early();
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
    late();
}
