// build: -fno-builtin
// Blocks that cross threads, a fork and an exec; and a stack with little room.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static

enum { PAGE = 4096, THREADS = 4 };

static void *_Atomic trays[8];
static void *volatile kept;

SITE void *swap_blocks(void *name) {
    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < 20000; i++) free(atomic_exchange(&trays[i % 8], realloc(malloc(1100), 2000)));
    return NULL;
}

SITE void leak(size_t size) {
    kept = malloc(size);
}

SITE void cramped(void) {
    kept = malloc(9);
}

static void threads(void) {
    pthread_t ids[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&ids[i], NULL, swap_blocks, i ? "other" : "first");
    for (int i = 0; i < THREADS; i++) pthread_join(ids[i], NULL);
    for (int i = 0; i < 8; i++) free(trays[i]);
}

static void processes(char *program) {
    for (int i = 0; i < 2; i++) {
        leak(100);
        if (fork()) {
            wait(NULL);
            continue;
        }
        free(kept);
        leak(1000);
        execl(program, program, "leak", NULL);
    }
}

static void coroutine(void) {
    static ucontext_t outer, inner;
    free(malloc(1));
    char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = pages + PAGE, .ss_size = PAGE * 5 / 8};
    inner.uc_link = &outer;
    makecontext(&inner, cramped, 0);
    swapcontext(&outer, &inner);
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    if (!strcmp(arguments[1], "threads")) threads();
    if (!strcmp(arguments[1], "processes")) processes(arguments[0]);
    if (!strcmp(arguments[1], "coroutine")) coroutine();
    if (!strcmp(arguments[1], "leak")) leak(10000);
    return 0;
}
