/* Implements memory.h for the libraries, which must never end the program that they are in. */
#include "core/base/attempt.h"

#include "core/base/own_module.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

struct tl_pooled_block {
    alignas(max_align_t) struct tl_pooled_block *next;
    struct tl_pooled_block **link; /* what points here; NULL outside a pool */
    void (*release)(void *block);
};

struct attempt {
    jmp_buf failure;
    struct tl_pool *pool;
};

/* Not thread-local storage: the loader may allocate that late, and ends the program if it cannot. */
static pthread_key_t current_key;
static atomic_bool has_key;

static void make_key(void) {
    has_key = !pthread_key_create(&current_key, NULL);
}

/* A process has few pthread keys, and a plugin may be loaded again and again. This runs after the plugin's
 * own destructors. */
__attribute__((destructor(101))) static void delete_key(void) {
    if (!tl_own_module_came_with_program() && atomic_exchange(&has_key, false))
        pthread_key_delete(current_key);
}

static struct attempt *current(void) {
    return has_key ? pthread_getspecific(current_key) : NULL;
}

int tl_attempt(struct tl_pool *pool, int (*work)(void *context), void *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!has_key) pthread_once(&once, make_key);
    struct attempt attempt, *outer = current();
    attempt.pool = pool;
    if (!has_key || pthread_setspecific(current_key, &attempt)) return -ENOMEM;
    volatile int result = -ENOMEM;
    if (!_setjmp(attempt.failure)) result = work(context);
    pthread_setspecific(current_key, outer);
    return result;
}

void *tl_must(void *block) {
    if (block) return block;
    /* The key has gone only if the process is ending. */
    while (!current()) pause();
    _longjmp(current()->failure, 1);
}

static size_t size_with_header(size_t count, size_t size) {
    size_t bytes = 0;
    bool overflows =
        __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - sizeof(struct tl_pooled_block);
    if (overflows) tl_must(NULL);
    return bytes + sizeof(struct tl_pooled_block);
}

static struct tl_pooled_block *header_of(void *block) {
    return (struct tl_pooled_block *)block - 1;
}

static void *link_in(struct tl_pooled_block *header) {
    if (header->link) *header->link = header;
    if (header->next) header->next->link = &header->next;
    return header + 1;
}

static void *add_to_pool(struct tl_pooled_block *header) {
    struct tl_pool *pool = current() ? current()->pool : NULL;
    *header = pool ? (struct tl_pooled_block){pool->first, &pool->first, NULL} : (struct tl_pooled_block){0};
    return link_in(header);
}

void *tl_alloc(size_t count, size_t size) {
    return add_to_pool(tl_must(calloc(1, size_with_header(count, size))));
}

void *tl_realloc(void *block, size_t count, size_t size) {
    struct tl_pooled_block *header =
        tl_must(realloc(block ? header_of(block) : NULL, size_with_header(count, size)));
    return block ? link_in(header) : add_to_pool(header);
}

void tl_free(void *block) {
    if (!block) return;
    struct tl_pooled_block *header = header_of(block);
    if (header->link) *header->link = header->next;
    if (header->next) header->next->link = header->link;
    free(header);
}

void tl_release_with(void *block, void (*release)(void *block)) {
    header_of(block)->release = release;
}

static void replace_descriptor(int before, int after) {
    struct tl_pool *pool = current() ? current()->pool : NULL;
    size_t i = 0;
    while (pool && i < TL_POOL_DESCRIPTORS && pool->descriptors[i] != before + 1) i++;
    if (pool && i < TL_POOL_DESCRIPTORS) pool->descriptors[i] = after + 1;
}

int tl_own_descriptor(int fd) {
    if (fd >= 0) replace_descriptor(-1, fd);
    return fd;
}

void tl_close_descriptor(int fd) {
    replace_descriptor(fd, -1);
    close(fd);
}

void tl_pool_release(struct tl_pool *pool) {
    for (size_t i = 0; i < TL_POOL_DESCRIPTORS; i++)
        if (pool->descriptors[i]) close(pool->descriptors[i] - 1);
    for (struct tl_pooled_block *header = pool->first, *next = NULL; header; header = next) {
        next = header->next;
        if (header->release) header->release(header + 1);
        free(header);
    }
    *pool = (struct tl_pool){0};
}
