// Two million mutual tail calls run in constant stack space.
// build:
// exit: 0
// calls: ping 1000001
// calls: pong 1000000
#include <stdio.h>

unsigned long pong(unsigned long left, unsigned long sum);

__attribute__((noipa)) unsigned long ping(unsigned long left, unsigned long sum) {
    sum = sum * 1000003 + 1;
    return left ? pong(left, sum) : sum;
}

__attribute__((noipa)) unsigned long pong(unsigned long left, unsigned long sum) {
    return ping(left - 1, sum * 31 + left);
}

int main(void) {
    printf("%lu\n", ping(1000000, 0));
}
