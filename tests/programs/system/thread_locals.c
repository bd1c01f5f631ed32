// Has much thread-local data, and passes a pointer to the heap or, if told so, into a file that it has
// mapped.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static __thread volatile char own[8192];

__attribute__((noipa)) void tiny(const char *data) {
    own[0] = *data;
}

void never(void) {}

int main(int argc, char **argv) {
    char *block = calloc(1, 1);
    const char *data = block;
    if (argc > 1 && !strcmp(argv[1], "file"))
        data = mmap(NULL, 1, PROT_READ, MAP_SHARED, open(argv[0], O_RDONLY), 0);
    for (int i = 0; i < 20000; i++) tiny(data);
    free(block);
}
