// Prints the nanoseconds that reporting one method's enter and leave takes, in the best round. Usage: methods
// CALLS
#include "timing.h"
#include <stdio.h>
#include <stdlib.h>
#include <tickline/runtime.h>

enum { METHODS = 64, ROUND = 500000 };

static tickline_runtime vm = {.name = "vm"};
static char names[METHODS][16];

static double time_round(void) {
    double start = now_ns();
    for (unsigned i = 0; i < ROUND; i++) {
        if (TL_RUNTIME_WANTS(TICKLINE_METHODS)) tickline_method_enter(&vm, names[i % METHODS]);
        if (TL_RUNTIME_WANTS(TICKLINE_METHODS))
            tickline_method_leave(&vm, names[i % METHODS], TICKLINE_RETURNED);
    }
    return (now_ns() - start) / ROUND;
}

int main(int count, char **words) {
    long calls = count > 1 ? strtol(words[1], NULL, 10) : 1;
    for (int i = 0; i < METHODS; i++) snprintf(names[i], sizeof names[i], "method%d", i);
    double best = time_round();
    for (long done = ROUND; done < calls; done += ROUND) {
        double time = time_round();
        if (time < best) best = time;
    }
    printf("%f\n", best);
}
