/* `tiny` is called very often, and `rare` ends in a tail call to it. */
#include <stdio.h>

static volatile int sink;

__attribute__((noipa)) void tiny(int i) {
    sink = i;
}

__attribute__((noipa)) void rare(int i) {
    tiny(i + 1);
}

__attribute__((noipa)) void request(void) {
    for (int i = 0; i < 5000; i++) tiny(i);
    sink = 0;
}

int main(void) {
    for (int i = 0; i < 40000; i++) {
        rare(i);
        request();
    }
    printf("%d\n", sink);
}
