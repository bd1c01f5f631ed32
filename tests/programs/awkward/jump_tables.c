// A switch table and a computed goto lead to many separate exits.
// build:
// exit: 0
// calls: select_case 800
// calls: interpret 100
// calls: helper 100
#include <stdio.h>

__attribute__((noipa)) long helper(long x) {
    return x * 1003;
}

__attribute__((noipa)) long select_case(unsigned which, long x) {
    switch (which) {
    case 0: return x + 11;
    case 1: return x * 13;
    case 2: return x ^ 0x777;
    case 3: return helper(x);
    case 4: return x << 3;
    case 5: return x / 7;
    case 6: return -x;
    default: return 1;
    }
}

__attribute__((noipa)) long interpret(const unsigned char *code, long x) {
    static const void *const labels[] = {&&add, &&multiply, &&stop};
    goto *labels[*code++];
add:
    x += 3;
    goto *labels[*code++];
multiply:
    x *= 5;
    goto *labels[*code++];
stop:
    return x;
}

int main(void) {
    static const unsigned char code[] = {0, 1, 1, 0, 1, 2};
    unsigned long sum = 0;
    for (int i = 0; i < 800; i++) sum = sum * 31 + select_case(i % 8, i);
    for (int i = 0; i < 100; i++) sum = sum * 31 + interpret(code, i);
    printf("%lu\n", sum);
}
