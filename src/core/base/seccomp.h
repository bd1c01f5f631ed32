/* Finds out what the thread's seccomp filters forbid. Calls no library. */
#ifndef TL_CORE_BASE_SECCOMP_H
#define TL_CORE_BASE_SECCOMP_H

#include "core/base/compiler.h"
#include "core/base/proc_lines.h"

#include <fcntl.h>

/* How many filters the calling thread runs under; 0 if /proc does not say. It reads /proc with the system
 * calls that the loader needs too, since a filter may kill the process for prctl. Before Linux 5.9 all count
 * as one. */
static inline uint64_t tl_seccomp_filter_count(void) {
    struct tl_proc_lines status;
    tl_proc_lines_open(&status, AT_FDCWD, "/proc/thread-self/status");
    const char *text = tl_proc_lines_find(&status, "Seccomp:");
    uint64_t least = tl_next_number(&text, 10) != 0;
    text = tl_proc_lines_find(&status, "Seccomp_filters:");
    uint64_t count = tl_next_number(&text, 10);
    tl_proc_lines_close(&status);
    return TL_MAX(count, least);
}

/* A system call to try. Its arguments are all invalid, except that a non-zero `option` is the first. */
struct tl_trial_call {
    long number, option;
};

/* Returns a bit for each of `calls`, at most 64, for which this thread's filters kill the process. If it has
 * filters, child processes try the calls. */
uint64_t tl_seccomp_fatal_calls(const struct tl_trial_call *calls, size_t count);

#endif
