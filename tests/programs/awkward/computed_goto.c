// A threaded interpreter: its indirect jumps have no stack frame, like tail calls, but stay in the function.
// build:
// exit: 0
// calls: interpret 500
// calls: interpret_relative 500
#include <stdio.h>

__attribute__((noipa)) unsigned long interpret(const unsigned char *code, unsigned long x) {
    static void *const steps[] = {&&add, &&twice, &&nothing, &&stop};
    goto *steps[*code++];
add:
    x++;
    goto *steps[*code++];
twice:
    x *= 2;
nothing:
    goto *steps[*code++];
stop:
    return x;
}

// Offsets between labels leave no relocation that would reveal the targets.
__attribute__((noipa)) unsigned long interpret_relative(const unsigned char *code, unsigned long x) {
    static const int steps[] = {0, &&flip - &&add, &&last - &&add, &&stop - &&add};
    goto *(&&add + steps[*code++]);
add:
    x += 3;
flip:
    x = ~x;
    goto *(&&add + steps[*code++]);
last:
    x++;
stop:
    return x;
}

int main(void) {
    static const unsigned char code[] = {0, 1, 0, 1, 2, 3};
    unsigned long sum = 0;
    for (int i = 0; i < 500; i++) sum = interpret(code + i % 6, sum) + interpret_relative(code + i % 6, i);
    printf("%lu\n", sum);
}
