// build: -fno-builtin
// Each function is a site with known figures.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static void

enum { PAGE = 4096 };

static void *volatile kept[100];
static volatile size_t too_much = SIZE_MAX / 2;

SITE temporary(void) {
    for (int i = 0; i < 1000; i++) free(malloc(24));
}

SITE leak(void) {
    for (int i = 0; i < 7; i++) kept[0] = calloc(10, 100);
}

SITE peak(void) {
    for (int i = 0; i < 100; i++) kept[i] = malloc(200000);
    for (int i = 0; i < 100; i++) free(kept[i]);
}

SITE grow(void) {
    void *block = NULL;
    for (size_t size = 1000; size <= 10000; size += 1000) block = realloc(block, size);
    if (realloc(block, too_much) || errno != ENOMEM) exit(1);
    block = reallocarray(block, 5, 20);
    kept[0] = realloc(block, 0);
}

SITE aligned(void) {
    void *block = NULL;
    if (posix_memalign(&block, 64, 1) || !posix_memalign(&block, 3, 5000)) exit(1);
    kept[0] = aligned_alloc(256, 512);
    kept[1] = memalign(128, 30);
    kept[2] = valloc(400);
    free(block);
}

SITE fail(void) {
    free(NULL);
    if (malloc(too_much) || calloc(too_much, 4) || errno != ENOMEM) exit(1);
}

SITE map(void) {
    char *pages = mmap(NULL, 10 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages + 2 * PAGE, 3 * PAGE);
    int file = open("/proc/self/exe", O_RDONLY);
    kept[0] = mmap(pages, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0);
    kept[0] = mremap(pages, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
}

SITE remap(void) {
    void *pages = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    kept[0] = mremap(pages, 1, 4 * PAGE, MREMAP_MAYMOVE);
}

// The two ways here have the same stack pointer and the same innermost stack frame.
SITE shared(size_t size) {
    kept[0] = malloc(size);
    free(kept[0]);
    kept[0] = NULL;
}

SITE left(void) {
    shared(1);
    kept[1] = NULL;
}

SITE right(void) {
    shared(2);
    kept[2] = NULL;
}

SITE late(void) {
    kept[0] = malloc(77);
}

int main(void) {
    temporary();
    leak();
    peak();
    grow();
    aligned();
    fail();
    map();
    remap();
    for (int i = 0; i < 30; i++) (i % 3 ? left : right)();
    usleep(20000);
    late();
    return 0;
}
