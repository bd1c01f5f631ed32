/* usage: skew NANOSECONDS. Moves between two time namespaces that far apart, as a thread moves between cores
 * whose clocks differ, within calls of `work`. Ends with 77 if it may not. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALLS = 300, SKIPPED = 77, SECOND = 1000000000 };

static int clocks[2];

static int new_clock(long offset) {
    long nanoseconds = (offset % SECOND + SECOND) % SECOND;
    if (unshare(CLONE_NEWTIME)) exit(SKIPPED);
    int offsets = open("/proc/self/timens_offsets", O_WRONLY);
    if (dprintf(offsets, "monotonic %ld %ld", (offset - nanoseconds) / SECOND, nanoseconds) < 0)
        exit(SKIPPED);
    return open("/proc/self/ns/time_for_children", O_RDONLY);
}

static void move(long to) {
    if (setns(clocks[to], CLONE_NEWTIME)) exit(SKIPPED);
}

__attribute__((noipa)) void work(long to) {
    move(to);
}

int main(int argc, char **argv) {
    if (argc != 2 || unshare(CLONE_NEWUSER)) return SKIPPED;
    clocks[0] = new_clock(0);
    clocks[1] = new_clock(atol(argv[1]));
    move(1);
    for (int i = 0; i < CALLS; i++) work(i % 10 >= 7);
    move(0);
    return 0;
}
