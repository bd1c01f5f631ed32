/* Whether perf_event_open serves this user, and what to do if not. */
#ifndef TL_RECORDER_SYSTEM_PERF_ACCESS_H
#define TL_RECORDER_SYSTEM_PERF_ACCESS_H

#include <linux/perf_event.h>

enum tl_perf_use { TL_PERF_OWN_SAMPLES, TL_PERF_KERNEL_STACKS, TL_PERF_WHOLE_SYSTEM, TL_PERF_HARDWARE };

/* The system call. Returns a descriptor or a negative errno. */
int tl_perf_event_open(const struct perf_event_attr *attributes, int tid, int cpu);
/* Opens such an event and closes it. Returns 0, or the errno with which it was refused. */
int tl_perf_try(enum tl_perf_use use);
/* How to allow it, as a sentence for the user. Free with tl_free. */
char *tl_perf_advice(enum tl_perf_use use, int refusal);

#endif
