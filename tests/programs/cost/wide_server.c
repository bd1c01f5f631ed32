/* Each request calls 3,000 small functions, and a short sleep follows. Takes the steps in each function, the
 * calls in a request, the requests and the microseconds of sleep. Prints the CPU time of a late request in
 * ns. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long state;
static int steps;

// clang-format off
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
                      TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define THOUSAND(X, n) HUNDRED(X, n##0) HUNDRED(X, n##1) HUNDRED(X, n##2) HUNDRED(X, n##3) HUNDRED(X, n##4) \
                       HUNDRED(X, n##5) HUNDRED(X, n##6) HUNDRED(X, n##7) HUNDRED(X, n##8) HUNDRED(X, n##9)
#define ALL(X) THOUSAND(X, 1) THOUSAND(X, 2) THOUSAND(X, 3)
// clang-format on

#define DEFINE(n)                                                                                            \
    static void part##n(void) {                                                                              \
        unsigned long x = state;                                                                             \
        for (int i = steps; i--;) x = x * 6364136223846793005UL + n;                                         \
        state = x;                                                                                           \
    }
#define LIST(n) part##n,

ALL(DEFINE)
static void (*const parts[])(void) = {ALL(LIST)};

__attribute__((noipa)) void request(int calls) {
    for (int i = 0; i < calls; i++) parts[i * 1237 % 3000]();
}

static long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    steps = atoi(argv[1]);
    int requests = atoi(argv[3]), early = requests * 2 / 5;
    long start = 0;
    for (int i = 0; i < requests; i++) {
        if (i == early) start = cpu_ns();
        request(atoi(argv[2]));
        usleep((unsigned)atoi(argv[4]));
    }
    printf("%ld\n", (cpu_ns() - start) / (requests - early));
}
