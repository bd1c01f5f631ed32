// First instructions are RIP-relative: load, lea, SSE, with an immediate, and an indirect jump.
// build:
// exit: 0
// calls: load 100
// calls: address 100
// calls: scale 100
// calls: store 100
// calls: is_set 100
// calls: dispatch 100
// calls: target 100
#include <stdio.h>

long counter = 3;
int flag;
double factor = 1.5;

__attribute__((noipa)) long load(void) {
    return counter;
}
__attribute__((noipa)) long *address(void) {
    return &counter;
}
__attribute__((noipa)) double scale(double x) {
    return x * factor;
}
__attribute__((noipa)) void store(void) {
    flag = 77;
}
__attribute__((noipa)) int is_set(void) {
    return flag == 77;
}
__attribute__((noipa)) int target(int x) {
    return x * 1003;
}
int (*pointer)(int) = target;
__attribute__((noipa)) int dispatch(int x) {
    return pointer(x);
}

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 100; i++) {
        *address() += i;
        flag = 0;
        store();
        sum = sum * 31 + load() + (long)scale(i) + is_set() + dispatch(i);
    }
    printf("%lu\n", sum);
}
