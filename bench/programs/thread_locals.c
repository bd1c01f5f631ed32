// Has much thread-local data. It answers each line with the nanoseconds that a call takes.
#include "timing.h"

#include <stdio.h>

enum { CALLS = 20000, BATCHES = 20 };

static __thread volatile char scratch[65536];

__attribute__((noinline)) void tiny(void) {
    scratch[0]++;
}

int main(void) {
    char line[16];
    setlinebuf(stdout);
    while (fgets(line, sizeof line, stdin)) {
        double least = 1e9;
        for (int batch = 0; batch < BATCHES; batch++) {
            double start = now_ns();
            for (int i = 0; i < CALLS; i++) tiny();
            double each = (now_ns() - start) / CALLS;
            if (each < least) least = each;
            // An attached recording would drop what the recorder has no time for.
            nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        }
        printf("%.2f\n", least);
    }
}
