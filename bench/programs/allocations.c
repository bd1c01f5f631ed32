/* Prints the nanoseconds that a malloc and its free take, ten calls below main. */
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>

enum { PAIRS = 3000000, DEPTH = 10 };

static void *volatile block;

__attribute__((noinline)) static void allocate(int depth, size_t size) {
    if (depth > 1) {
        allocate(depth - 1, size);
    } else {
        block = malloc(size);
        free(block);
    }
    block = NULL;
}

int main(void) {
    double start = now_ns();
    for (size_t i = 0; i < PAIRS; i++) allocate(DEPTH, 16 + i % 256);
    printf("%f %d\n", (now_ns() - start) / PAIRS, PAIRS);
    return 0;
}
