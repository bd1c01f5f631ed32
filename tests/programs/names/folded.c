// gcc folds the two static functions into one. So do linkers with --icf.
// build: -fno-builtin
#include <string.h>

volatile long sink;
static char buffer[1 << 20];

static __attribute__((noinline)) void add_order(long n) {
    for (long i = 0; i < n; i++) sink += i;
}

static __attribute__((noinline)) void add_user(long n) {
    for (long i = 0; i < n; i++) sink += i;
}

__attribute__((noipa)) void alone(int count) {
    for (int i = 0; i < 3; i++) add_order(count);
    for (int i = 0; i < 1000; i++) add_user(count * 150000);
}

// These are only other names for it.
void __alone(int count) __attribute__((alias("alone")));

int main(int count, char **arguments) {
    (void)arguments;
    alone(count);
    for (int i = 0; i < 3; i++) memcpy(buffer, buffer + 100, count);
    for (int i = 0; i < 5000; i++) memmove(buffer, buffer + count, sizeof buffer - 100);
}
