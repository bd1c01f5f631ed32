/* usage: scale SHAPE SIZE. Does work that is large in one way, with calls of `work` throughout. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tickline/tickline.h>
#include <time.h>
#include <unistd.h>

enum { CALLS_EACH = 100, SMALL_STACK = 128 << 10, FRAME_BYTES = 64, NO_MORE_TASKS = 77 };

static long size;
static pthread_barrier_t all_alive;

__attribute__((noinline)) long work(long depth) {
    volatile long below = depth ? work(depth - 1) : 0;
    return below + 1;
}

static void call(long count) {
    while (count--) work(0);
}

static pthread_t start(void *(*body)(void *), size_t stack) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, body, NULL)) exit(NO_MORE_TASKS);
    return thread;
}

static void calls(void) {
    call(size);
}

static void names(void) {
    for (long i = 0; i < 10 * size; i++) {
        char name[32];
        snprintf(name, sizeof name, "zone %ld", i % size);
        TL_ZONE(name);
        work(0);
    }
}

/* In assembly, since a compiler takes minutes over as many. Each is 32 bytes long. */
#ifndef FUNCTIONS
#define FUNCTIONS "1"
#endif
__asm__(".pushsection .text; .balign 32; first_function:\n"
        ".macro one; .type work_\\@, %function; work_\\@: .cfi_startproc\n"
        ".rept 6; nop; .endr; ret; .cfi_endproc; .size work_\\@, . - work_\\@; .balign 32; .endm\n"
        ".rept " FUNCTIONS "; one; .endr; .popsection");
extern const char first_function[];

static void functions(void) {
    for (long i = 0; i < 10 * size; i++) {
        ((void (*)(void))(first_function + i % size * 32))();
        work(0);
    }
}

static void *descend(void *unused) {
    work(size - 1);
    return unused;
}

static void depth(void) {
    pthread_join(start(descend, SMALL_STACK + (size_t)size * FRAME_BYTES), NULL);
}

static void dives(void) {
    for (int i = 0; i < 10; i++) depth();
}

static void *meet(void *unused) {
    call(CALLS_EACH / 2);
    pthread_barrier_wait(&all_alive);
    call(CALLS_EACH / 2);
    return unused;
}

static void crowd(void) {
    pthread_t *threads = calloc((size_t)size, sizeof *threads);
    pthread_barrier_init(&all_alive, NULL, (unsigned)size);
    for (long i = 0; i < size; i++) threads[i] = start(meet, SMALL_STACK);
    for (long i = 0; i < size; i++) pthread_join(threads[i], NULL);
    free(threads);
}

static void *pass(void *unused) {
    call(CALLS_EACH);
    return unused;
}

static void threads(void) {
    for (long i = 0; i < size; i++) pthread_join(start(pass, SMALL_STACK), NULL);
}

static void processes(void) {
    for (long i = 0; i < size; i++) {
        pid_t child = fork();
        if (!child) execl("/proc/self/exe", "scale", "calls", "100", NULL);
        if (child <= 0 || wait(NULL) != child) exit(1);
    }
}

/* Each child lives until the last has been forked, which closes the pipe. */
static void family(void) {
    int ends[2];
    if (pipe(ends)) exit(1);
    for (long i = 0; i < size; i++) {
        pid_t child = fork();
        if (child < 0) exit(NO_MORE_TASKS);
        if (child) continue;
        close(ends[1]);
        call(CALLS_EACH);
        _exit((int)read(ends[0], &i, 1));
    }
    close(ends[1]);
    while (wait(NULL) > 0) {
    }
}

/* For SIZE milliseconds on the CPU. */
static void samples(void) {
    for (long i = 0; clock() < size * (CLOCKS_PER_SEC / 1000); i++) {
        work(0);
        for (volatile int spin = 0; spin < 100000; spin++) {
        }
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"calls", calls},   {"names", names},        {"depth", depth},         {"dives", dives},
                  {"crowd", crowd},   {"threads", threads},    {"processes", processes}, {"samples", samples},
                  {"family", family}, {"functions", functions}};
    for (size_t i = 0; argc == 3 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) != 0) continue;
        size = strtol(argv[2], NULL, 10);
        shapes[i].run();
        return 0;
    }
    return 2;
}
