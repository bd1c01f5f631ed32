/* Implements memory.h for a command, which exits when memory runs out. */
#include "core/base/malloc_allocator.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void (*_Atomic tl_on_out_of_memory)(void);

void *tl_must(void *block) {
    if (block) return block;
    void (*handler)(void) = tl_on_out_of_memory;
    if (handler) handler();
    fputs("tickline: out of memory\n", stderr);
    _Exit(1);
}

void *tl_alloc(size_t count, size_t size) {
    return tl_must(calloc(count ? count : 1, size));
}

void *tl_realloc(void *block, size_t count, size_t size) {
    return tl_must(reallocarray(block, count ? count : 1, size));
}

void tl_free(void *block) {
    free(block);
}

void tl_release_with(void *block, void (*release)(void *block)) {
    (void)block;
    (void)release;
}

int tl_own_descriptor(int fd) {
    return fd;
}

void tl_close_descriptor(int fd) {
    close(fd);
}
