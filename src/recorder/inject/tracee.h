/* Holds the threads of another process, and has them run remote calls. At no moment does the process depend
 * on its tracer staying alive. All of it is for one thread, which should end soon: that is the only way to
 * let go of a thread that will not stop.
 *
 * Failures are negative errnos: -ESRCH if it has ended, -ETIMEDOUT if a thread does not stop. */
#ifndef TL_RECORDER_INJECT_TRACEE_H
#define TL_RECORDER_INJECT_TRACEE_H

#include "core/base/array.h"
#include "core/base/map.h"
#include "recorder/inject/code_mappings.h"
#include "recorder/inject/cpu.h"

struct tl_held_thread {
    pid_t tid; /* 0 once it has ended */
    struct tl_thread_state state;
    uint64_t rseq; /* its struct rseq, or 0 */
    struct tl_blocking blocking;
    struct tl_cut_call call;
    bool needs_finisher; /* for that call */
    bool is_finishing;   /* it is about to wait in the finisher, or does */
};

/* Set `pid`, and zero the rest. */
struct tl_tracee {
    pid_t pid;
    TL_ARRAY(struct tl_held_thread) threads;
    struct tl_map seized;  /* by tid */
    int memory;            /* one more than a descriptor */
    uint64_t trampoline;   /* where it is while they are held, or 0 */
    bool keeps_trampoline; /* a thread may still need it, as when a dead tracer has left it there */
    /* What tl_tracee_finish_calls can use while they are held; 0 for none. */
    uint64_t finisher;
    uint64_t libc_start, libc_size;
};

/* Stops every thread. Release them even if it fails. */
int tl_tracee_hold(struct tl_tracee *tracee);
void tl_tracee_release(struct tl_tracee *tracee);
/* Has the system calls that the stops have cut short end as they would have. */
void tl_tracee_finish_calls(struct tl_tracee *tracee);
/* Lets one thread run for a moment. The array of threads may grow. */
int tl_tracee_nudge(struct tl_tracee *tracee, size_t index, long microseconds);
/* The thread that runs remote calls. */
struct tl_held_thread *tl_tracee_worker(const struct tl_tracee *tracee);

/* Starts tracing a child that has yet to call exec. */
int tl_tracee_follow(struct tl_tracee *tracee);
/* Holds that child as soon as glibc has set up its first thread; -ENOEXEC if that does not happen. */
int tl_tracee_hold_at_start(struct tl_tracee *tracee);

/* Opens its memory, without holding it. */
bool tl_tracee_open(struct tl_tracee *tracee, pid_t tid);
/* Returns how many bytes it has read. */
size_t tl_tracee_read_some(const struct tl_tracee *tracee, uint64_t address, void *to, size_t size);
bool tl_tracee_read(const struct tl_tracee *tracee, uint64_t address, void *to, size_t size);
bool tl_tracee_write(const struct tl_tracee *tracee, uint64_t address, const void *from, size_t size);

/* Lends some unused bytes of its code to the trampoline, until the release. -ENOSPC if there are none. */
int tl_tracee_place_trampoline(struct tl_tracee *tracee, const tl_code_mappings *mappings);
/* Has the worker run a remote call, and gives the result if that is a system call. The other threads are
 * diverted to `waiting` meanwhile, unless it is NULL, and only get to run that if we die. */
int tl_tracee_run(struct tl_tracee *tracee, const struct tl_remote_call *remote_call,
                  const struct tl_remote_call *waiting, long *result);

bool tl_thread_has_ended(pid_t tid);
void tl_sleep_us(long microseconds);

#endif
