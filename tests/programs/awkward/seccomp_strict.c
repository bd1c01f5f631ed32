// Enters seccomp's strict mode, which also forbids reading the cycle counter. Later calls cannot be recorded.
// build:
// exit: 0
// calls: before 1
// unfinished: main
// loses: events
#include "mix.h"
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noipa)) unsigned long before(void) {
    return mix_times(0, 10);
}

int main(void) {
    unsigned long sum = before();
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT)) return 77;
    sum = mix_times(sum, 1000);
    syscall(SYS_exit, write(1, &sum, sizeof sum) != sizeof sum);
}
