/* What a guest's writer knows about its process and each thread, and whether a recording is under way.
 * Any thread, also in a signal handler. Assembly reads this file too. */
#ifndef TL_CORE_RING_STATE_H
#define TL_CORE_RING_STATE_H

#include "core/ring/arena.h"

#define TL_THREAD_EPOCH 0
#define TL_THREAD_RING 8
#define TL_THREAD_RSEQ_CS 16

#ifndef __ASSEMBLER__
/* The system calls that a writer may still want, by what they are for. A seccomp filter may kill the program
 * for any of them. */
enum {
    TL_CALLS_FUTEX = 1, /* to wait for room, and to ring the bell */
    TL_CALLS_IDS = 2,   /* to give a new thread or child a ring */
    TL_CALLS_MAP = 4,
    TL_CALLS_CLOCK = 8,
    TL_CALLS_MASK = 16, /* to block signals */
    TL_CALLS_OTHER = 32,
    TL_CALLS_ALL = 63,
};

struct tl_ring_thread {
    uint64_t epoch; /* the process's, while inline writes are allowed */
    struct tl_ring *ring;
    void *rseq_cs; /* where the kernel looks for the current section; until it does, any word of ours */

    uint64_t ring_epoch; /* the process's epoch when the ring was taken */
    uint32_t ring_generation;
    bool writing; /* in a confined process, which cannot block signals */
    bool silenced;
    bool watched; /* the ring is on this thread's robust list */
};

/* The kernel zeroes this page in a forked child, which therefore never writes as its parent. */
struct tl_ring_process {
    alignas(TL_MAX_PAGE_SIZE) _Atomic uint64_t epoch;
    uint32_t image, pid;
    _Atomic uint32_t starting;
    atomic_bool knows_pid_namespace; /* for the agent */
    alignas(64) _Atomic uint32_t holders;
    _Atomic uint32_t askers; /* threads between tl_ring_begin_asking and tl_ring_end_asking */
};

/* All that a process's writer knows. It holds no address of code, so it can outlive a copy of libtickline. */
struct tl_ring_state {
    struct tl_ring_process process;
    _Atomic enum { TL_RING_OUTSIDE, TL_RING_ATTACHED, TL_RING_JOINED } membership;
    bool may_unmap;               /* `view` is of a joined arena */
    atomic_bool lacks_counter;    /* some thread may not read the cycle counter */
    _Atomic uint32_t forbidden;   /* the TL_CALLS_* */
    ptrdiff_t robust_list_offset; /* from the thread pointer; 0 if there is no list */
    char program_name[TL_NAME_SIZE];
    _Atomic uint64_t last_epoch;
    struct tl_arena_view view;
    void *blanks[TL_RING_PIECES]; /* for tl_arena_retire */
};

/* Whoever links this file provides these two: core/ring/fixed_state.c, or libtickline. */
extern __attribute__((visibility("hidden"))) struct tl_ring_state *tl_ring_state;
struct tl_ring_thread *tl_ring_this_thread(void);

static inline bool tl_ring_forbids(uint32_t calls) {
    return tl_ring_state->forbidden & calls;
}

static inline bool tl_ring_is_confined(void) {
    return tl_ring_forbids(TL_CALLS_OTHER);
}

/* Call these around system calls that a seccomp filter may forbid, as another thread may be about to install
 * one for all. If the first is false, make no call, and do not call the second. */
static inline bool tl_ring_begin_asking(void) {
    if (tl_ring_is_confined()) return false;
    tl_ring_state->process.askers++;
    if (!tl_ring_is_confined()) return true;
    tl_ring_state->process.askers--;
    return false;
}

static inline void tl_ring_end_asking(void) {
    tl_ring_state->process.askers--;
}

/* The arena, or NULL unless it is attached, recording, and its recorder lives. */
const struct tl_arena_view *tl_ring_arena(void);
/* The same, also while the recorder is still preparing. Only for code that no tl_ring_unmap can interrupt. */
const struct tl_arena_view *tl_ring_arena_for_plans(void);
/* As tl_ring_arena, and unless it is NULL it stays mapped until tl_ring_let_go. Holds nest. */
const struct tl_arena_view *tl_ring_hold(void);
void tl_ring_let_go(void);
/* The calling thread's ring; NULL if it has none, or just one from before a fork or in an earlier arena. */
struct tl_ring *tl_ring_current(void);

/* Later events go nowhere. It makes no system call, and the arena stays mapped. */
void tl_ring_leave(void);
/* Makes every thread's ring out of date. */
void tl_ring_new_epoch(void);
#endif

#endif
