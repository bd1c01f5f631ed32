// The process aborts inside a call, after known work and allocations.
// build:
// exit: 134
// calls: allocate 10000
// calls: finish 1
// unfinished: finish main
#include <stdio.h>
#include <stdlib.h>

static void *volatile last_block;

__attribute__((noipa)) unsigned long allocate(unsigned long x) {
    last_block = malloc(24);
    return x * 1000003 + 7;
}

__attribute__((noipa)) void finish(void) {
    abort();
}

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 10000; i++) sum = allocate(sum);
    printf("%lu\n", sum);
    fflush(stdout);
    finish();
    return 1;
}
