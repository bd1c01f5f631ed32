// With -fipa-ra, callers keep values in caller-saved integer and SSE registers across a call.
// build: -fipa-ra -fno-tree-vectorize
// exit: 0
// calls: leaf 200000
// calls: integers 100
// calls: doubles 100
// not-with: clang
#include <stdio.h>

static volatile unsigned long state = 1;

__attribute__((noinline, noclone)) static void leaf(void) {
    state = state + 7;
}

__attribute__((noipa)) unsigned long integers(unsigned long a) {
    unsigned long b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6;
    unsigned long h = a + 7, j = a + 8, k = a + 9, l = a + 10, m = a + 11;
    for (int i = 0; i < 1000; i++) {
        leaf();
        a += b, b ^= c, c += d, d ^= e, e += f, f ^= g;
        g += h, h ^= j, j += k, k ^= l, l += m, m ^= a;
    }
    return a + b + c + d + e + f + g + h + j + k + l + m;
}

__attribute__((noipa)) double doubles(double a) {
    double b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7;
    double j = a + 8, k = a + 9, l = a + 10, m = a + 11, n = a + 12, o = a + 13;
    for (int i = 0; i < 1000; i++) {
        leaf();
        a += 1, b += a, c += b, d += a, e += d, f += a, g += f;
        h += a, j += h, k += a, l += k, m += a, n += m, o += a;
    }
    return a + b + c + d + e + f + g + h + j + k + l + m + n + o;
}

int main(void) {
    unsigned long sum = 0;
    double total = 0;
    for (int i = 0; i < 100; i++) sum = sum * 31 + integers(i), total += doubles(i);
    printf("%lu %.0f %lu\n", sum, total, state);
}
