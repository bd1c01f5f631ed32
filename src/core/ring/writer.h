/* A guest's end of the rings. Assembly reads this file too.
 *
 * The usual event is written inline, in one rseq section: check that the thread's epoch is the process's and
 * that there is room, fill the slot, store the new head. Whatever stops that (the thread's first event, a
 * fork, a full ring, a signal or preemption in the middle, no rseq, no cycle counter) goes to tl_ring_write.
 *
 * Nothing here calls the C library or touches errno or a vector register. */
#ifndef TL_CORE_RING_WRITER_H
#define TL_CORE_RING_WRITER_H

#include "core/ring/arena.h"

#define TL_THREAD_EPOCH 0
#define TL_THREAD_RING 8
#define TL_THREAD_RSEQ_CS 16

/* The recorder's core still holds the slots of the last lap. A writer claims them this many bytes early. */
#define TL_WRITE_AHEAD 768

#ifndef __ASSEMBLER__
#include "core/base/cpu.h"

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
    alignas(64) _Atomic uint32_t holders;
};

/* All that a process's writer knows. It holds no address of code, so it can outlive a copy of libtickline. */
struct tl_ring_state {
    struct tl_ring_process process;
    _Atomic enum { TL_RING_OUTSIDE, TL_RING_ATTACHED, TL_RING_JOINED } standing;
    bool may_unmap;               /* `view` is of a joined arena */
    atomic_bool lacks_counter;    /* some thread may not read the cycle counter */
    _Atomic uint32_t forbidden;   /* the TL_CALLS_* of core/ring/confine.h */
    ptrdiff_t robust_list_offset; /* from the thread pointer; 0 if there is no list */
    char program_name[TL_NAME_SIZE];
    _Atomic uint64_t last_epoch;
    struct tl_arena_view view;
    void *blanks[TL_RING_PIECES]; /* for tl_arena_retire */
};

/* Whoever links this file provides these two: core/ring/fixed_state.c, or libtickline. */
extern __attribute__((visibility("hidden"))) struct tl_ring_state *tl_ring_state;
struct tl_ring_thread *tl_ring_this_thread(void);

/* Called, with signals blocked, after a hook's begin or end that was not written inline. May be NULL. */
extern void (*tl_ring_on_slow_call)(void);

/* Maps the arena with that System V id and starts writing to it. Returns 0 or a negative errno: -EPROTO if
 * the recorder is of another version. Call it once, before any event. */
int tl_ring_attach(int id);
/* The same for the value of TL_ARENA_VARIABLE. -EPERM, having tried nothing, under a seccomp filter that the
 * recorder does not know. */
int tl_ring_attach_named(const char *value);

/* The same for a process that is already running, as often as it likes. These three are for one thread at a
 * time, while any others write. It leaves an arena whose recording is over; -EALREADY if that goes on, and
 * -EBUSY if tl_ring_unmap fails. The rings of a joined arena are on no robust list. */
int tl_ring_join(int id, bool others_are_stopped);
/* Later events go nowhere. It makes no system call, and the arena stays mapped. */
void tl_ring_leave(void);
/* Leaves, and unmaps a joined arena. False while a thread holds it: let that run, and try again.
 * `others_are_stopped` saves a barrier that can take milliseconds, as the kernel restarts the inline write of
 * a stopped thread. A tracer that borrows a thread within such a write must restart that one itself. */
bool tl_ring_unmap(bool others_are_stopped);

/* The arena, or NULL unless it is attached, recording, and its recorder lives. */
const struct tl_arena_view *tl_ring_arena(void);
/* The same, also while the recorder is still preparing. Only for code that no tl_ring_unmap can interrupt. */
const struct tl_arena_view *tl_ring_arena_for_plans(void);
/* As tl_ring_arena, and unless it is NULL it stays mapped until tl_ring_let_go. Holds nest. */
const struct tl_arena_view *tl_ring_hold(void);
void tl_ring_let_go(void);
/* The calling thread's ring; NULL if it has none, or just one from before a fork or in an earlier arena. */
struct tl_ring *tl_ring_current(void);
/* In the arena's ticks, also on a thread that may not read the cycle counter; 0 if it can read no clock. */
uint64_t tl_ring_now(void);

/* Appends to a ring that has room, with no check and no guard against signals. */
void tl_ring_put(struct tl_ring *ring, const struct tl_raw_event *event, uint64_t time);

/* Any thread, also in a signal handler. */
void tl_ring_write(uint32_t tag, uint64_t sp);
void tl_ring_write_event(const struct tl_raw_event *event);
/* `size` is at most TL_MAX_RECORD_SIZE. */
void tl_ring_write_record(uint32_t tag, const void *bytes, size_t size);
/* Notes that the profiler has held this thread up since `start`, for an enum tl_pause_reason. */
void tl_ring_write_pause(uint32_t reason, uint64_t start);
#endif

#endif
