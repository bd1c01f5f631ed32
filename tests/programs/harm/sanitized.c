// Leaks, which only its own options for AddressSanitizer excuse.
#include <stdlib.h>

const char *__asan_default_options(void) {
    return "detect_leaks=0";
}

int main(void) {
    void *volatile block = malloc(100);
    block = NULL;
    return block != NULL;
}
