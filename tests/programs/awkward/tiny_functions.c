// Functions shorter than five bytes, each followed by alignment padding.
// build:
// exit: 0
// calls: nothing 1000
// calls: zero 1000
// calls: identity 2000
// calls: forward 1000
#include <stdio.h>

__attribute__((noipa)) void nothing(void) {}
__attribute__((noipa)) int zero(void) {
    return 0;
}
__attribute__((noipa)) static int identity(int x) {
    __asm__ volatile("" : "+r"(x));
    return x;
}
__attribute__((noipa)) int forward(int x) {
    return identity(x);
}

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 1000; i++) {
        nothing();
        sum = sum * 31 + zero() + identity(i) + forward(i);
    }
    printf("%lu\n", sum);
}
