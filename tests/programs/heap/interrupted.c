// build: -fno-builtin
// An allocator over malloc, in the middle of which the program's own code runs, or from which it leaves.
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define SITE __attribute__((noipa))

enum { HEADER = 16, STACK = 1 << 16 };

static int interrupts;
static void *volatile kept, *volatile doomed;
static sigjmp_buf escape;
static void *plain_escape[5];
static ucontext_t outer, fiber;
static void (*in_handler)(void);
static char stacks[2][STACK] __attribute__((aligned(16)));

SITE void *dlmalloc(size_t size) {
    if (interrupts > 0 && interrupts--) raise(SIGUSR1);
    return (char *)malloc(size + HEADER) + HEADER;
}

SITE void dlfree(void *block) {
    free((char *)block - HEADER);
}

SITE static void interrupted(void) {
    interrupts = 1;
    kept = dlmalloc(100);
}

SITE static void later(void) {
    for (int i = 0; i < 5; i++) kept = dlmalloc(1000);
    for (int i = 0; i < 5; i++) kept = malloc(1000);
}

/* What was left of the allocator's call lies untouched in this one's stack frame. */
SITE static void deeper(void) {
    volatile char untouched[16384];
    untouched[0] = 0;
    later();
    untouched[0]++;
}

SITE static void allocate_in_handler(void) {
    kept = malloc(7);
    free(doomed);
}

SITE static void doom(void) {
    doomed = malloc(33);
}

static void on_signal(int signal) {
    (void)signal;
    in_handler();
}

static void jump(void) {
    siglongjmp(escape, 1);
}

static void jump_unseen(void) {
    __builtin_longjmp(plain_escape, 1);
}

static void yield(void) {
    swapcontext(&fiber, &outer);
}

static void end_thread(void) {
    pthread_exit(NULL);
}

static void clean_up(void *unused) {
    (void)unused;
    later();
}

static void *work(void *unused) {
    pthread_cleanup_push(clean_up, NULL);
    interrupted();
    pthread_cleanup_pop(0);
    return unused;
}

static void start_fiber(void) {
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stacks[0], .ss_size = STACK};
    fiber.uc_link = &outer;
    makecontext(&fiber, interrupted, 0);
    swapcontext(&outer, &fiber);
}

/* On a stack above the program's, an address says nothing of who called whom. */
SITE static void handle_on_upper_stack(void) {
    sigaltstack(&(stack_t){.ss_sp = stacks[1], .ss_size = STACK}, NULL);
    start_fiber();
}

int main(int count, char **arguments) {
    const char *scene = arguments[count - 1];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER},
              NULL);
    dlfree(dlmalloc(1));
    if (!strcmp(scene, "jump")) {
        in_handler = jump;
        if (!sigsetjmp(escape, 1)) interrupted();
    } else if (!strcmp(scene, "builtin_jump")) {
        in_handler = jump_unseen;
        if (!__builtin_setjmp(plain_escape)) interrupted();
    } else if (!strcmp(scene, "thread_exit")) {
        in_handler = end_thread;
        pthread_t thread;
        return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
    } else if (strstr(scene, "fiber")) {
        in_handler = yield;
        start_fiber();
    } else {
        in_handler = allocate_in_handler;
        doom();
        (strcmp(scene, "handler") ? handle_on_upper_stack : interrupted)();
    }
    deeper();
    if (!strcmp(scene, "resumed_fiber")) swapcontext(&outer, &fiber);
    return 0;
}
