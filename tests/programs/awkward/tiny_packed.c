// Functions shorter than five bytes with no padding between them, called through pointers.
// build: -Os
// exit: 0
// calls: zero 1000
// calls: identity 1000
// calls: successor 1000
// calls: scale 1000
#include <stdio.h>

__attribute__((noipa)) int zero(int x) {
    return x & 0;
}
__attribute__((noipa)) int identity(int x) {
    return x;
}
__attribute__((noipa)) int successor(int x) {
    return x + 1;
}
__attribute__((noipa)) int scale(int x) {
    return x * 1003;
}

static int (*volatile table[])(int) = {zero, identity, successor, scale};

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 4000; i++) sum = sum * 31 + table[i % 4](i);
    printf("%lu\n", sum);
}
