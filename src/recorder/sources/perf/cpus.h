/* Which CPUs a program may run on. A virtual machine may list hundreds more as possible. */
#ifndef TL_RECORDER_SOURCES_PERF_CPUS_H
#define TL_RECORDER_SOURCES_PERF_CPUS_H

#include "recorder/system/proc.h"

#include <sched.h>

enum { TL_MAX_CPUS = 8192 }; /* the kernel's limit */

/* All zeros is an empty set. */
struct tl_cpus {
    cpu_set_t bits[TL_MAX_CPUS / CPU_SETSIZE];
};

/* Adds the CPUs that are online. `file` may be NULL. */
void tl_cpus_add_online(struct tl_cpus *cpus, struct tl_proc_file *file);
/* Adds the CPUs that the process may use at the moment. A container may hide the list of online CPUs, or
 * renumber it. */
void tl_cpus_add_allowed(struct tl_cpus *cpus, uint32_t pid);

static inline bool tl_cpus_have(const struct tl_cpus *cpus, size_t cpu) {
    return CPU_ISSET_S(cpu, sizeof cpus->bits, cpus->bits);
}

static inline size_t tl_cpus_count(const struct tl_cpus *cpus) {
    return (size_t)CPU_COUNT_S(sizeof cpus->bits, cpus->bits);
}

#endif
