/* Threads' time on the CPU, as weighed stacks. */
#ifndef TL_READER_ANALYSIS_STACKS_CPU_TIME_H
#define TL_READER_ANALYSIS_STACKS_CPU_TIME_H

#include "core/capture/selection.h"
#include "core/format/tick/events.h"
#include "reader/analysis/stacks/stack_weights.h"

struct tl_samples {
    /* CPU time that no sample covers is TL_STACK_UNSAMPLED, with the count that it would have had. The caller
     * releases it. */
    struct tl_stack_weights weights;
    uint64_t count; /* the samples that were really taken */
    /* Whether amounts are nanoseconds. If a sample has no period, as in some imported files, each weighs 1.
     */
    bool timed;
};

struct tl_samples tl_samples_of(const struct tl_capture *capture, const struct tl_selection *selection);

/* The nanoseconds of one switch event that lie in the range, which it must overlap. */
uint64_t tl_off_cpu_ns(const struct tl_capture *capture, const struct tl_selection *selection,
                       const struct tl_event *stay);

#endif
