// Functions begin with endbr64, including one that holds nothing else but a return.
// processor: x86_64
// build: -fcf-protection=full
// exit: 0
// calls: nothing 500
// calls: mix 1000
// calls: outer 500
#include <stdio.h>

__attribute__((noipa)) void nothing(void) {}
__attribute__((noipa)) unsigned long mix(unsigned long x) {
    return x * 1000003 + 7;
}

static unsigned long (*volatile pointer)(unsigned long) = mix;

__attribute__((noipa)) unsigned long outer(unsigned long x) {
    return pointer(x) ^ mix(x + 1);
}

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 500; i++) {
        nothing();
        sum += outer(sum);
    }
    printf("%lu\n", sum);
}
