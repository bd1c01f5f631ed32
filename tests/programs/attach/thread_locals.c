// It and its library have much thread-local data. Each order makes calls, and is answered with "ok".
// build-linked: -DLIBRARY -shared -fPIC
#include <stdio.h>

#ifdef LIBRARY
__thread char in_library[3 << 20];

char *library_data(void) {
    return in_library;
}
#else
char *library_data(void);
static __thread volatile char own[8192];

__attribute__((noipa)) void tiny(void) {
    own[0]++;
}

int main(void) {
    char order[16];
    setlinebuf(stdout);
    for (puts(library_data() ? "ready" : ""); fgets(order, sizeof order, stdin); puts("ok"))
        for (int i = 0; i < 100; i++) tiny();
}
#endif
