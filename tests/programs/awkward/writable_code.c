// Makes a page of the C library writable, tail-calls a function there for the first time, then writes to it.
// build:
// exit: 0
// calls: through 1
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((noipa)) long through(long (*function)(long), long x) {
    return function(x);
}

int main(void) {
    volatile char *page = (char *)((uintptr_t)labs & -(uintptr_t)4096);
    if (mprotect((void *)page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC)) return 77;
    long result = through(labs, -3);
    *page = *page;
    return result != 3;
}
