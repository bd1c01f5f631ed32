/* Has 24 MB for a moment: "early" or "late" in its life, or "shared" all along. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 24 << 20 };

__attribute__((noipa)) void *fill(int kind) {
    return memset(mmap(NULL, SIZE, PROT_READ | PROT_WRITE, kind | MAP_ANONYMOUS, -1, 0), 1, SIZE);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    usleep(150000);
    if (!strcmp(argv[1], "shared"))
        fill(MAP_SHARED);
    else
        munmap(fill(MAP_PRIVATE), SIZE);
    if (strcmp(argv[1], "late") != 0) usleep(150000);
}
