// A function chosen by an IFUNC resolver, which runs before any constructor, is called and tail-called.
// build:
// exit: 0
// calls: chosen 2000
// calls: passed_over 0
// calls: forward 1000
#include <stdio.h>

static volatile int choice = 1;

__attribute__((noipa)) static unsigned long chosen(unsigned long x) {
    return x * 1000003 + 7;
}
__attribute__((noipa)) static unsigned long passed_over(unsigned long x) {
    return x * 1003 + 9;
}
__attribute__((used)) static void *resolve(void) {
    return choice ? chosen : passed_over;
}

unsigned long mix(unsigned long x) __attribute__((ifunc("resolve")));

__attribute__((noipa)) unsigned long forward(unsigned long x) {
    return mix(x + 1000);
}

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 1000; i++) sum = forward(mix(sum));
    printf("%lu\n", sum);
}
