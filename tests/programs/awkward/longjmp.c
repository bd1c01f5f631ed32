// longjmp abandons several frames, after which the function that called setjmp returns.
// build:
// exit: 0
// calls: attempt 500
// calls: descend 3000
// calls: recovered 500
#include <setjmp.h>
#include <stdio.h>

static jmp_buf target;
static volatile unsigned long sum;

__attribute__((noipa)) void descend(int depth) {
    if (depth == 0) longjmp(target, 1);
    if (depth > 0) descend(depth - 1);
    sum += 1000;
}

__attribute__((noipa)) void recovered(int i) {
    sum = sum * 31 + i;
}

__attribute__((noipa)) int attempt(int i) {
    if (setjmp(target) == 0) descend(5);
    if (i % 2) recovered(i);
    return i;
}

int main(void) {
    for (int i = 0; i < 500; i++) {
        int result = attempt(i);
        if (i % 2 == 0) recovered(result);
    }
    printf("%lu\n", sum);
}
