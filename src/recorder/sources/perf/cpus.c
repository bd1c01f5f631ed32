#include "recorder/sources/perf/cpus.h"

#include <ctype.h>
#include <stdlib.h>

/* The list reads like "0-3,8,10-11". */
void tl_cpus_add_online(struct tl_cpus *cpus, struct tl_proc_file *file) {
    char text[4096];
    tl_proc_read(file, text, sizeof text, "/sys/devices/system/cpu/online");
    for (char *at = text; isdigit((unsigned char)*at); at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10), last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < TL_MAX_CPUS; cpu++)
            CPU_SET_S(cpu, sizeof cpus->bits, cpus->bits);
    }
}

void tl_cpus_add_allowed(struct tl_cpus *cpus, uint32_t pid) {
    struct tl_cpus allowed = {0};
    sched_getaffinity((pid_t)pid, sizeof allowed.bits, allowed.bits);
    CPU_OR_S(sizeof cpus->bits, cpus->bits, cpus->bits, allowed.bits);
}
