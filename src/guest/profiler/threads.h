/* Each thread's open calls, and how to wait until no probe can still be using something. */
#ifndef TL_GUEST_PROFILER_THREADS_H
#define TL_GUEST_PROFILER_THREADS_H

#include "guest/profiler/profile.h"

/* One open call, for one hook. */
struct tl_call {
    uintptr_t sp;
    uint64_t start, end; /* the end stays in the slot after the call has gone */
    const struct tl_hook *hook;
    struct tl_call_profile *profile;
    uint64_t generation; /* of the profile; if that has changed, the hook and what follows are gone */
    uint32_t activation; /* of the hook */
    bool is_outermost, in_tail;
    bool is_running; /* it has a start, and its cost is yet to be added */
    struct tl_shard *shard;
    struct tl_node *node, *parent;
};

/* See interruptions.h. All calls for one hook. */
struct tl_interruption {
    const struct tl_hook *hook;
    struct tl_call_profile *profile;
    uint64_t generation;
    uint64_t calls, total, worst;
    bool is_covered;    /* by the cost of a call that it interrupted */
    uint64_t sp, start; /* of the outermost one that is open; or 0 */
};

enum { TL_MAX_INTERRUPTIONS = 64 };

struct tl_thread {
    _Atomic uintptr_t probe_sp; /* of the probe that it is in; or 0 */
    _Atomic uint64_t changes_seen;
    struct tl_call *calls;
    size_t depth, capacity;
    _Atomic uint32_t interruption_count;
    struct tl_interruption interruptions[TL_MAX_INTERRUPTIONS];
    bool blocks_signals; /* signals are blocked, so a probe within this one is our own doing */
    int cycles_fd;       /* one more than it; see readings.c */
    struct tl_thread *next;
    _Atomic uint64_t ids; /* its process's and its own; 0 if it was lost in a fork */
    struct tl_shard_in_use {
        uint64_t generation;
        struct tl_shard *shard;
    } shards[TL_MAX_PROFILES];
};

struct tl_thread_local {
    struct tl_thread *thread; /* NULL until its first call of a hooked function */
    uint32_t muted;           /* within our own code, an inspector or a meter, whose calls do not count */
};

extern __thread struct tl_thread_local tl_local __attribute__((tls_model("initial-exec")));
/* Rises whenever a hook or a profile goes, so that threads look through their open calls. */
extern _Atomic uint64_t tl_changes;

/* Gives the calling thread its state; NULL if there is no memory. Safe in a probe. */
struct tl_thread *tl_thread_start(void);
/* Counts a change, and returns once every probe that may not have seen it has ended. */
void tl_threads_wait(void);

#endif
