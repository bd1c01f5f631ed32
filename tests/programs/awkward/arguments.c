// Floating-point, x87, struct, stack-passed and variadic arguments and return values.
// build:
// exit: 0
// calls: eight_doubles 20000
// calls: extended 20000
// calls: pair 20000
// calls: wide 20000
// calls: reverse 20000
// calls: nine_longs 20000
// calls: variadic 20000
#include <stdarg.h>
#include <stdio.h>

struct pair {
    double x, y;
};
struct big {
    long v[5];
};

__attribute__((noipa)) double eight_doubles(double a, double b, double c, double d, double e, double f,
                                            double g, double h) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}
__attribute__((noipa)) long double extended(long double a, long double b) {
    return a * b + 1;
}
__attribute__((noipa)) struct pair pair(struct pair p) {
    return (struct pair){p.y + 1, p.x * 2};
}
__attribute__((noipa)) unsigned __int128 wide(unsigned __int128 x) {
    return x * x + 3;
}
__attribute__((noipa)) struct big reverse(struct big b) {
    return (struct big){{b.v[4], b.v[3], b.v[2], b.v[1], b.v[0]}};
}
__attribute__((noipa)) long nine_longs(long a, long b, long c, long d, long e, long f, long g, long h,
                                       long i) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}
__attribute__((noipa)) double variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    double total = 0;
    while (count--) total = total * 2 + va_arg(list, double);
    va_end(list);
    return total;
}

int main(void) {
    unsigned long sum = 0;
    for (long i = 0; i < 20000; i++) {
        double x = i;
        struct pair p = pair((struct pair){x, x + 1});
        sum = sum * 31 + (long)(p.x + 3 * p.y);
        sum = sum * 31 + (long)eight_doubles(x, 1, 2, 3, 4, 5, 6, x);
        sum = sum * 31 + (long)extended(x, 2.5L);
        sum = sum * 31 + (unsigned long)(wide(sum) >> 64);
        sum = sum * 31 + reverse((struct big){{1, 2, 3, 4, i}}).v[0];
        sum = sum * 31 + nine_longs(i, 1, 2, 3, 4, 5, 6, 7, i);
        sum = sum * 31 + (long)variadic(10, x, 1., 2., 3., 4., 5., 6., 7., 8., x);
    }
    printf("%lu\n", sum);
}
