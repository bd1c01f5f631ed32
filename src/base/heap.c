#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

void *tl_must(void *block) {
    if (block) return block;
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
