// Tail-calls each of 200 functions through a pointer, for the first time, while other threads run them.
// build:
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define TEN(each, n)                                                                                         \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) each(n##8)       \
        each(n##9)
#define FIFTY(each, n) TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4)
#define ALL(each) FIFTY(each, 1) FIFTY(each, 2) FIFTY(each, 3) FIFTY(each, 4)
#define DEFINE(n)                                                                                            \
    static long target_##n(long x) {                                                                         \
        for (int i = 0; i < (n) % 5; i++) x = x * (n) % 1009;                                                \
        return x + (n);                                                                                      \
    }
#define LIST(n) target_##n,

ALL(DEFINE)

static long (*const targets[])(long) = {ALL(LIST)};
enum { TARGETS = sizeof targets / sizeof *targets, THREADS = 3 };
static long expected[TARGETS];
static atomic_int current;

__attribute__((noipa)) long through(long (*function)(long), long x) {
    return function(x);
}

static void *keep_calling(void *unused) {
    for (int i; (i = current) < TARGETS;)
        if (targets[i](i) != expected[i]) abort();
    return unused;
}

int main(void) {
    for (int i = 0; i < TARGETS; i++) expected[i] = targets[i](i);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, keep_calling, NULL);
    for (; current < TARGETS; current++)
        if (through(targets[current], current) != expected[current]) abort();
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
