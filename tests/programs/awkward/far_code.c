// Some of its code lies further off than a branch reaches, so the linker adds veneers.
// processor: aarch64
// build: -Wl,--section-start=.far=0x10000000
// exit: 0
// calls: near_leaf 600
// calls: near_tail 300
// calls-or-refused: far_away 300
// unfinished: near_tail __far_away_veneer
#include <stdio.h>

__attribute__((noipa)) long near_leaf(long x) {
    return x * 1000003 + 7;
}

__attribute__((noipa, section(".far"))) long far_away(long x) {
    return near_leaf(x) ^ near_leaf(x >> 3);
}

__attribute__((noipa)) long near_tail(long x) {
    return far_away(x & 0xffffff);
}

int main(void) {
    long sum = 0;
    for (int i = 0; i < 300; i++) sum = near_tail(sum + i);
    printf("%ld\n", sum);
}
