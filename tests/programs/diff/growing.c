/* Allocates as many blocks as its argument says in one function, and always the same in another. */
#include <stdlib.h>

static void *volatile block;

__attribute__((noipa)) static void grows(long count) {
    for (long i = 0; i < count; i++) free(block = malloc(100));
}

__attribute__((noipa)) static void stays(void) {
    for (int i = 0; i < 500; i++) free(block = malloc(300));
}

int main(int argc, char **argv) {
    grows(strtol(argv[argc - 1], NULL, 10));
    stays();
    return 0;
}
