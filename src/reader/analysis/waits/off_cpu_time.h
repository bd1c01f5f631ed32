/* Threads' time off the CPU, as weighed stacks. */
#ifndef TL_READER_ANALYSIS_WAITS_OFF_CPU_TIME_H
#define TL_READER_ANALYSIS_WAITS_OFF_CPU_TIME_H

#include "core/capture/selection.h"
#include "reader/analysis/stacks/stack_weights.h"

/* Amounts are nanoseconds, and counts are intervals off the CPU. */
struct tl_off_cpu {
    struct tl_stack_weights blocked;
    struct tl_stack_weights idle; /* the part of `blocked` in which threads waited for work */
    struct tl_weight preempted;
    struct tl_weight unknown; /* the capture does not say why */
};

/* Counts only the part of each interval that lies in the range. */
struct tl_off_cpu tl_off_cpu_of(const struct tl_capture *capture, const struct tl_selection *selection);
void tl_off_cpu_release(struct tl_off_cpu *off);

struct tl_off_cpu_threads {
    TL_ARRAY(struct tl_off_cpu) each;
    struct tl_map numbers; /* from a thread's id to one more than its index */
};

/* Gives the same, and fills `threads`, which starts empty or is NULL, in the same walk. */
struct tl_off_cpu tl_off_cpu_by_thread(const struct tl_capture *capture, const struct tl_selection *selection,
                                       struct tl_off_cpu_threads *threads);
/* NULL if the thread never left the CPU. */
struct tl_off_cpu *tl_off_cpu_of_thread(const struct tl_off_cpu_threads *threads, uint32_t thread);
void tl_off_cpu_threads_release(struct tl_off_cpu_threads *threads);

#endif
