// Work happens in a constructor, an atexit handler and a destructor as well as in main.
// build:
// exit: 0
// calls: before_main 1
// calls: at_exit 1
// calls: after_main 1
// calls: mix 1111
#include <stdio.h>
#include <stdlib.h>

static unsigned long sum;

__attribute__((noipa)) void mix(int value) {
    sum = sum * 31 + value;
}

__attribute__((noipa)) void at_exit(void) {
    for (int i = 0; i < 100; i++) mix(i);
}

__attribute__((constructor, noipa)) void before_main(void) {
    for (int i = 0; i < 10; i++) mix(i);
    atexit(at_exit);
}

__attribute__((destructor, noipa)) void after_main(void) {
    for (int i = 0; i < 1000; i++) mix(i);
    printf("%lu\n", sum);
}

int main(void) {
    mix(1);
}
