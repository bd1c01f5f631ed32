// gcc turns these into .isra, .constprop and .part clones, which count as the function that was written.
// build: -fipa-cp-clone
// exit: 0
// calls: pick 1000
// calls: spin 2000
// calls: rarely 1000
// not-with: clang
#include <stdio.h>

struct pair {
    unsigned long first, second, unused[8];
};

static volatile unsigned long sink;

__attribute__((noinline)) static unsigned long pick(const struct pair *pair) {
    return pair->first * 1003 + pair->second;
}

__attribute__((noinline)) static unsigned long spin(unsigned long x, int divisor) {
    for (int i = 0; i < divisor; i++) x = x * 1003 + x / divisor;
    return x;
}

void rarely(unsigned long x) {
    if (__builtin_expect(x % 100 != 0, 1)) return;
    for (unsigned long i = 0; i < x % 7; i++) sink = sink * 31 + i;
    printf("%lu %lu\n", x, sink);
    printf("%lx %lx\n", x * 3, sink);
    printf("%lo %lo\n", x * 5, sink);
    printf("%lu %lx\n", x * 7, sink);
}

// Never runs. A caller that could inline the test above is what makes gcc split the function.
void split_it(unsigned long x) {
    rarely(x);
    rarely(x + sink);
}

static void (*volatile whole)(unsigned long) = rarely;

int main(void) {
    struct pair pair = {.first = sink};
    for (int i = 0; i < 1000; i++) {
        pair.first = spin(pick(&pair), 3);
        pair.second = spin(pair.first + i, 7);
        whole(i);
    }
    printf("%lu\n", pair.second);
}
