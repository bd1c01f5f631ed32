// build: -fno-builtin
// An allocator under a prefix of its own. The compiler sees that it leaves most registers alone, and keeps
// values in them across its calls.
#include <stdio.h>
#include <string.h>

static char pool[1 << 20];
static size_t used;
static void *volatile last_freed;

__attribute__((noinline)) void *dlmalloc(size_t size) {
    used += size;
    return pool + used - size;
}

__attribute__((noinline)) void dlfree(void *block) {
    last_freed = block;
}

__attribute__((noinline)) void *dlcalloc(size_t count, size_t size) {
    return memset(dlmalloc(count * size), 0, count * size);
}

__attribute__((noipa)) static void busy(long a, long b, long c, double x, double y) {
    for (int i = 0; i < 100; i++) {
        void *block = dlmalloc(16);
        a += b ^ i, b ^= c + 3, c += i, x += y, y *= 1.01;
        if (i % 4) dlfree(block);
    }
    printf("%ld %ld %ld %f %f\n", a, b, c, x, y);
}

__attribute__((noipa)) static void cleared(void) {
    dlfree(dlcalloc(3, 8));
    dlfree(pool + sizeof pool - 1);
    last_freed = NULL;
}

int main(void) {
    busy(0, 0, 0, 0.5, 0.25);
    cleared();
    return 0;
}
