/* Runs before anyone attaches, and works when its input tells it to. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define SPINNER(name)                                                                                        \
    KEPT static void *name(void *milliseconds) {                                                             \
        for (long end = cpu_us() + 1000 * (long)milliseconds; cpu_us() < end;)                               \
            for (volatile int i = 0; i < 20000; i++) {                                                       \
            }                                                                                                \
        return NULL;                                                                                         \
    }

enum { IDLERS = 400, MOST_LATECOMERS = 4000, BUSY_LATECOMERS = 20, SMALL_STACK = 1 << 17 };

static struct { sem_t go, done, never; } * shared;

static long cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

SPINNER(in_old_thread)
SPINNER(in_old_child)
SPINNER(in_new_thread)
SPINNER(in_new_child)
SPINNER(in_latecomer)
SPINNER(under_generated_code)

KEPT static void *wait_for_ever(void *unused) {
    while (sem_wait(&shared->never)) {
    }
    return unused;
}

static void *spin_once_told(void *spinner) {
    while (sem_wait(&shared->go)) {
    }
    ((void *(*)(void *))spinner)((void *)50);
    sem_post(&shared->done);
    return wait_for_ever(NULL);
}

static pthread_t start(void *(*run)(void *), void *argument, const char *name) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, argument)) abort();
    if (name) pthread_setname_np(thread, name);
    return thread;
}

/* A copy of this is run as if a JIT had made it. */
__attribute__((noipa, section("copied"))) static void call_back(void *(*callback)(void *)) {
    callback((void *)50);
    __asm__ volatile("");
}

extern const char __start_copied[], __stop_copied[];
static __typeof__(call_back) *generated;

static void generate_code(void) {
    size_t size = (size_t)(__stop_copied - __start_copied);
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    __builtin___clear_cache(memcpy(code, call_back, size), code + size);
    generated = (__typeof__(call_back) *)code;
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx generated_early\n", (unsigned long)code, size);
    fclose(map);
}

static void work_everywhere(void) {
    for (int i = 0; i < 2; i++) sem_post(&shared->go);
    for (int i = 0; i < 2; i++) sem_wait(&shared->done);
    pthread_join(start(in_new_thread, (void *)50, NULL), NULL);
    pid_t child = fork();
    if (!child) _exit(in_new_child((void *)50) != NULL);
    waitpid(child, NULL, 0);
    if (generated) generated(under_generated_code);
}

static void *come_late(void *turn) {
    while (sem_wait(turn)) {
    }
    return in_latecomer((void *)10);
}

/* Starts threads until the next order comes, and then has the last few work. */
static void keep_starting_threads(void) {
    static sem_t turns[MOST_LATECOMERS];
    static pthread_t threads[MOST_LATECOMERS];
    int count = 0;
    for (struct pollfd input = {0, POLLIN, 0}; !poll(&input, 1, 1) || count < BUSY_LATECOMERS;) {
        if (count == MOST_LATECOMERS) continue;
        threads[count] = start(come_late, &turns[count], NULL);
        count++;
    }
    for (int i = count - BUSY_LATECOMERS; i < count; i++) {
        sem_post(&turns[i]);
        pthread_join(threads[i], NULL);
    }
}

KEPT static void handle(int request, FILE *log) {
    void *volatile block = malloc(1000);
    if (write(fileno(log), &request, sizeof request) < 0) abort();
    free(block);
}

KEPT static void stall(void) {
    usleep(30000);
}

KEPT static void tiny(void) {
    __asm__ volatile("nop; nop; nop; nop; nop; nop; nop; nop");
}

static void *obey(void *unused) {
    char order[64];
    for (puts("ready"); fgets(order, sizeof order, stdin); puts("done")) {
        order[strcspn(order, "\n")] = '\0';
        if (!strcmp(order, "family")) {
            if (!fork()) spin_once_told(in_old_child);
            start(spin_once_told, in_old_thread, "old worker");
            start(wait_for_ever, NULL, "old sleeper");
        } else if (!strcmp(order, "generate")) {
            generate_code();
        } else if (!strcmp(order, "work")) {
            work_everywhere();
        } else if (!strcmp(order, "spin")) {
            in_old_thread((void *)50);
        } else if (!strcmp(order, "crowd")) {
            for (int i = 0; i < IDLERS; i++) start(wait_for_ever, NULL, NULL);
        } else if (!strcmp(order, "churn")) {
            keep_starting_threads();
        } else if (!strcmp(order, "handle")) {
            FILE *log = fopen("log", "w");
            for (int i = 0; i < 100; i++) handle(i, log);
            fclose(log);
        } else if (!strcmp(order, "stall")) {
            stall();
        } else if (!strcmp(order, "flood")) {
            for (int i = 0; i < 1000000; i++) tiny();
        } else if (!strcmp(order, "exec")) {
            execlp("cat", "cat", NULL);
        }
    }
    exit(unused != NULL);
}

int main(int count, char **arguments) {
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&shared->go, 1, 0);
    sem_init(&shared->done, 1, 0);
    sem_init(&shared->never, 1, 0);
    if (count == 1 || strcmp(arguments[1], "headless") != 0) obey(NULL);
    start(obey, NULL, NULL);
    pthread_exit(NULL);
}
