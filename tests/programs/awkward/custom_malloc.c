// The program replaces malloc with a locking allocator that makes calls while it holds the lock.
// build: -pthread -fno-builtin
// exit: 0
// calls: make_node 100000
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static _Alignas(16) char arena[256 << 20];
static size_t used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noipa)) void *carve(size_t size) {
    if (size > sizeof arena || used + size + 32 > sizeof arena) return NULL;
    size_t *header = (size_t *)(arena + used);
    used += 16 + ((size + 15) & ~15UL);
    *header = size;
    return header + 2;
}

void *malloc(size_t size) {
    pthread_mutex_lock(&lock);
    void *block = carve(size);
    pthread_mutex_unlock(&lock);
    return block;
}

void free(void *block) {
    (void)block;
}
void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void *realloc(void *old, size_t size) {
    void *block = malloc(size);
    size_t old_size = old ? ((size_t *)old)[-2] : 0;
    return block && old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

__attribute__((noipa)) long *make_node(long value) {
    long *node = malloc(sizeof *node);
    *node = value;
    return node;
}

static void *worker(void *result) {
    for (int i = 0; i < 50000; i++) *(long *)result += *make_node(i);
    return NULL;
}

int main(void) {
    long sums[2] = {0};
    pthread_t thread;
    pthread_create(&thread, NULL, worker, &sums[0]);
    worker(&sums[1]);
    pthread_join(thread, NULL);
    printf("%ld\n", sums[0] + sums[1]);
}
