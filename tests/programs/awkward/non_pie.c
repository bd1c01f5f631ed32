// A position-dependent executable, mapped low and far from the shared libraries.
// build: -fno-pie -no-pie
// exit: 0
// calls: lookup 1000
// calls: compare 1
#include <stdio.h>
#include <stdlib.h>

long table[4] = {11, 5, 3, 7};

__attribute__((noipa)) long lookup(long i) {
    return table[i];
}

__attribute__((noipa)) int compare(const void *a, const void *b) {
    return *(const long *)a - *(const long *)b;
}

int main(void) {
    qsort(table, 2, sizeof *table, compare);
    unsigned long sum = 0;
    for (int i = 0; i < 1000; i++) sum = sum * 31 + lookup(i % 4);
    printf("%lu\n", sum);
}
