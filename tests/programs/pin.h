/* Needs _GNU_SOURCE. */
#include <sched.h>
#include <stdlib.h>

static inline void pin_to(int cpu) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only)) abort();
}
