/* Time for which the host of a virtual machine ran something else on our CPUs. The kernel gives only a sum
 * for each CPU, so it is shared out to stretches in which a thread should have run and left no trace. One
 * thread at a time. */
#ifndef TL_RECORDER_SYSTEM_STEAL_H
#define TL_RECORDER_SYSTEM_STEAL_H

#include "recorder/system/proc.h"

enum { TL_STEAL_ANY_CPU = -1 };

/* All zeros is a new one. */
struct tl_steal {
    struct tl_proc_file file;
    TL_ARRAY(struct tl_stolen) cpus; /* the sum of all, and then each */
    uint64_t read_ns, aged_ns;
};

/* Call it often, from the start. It forgets what was stolen long ago. */
void tl_steal_watch(struct tl_steal *steal);
/* How much of a stretch of `length_ns`, which ended at `end_ns`, the host took. No time is given out twice.
 */
uint64_t tl_steal_claim(struct tl_steal *steal, int cpu, uint64_t end_ns, uint64_t length_ns);
void tl_steal_release(struct tl_steal *steal);

#endif
