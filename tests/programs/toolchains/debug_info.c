// Two units, so that the second lies at an offset in each shared section. Each has an inlined loop.
// build-linked: -DSECOND -c
#include <stdio.h>
#include <time.h>

struct order {
    int count;
    double price;
};

long second(struct order order, const char *name);

static volatile long sink;

static inline __attribute__((always_inline)) void spin(long rounds) {
    for (long i = 0; i < rounds; i++) sink += i;
}

#ifdef SECOND
// It has no code.
void unreachable_(void) {
    __builtin_unreachable();
}

long second(struct order order, const char *name) {
    spin(order.count);
    if (__builtin_expect(!name, 0)) puts("none");
    return sink + (long)order.price;
}
#else
// Its symbol is not among the dynamic ones.
__attribute__((noipa, visibility("hidden"))) long first(int rounds, const char *name) {
    spin(rounds);
    return second((struct order){rounds, 2.5}, name) + 1;
}

int main(void) {
    int calls = 0;
    for (; clock() < CLOCKS_PER_SEC / 8; calls++) first(1000000, "cart");
    printf("%d\n", calls);
}
#endif
