// build: -fno-builtin
// Each kind of mremap, mappings over mappings, and calls that fail. Each site makes its own mappings.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d\n", __LINE__), exit(1)))
#define MAP(address, pages, flags, fd) ((char *)mmap(address, (pages)*PAGE, PROT_READ, flags, fd, 0))
#define ANONYMOUS(pages) MAP(NULL, pages, MAP_PRIVATE | MAP_ANONYMOUS, -1)

enum { PAGE = 4096, MOVE = MREMAP_MAYMOVE, MOVE_TO = MREMAP_MAYMOVE | MREMAP_FIXED };

static int file;
static void *volatile kept;

SITE void dont_unmap(void) {
    printf("%d", mremap(ANONYMOUS(3), 3 * PAGE, 3 * PAGE, MOVE | MREMAP_DONTUNMAP, NULL) != MAP_FAILED);
}

SITE void duplicate(void) {
    printf("%d", mremap(MAP(NULL, 4, MAP_SHARED | MAP_ANONYMOUS, -1), 0, 2 * PAGE, MOVE) != MAP_FAILED);
}

SITE void move_over(void) {
    CHECK(mremap(ANONYMOUS(2), 2 * PAGE, 3 * PAGE, MOVE_TO, ANONYMOUS(8) + PAGE) != MAP_FAILED);
}

SITE void move_middle(void) {
    CHECK(mremap(ANONYMOUS(6) + 2 * PAGE, PAGE + 1, 5 * PAGE, MOVE) != MAP_FAILED);
}

SITE void move_file_over(void) {
    CHECK(mremap(MAP(NULL, 2, MAP_PRIVATE, file), 2 * PAGE, 2 * PAGE, MOVE_TO, ANONYMOUS(5)) != MAP_FAILED);
}

SITE void shrink_with_file(void) {
    char *start = ANONYMOUS(8);
    CHECK(MAP(start, 3, MAP_PRIVATE | MAP_FIXED, file) == start &&
          mremap(start, 8 * PAGE, 4 * PAGE, 0) == start);
}

SITE void map_over(void) {
    CHECK(MAP(ANONYMOUS(6) + PAGE, 2, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) != MAP_FAILED);
}

SITE void fail(void) {
    char *start = ANONYMOUS(4);
    CHECK(mremap(start, PAGE, 2 * PAGE, 0) == MAP_FAILED && munmap(start + 1, PAGE));
    CHECK(mremap(start, PAGE, PAGE, MREMAP_FIXED, start + PAGE) == MAP_FAILED);
    CHECK(MAP(start, 4, MAP_PRIVATE | MAP_FIXED, -1) == MAP_FAILED);
    volatile size_t huge = SIZE_MAX / 2;
    kept = malloc(10);
    CHECK(!realloc(kept, huge) && !reallocarray(kept, huge + 1, 2));
}

/* Whether this clears the old mapping depends on the kernel, and on its pool of huge pages. */
SITE void fail_late(void) {
    enum { HUGE = 2 << 20 };
    char *start = (char *)((uintptr_t)ANONYMOUS(1024) + HUGE - 1 & -(uintptr_t)HUGE);
    MAP(start, 512, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_HUGETLB, -1);
    printf("%d", !msync(start, PAGE, MS_ASYNC));
}

SITE void by_number(void) {
    long start = syscall(SYS_mmap, NULL, 6 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    CHECK(!syscall(SYS_munmap, start, PAGE) &&
          syscall(SYS_mremap, start + PAGE, 5 * PAGE, 2 * PAGE, 0) != -1);
}

int main(void) {
    file = memfd_create("file", 0);
    dont_unmap();
    duplicate();
    move_over();
    move_middle();
    move_file_over();
    shrink_with_file();
    map_over();
    fail();
    by_number();
    fail_late();
    return 0;
}
