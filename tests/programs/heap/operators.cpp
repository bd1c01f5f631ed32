// build: -std=c++17 -fno-builtin
// With OWN it replaces the operators by a pool that never calls malloc.
#include <cstdint>
#include <cstdio>
#include <new>
#include <vector>

#define SITE extern "C" __attribute__((noipa)) void

#ifdef OWN
alignas(256) static char pool[1 << 20];
static size_t used;
static volatile int cleanups, deletions;

struct Cleanup {
    ~Cleanup() {
        cleanups = cleanups + 1;
    }
};

__attribute__((noipa)) static void check(size_t size) {
    if (size > sizeof pool - used) throw std::bad_alloc();
}

__attribute__((noipa)) void *operator new(size_t size) {
    Cleanup cleanup;
    check(size);
    used += (size + 255) / 256 * 256;
    return pool + used - (size + 255) / 256 * 256;
}

__attribute__((noipa)) void operator delete(void *) noexcept {
    deletions = deletions + 1;
}
__attribute__((noipa)) void operator delete(void *, size_t) noexcept {
    deletions = deletions + 2;
}
#endif

struct alignas(128) Wide {
    char bytes[256];
};

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 4;

SITE refused() {
    try {
        kept = operator new(too_much);
    } catch (const std::bad_alloc &) {
        puts("caught");
    }
}

SITE objects() {
    for (int i = 0; i < 10; i++) {
        kept = new int64_t;
        delete static_cast<int64_t *>(kept);
    }
}

SITE arrays() {
    kept = new char[300];
    kept = new (std::nothrow) char[50];
    delete[] static_cast<char *>(kept);
}

SITE wide() {
    kept = new Wide;
    delete static_cast<Wide *>(kept);
}

int main() {
    refused();
    objects();
    arrays();
    wide();
}
