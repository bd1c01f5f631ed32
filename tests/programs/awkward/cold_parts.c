// Unlikely paths live in a separate .cold symbol that is entered by a jump, not a call.
// build: -freorder-blocks-and-partition
// exit: 0
// calls: process 1000
// calls: complain 200
// not-with: clang
#include <stdio.h>

static unsigned long complaints;

__attribute__((noipa, cold)) void complain(int value) {
    complaints += value;
}

__attribute__((noipa)) long process(int value) {
    long result = value * 17L;
    if (value % 10 == 0) {
        complain(value);
        result += complaints;
    }
    if (value % 10 == 5) {
        complain(1);
        return -1;
    }
    return result ^ (result >> 3);
}

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 1000; i++) sum = sum * 31 + process(i);
    printf("%lu\n", sum);
}
