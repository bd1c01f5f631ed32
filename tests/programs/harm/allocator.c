// Works, and then allocates as many MiB as its argument says.
#include <stdio.h>
#include <stdlib.h>
#include <tickline/tickline.h>

__attribute__((noipa)) void work(void) {
    TL_ZONE("zone");
}

int main(int argc, char **argv) {
    for (int i = 0; i < 1000000; i++) work();
    void *volatile block = malloc((size_t)atoi(argv[argc - 1]) << 20);
    puts(block ? "allocated" : "failed");
}
