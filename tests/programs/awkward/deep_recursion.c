// Recursion 100,000 frames deep returns normally.
// build:
// exit: 0
// calls: descend 100001
// calls: bottom 1
#include <stdio.h>

__attribute__((noipa)) unsigned long bottom(void) {
    return 12345;
}

__attribute__((noipa)) unsigned long descend(unsigned long depth) {
    if (depth == 0) return bottom();
    unsigned long below = descend(depth - 1);
    return (below ^ (below >> 7)) * 31 + depth;
}

int main(void) {
    printf("%lu\n", descend(100000));
}
