// What the profiler's test programs share. Each plays the scene that its argument names, and checks it.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickline/profiler.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define KEPT __attribute__((noipa))
#define SCENE(name)                                                                                          \
    static void name(void);                                                                                  \
    __attribute__((constructor)) static void offer_##name(int argc, char **argv) {                           \
        if (argc > 1 && strcmp(argv[1], #name) == 0) chosen = name;                                          \
    }                                                                                                        \
    static void name(void)
#define EQUAL(found, expected) equal((long long)(found), (long long)(expected), #found, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define HOOK(function) EQUAL(tickline_profiler_instrument(profiler, (void *)(function), meter), 0)
#define INSPECT(function, at_entry, at_exit)                                                                 \
    EQUAL(tickline_profiler_instrument_with_inspectors(profiler, function, meter, at_entry, at_exit, NULL), 0)
#define CALLS(thread, function) tickline_profiler_call_count(profiler, thread, (void *)(function))
#define TOTAL(thread, function) tickline_profiler_total_duration(profiler, thread, (void *)(function))
#define WORST(thread, function) tickline_profiler_worst_duration(profiler, thread, (void *)(function))
#define FIGURES(thread, function, calls, total, worst)                                                       \
    (EQUAL(CALLS(thread, function), calls), EQUAL(TOTAL(thread, function), total),                           \
     EQUAL(WORST(thread, function), worst))
#define TEXT(function, expected) has_text((void *)(function), expected, __LINE__)
#define INSPECTOR(name) static void name(const tickline_invocation *call, char *out, size_t size, void *data)

static void (*chosen)(void);
static long rounds; // the second argument
static tickline_profiler *profiler;
static tickline_meter *meter; // reads `spent`
static __thread volatile uint64_t spent;

// In one step, since a signal handler may spend too.
#ifdef __aarch64__
// It reads the thread pointer itself. A compiler keeps that across a call in which a coroutine changes
// thread.
#define SPEND(cost)                                                                                          \
    __asm__ volatile("mrs x11, tpidr_el0; add x11, x11, %2;"                                                 \
                     "1: ldxr x9, [x11]; add x9, x9, %1; stxr w10, x9, [x11]; cbnz w10, 1b"                  \
                     : "+m"(spent)                                                                           \
                     : "r"((uint64_t)(cost)), "r"((char *)&spent - (char *)__builtin_thread_pointer())       \
                     : "x9", "x10", "x11")
#else
#define SPEND(cost) __asm__ volatile("addq %1, %0" : "+m"(spent) : "er"((uint64_t)(cost)))
#endif

static inline void equal(long long found, long long expected, const char *text, int line) {
    if (found == expected) return;
    fprintf(stderr, "line %d: %s is %lld, not %lld; refusal: %s\n", line, text, found, expected,
            tickline_profiler_refusal(profiler));
    _exit(1);
}

static inline void has_text(void *function, const char *expected, int line) {
    char text[TICKLINE_INFO_SIZE];
    int length = tickline_profiler_worst_info(profiler, 0, function, text, sizeof text);
    equal(strcmp(text, expected), 0, text, line);
    equal(length, (long long)strlen(expected), "the length", line);
}

static inline pthread_t start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

static inline void *join(pthread_t thread) {
    void *result = NULL;
    EQUAL(pthread_join(thread, &result), 0);
    return result;
}

static inline void *call_it(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

// Under qemu, statm counts the emulator's pages too.
static inline long mapped_pages(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    for (unsigned long start, end; fscanf(file, "%lx-%lx%*[^\n]", &start, &end) == 2;)
        pages += (long)((end - start) / 4096);
    fclose(file);
    CHECK(pages);
    return pages;
}

static uint64_t read_spent(void *data) {
    return spent;
}

int main(int argc, char **argv) {
    rounds = argc > 2 ? atol(argv[2]) : 0;
    profiler = tickline_profiler_new();
    meter = tickline_meter_new(read_spent, NULL);
    CHECK(chosen && profiler && meter);
    chosen();
    tickline_profiler_free(profiler);
    tickline_meter_free(meter);
}
