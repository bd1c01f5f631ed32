// build: -fno-builtin
// A stand-in for jemalloc's xallocx, over blocks that have room for 4,096 bytes.
#include <stdlib.h>

#define SITE __attribute__((noipa))

static char pool[4][4096];
static size_t sizes[4], used;
static volatile size_t result;

SITE void *mallocx(size_t size, int flags) {
    sizes[used] = size + (size_t)flags;
    return pool[used++];
}

SITE size_t xallocx(void *block, size_t size, size_t extra, int flags) {
    size_t *own = &sizes[((char *)block - pool[0]) / 4096];
    if (size <= 4096) *own = size + extra < 4096 ? size + extra + (size_t)flags : 4096;
    return *own;
}

SITE static void grown(void) {
    result = xallocx(mallocx(100, 0), 3000, 0, 0);
}

SITE static void grown_with_extra(void) {
    result = xallocx(mallocx(100, 0), 3000, 9000, 0);
}

SITE static void refused(void) {
    result = xallocx(mallocx(100, 0), 5000, 0, 0);
}

int main(void) {
    grown();
    grown_with_extra();
    refused();
    return 0;
}
