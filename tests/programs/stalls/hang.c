// Hangs for ever, and says "ready" once it does. With "deadlock", two threads each hold the mutex that the
// other wants, and the first thread queues behind them. With "stuck", the holder waits for input instead.
// build: -fno-optimize-sibling-calls
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int holders;
static int silent[2];

static void hold(pthread_mutex_t *mutex, const char *name) {
    pthread_setname_np(pthread_self(), name);
    pthread_mutex_lock(mutex), holders++;
    while (holders < 2) usleep(200);
}

FUNCTION void *transfer(void *unused) {
    return hold(&accounts, "teller"), pthread_mutex_lock(&ledger), unused;
}
FUNCTION void *audit(void *unused) {
    return hold(&ledger, "auditor"), pthread_mutex_lock(&accounts), unused;
}

FUNCTION void *await_approval(void *unused) {
    char byte;
    hold(&ledger, "auditor");
    return read(silent[0], &byte, 1) ? unused : NULL;
}

FUNCTION void *idle(void *unused) {
    for (;;) usleep(5000);
    return unused;
}

FUNCTION void handle(void) {
    pthread_mutex_lock(&accounts), pthread_mutex_unlock(&accounts);
}

int main(int argc, char **argv) {
    if (argc != 2 || pipe(silent)) return 2;
    for (int i = 0; i < 100; i++) handle();
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_setname_np(thread, "bystander");
    pthread_create(&thread, NULL, transfer, NULL);
    pthread_create(&thread, NULL, strcmp(argv[1], "deadlock") ? await_approval : audit, NULL);
    while (holders < 2) usleep(200);
    puts("ready"), fflush(stdout);
    handle();
}
