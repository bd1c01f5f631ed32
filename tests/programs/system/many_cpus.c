// Works, and prints its limit on descriptors and the KiB of perf rings in its parent. With an argument, it
// first has that CPU come online for pretend_cpus.c, and moves there.
#define _GNU_SOURCE
#include "../samples/spin.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

__attribute__((noipa)) void work(void) {
    spin(200);
}

static void move_to_new_cpu(int cpu) {
    FILE *online = fopen("online", "r+");
    fprintf(online, "0-%d\n", cpu);
    fclose(online);
    usleep(300000);
    cpu_set_t set = {0};
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set)) exit(1);
}

int main(int argc, char **argv) {
    if (argc > 1) move_to_new_cpu(atoi(argv[1]));
    work();
    char line[512];
    snprintf(line, sizeof line, "/proc/%d/maps", getppid());
    FILE *maps = fopen(line, "r");
    unsigned long bytes = 0;
    for (char *end; fgets(line, sizeof line, maps);) {
        unsigned long start = strtoul(line, &end, 16);
        if (strstr(line, "[perf_event]")) bytes += strtoul(end + 1, NULL, 16) - start;
    }
    fclose(maps);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    printf("%lu %lu\n", limit.rlim_cur, bytes >> 10);
}
