// Two translation units each have a static function called helper.
// build:
// build-linked: -c -DSECOND
// exit: 0
// calls: helper 700
#ifdef SECOND
__attribute__((noipa)) static unsigned long helper(unsigned long x) {
    return x * 1003 + 1;
}
unsigned long second(unsigned long x) {
    return helper(x) ^ 5;
}
#else
#include <stdio.h>

unsigned long second(unsigned long x);

__attribute__((noipa)) static unsigned long helper(unsigned long x) {
    return x * 1000003 + 7;
}

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 300; i++) sum = helper(sum);
    for (int i = 0; i < 400; i++) sum = second(sum);
    printf("%lu\n", sum);
}
#endif
