/* A guest's end of the rings. Assembly reads this file too.
 *
 * The usual event is written inline, in one rseq section: check that the thread's epoch is the process's and
 * that there is room, fill the slot, store the new head. Whatever stops that (the thread's first event, a
 * fork, a full ring, a signal or preemption in the middle, no rseq, no cycle counter) goes to tl_ring_write.
 *
 * Nothing here calls the C library or touches errno or a vector register. */
#ifndef TL_CORE_RING_WRITER_H
#define TL_CORE_RING_WRITER_H

#include "core/ring/state.h"

/* The recorder's core still holds the slots of the last lap. A writer claims them this many bytes early. */
#define TL_WRITE_AHEAD 768

#ifndef __ASSEMBLER__
#include "core/base/cpu.h"
#include "core/ring/clock.h"

/* Called, with signals blocked, after a hook's begin or end that was not written inline. May be NULL. */
extern void (*tl_ring_on_slow_call)(void);

/* Maps the arena with that System V id and starts writing to it. Returns 0 or a negative errno: -EPROTO if
 * the recorder is of another version. Call it once, before any event. */
int tl_ring_attach(int id);
/* The same for the value of TL_ARENA_VARIABLE. -EPERM, having tried nothing, under a seccomp filter that the
 * recorder does not know. */
int tl_ring_attach_named(const char *value);

/* The same for a process that is already running, as often as it likes. This, tl_ring_leave and tl_ring_unmap
 * are for one thread at a time, while any others write. It leaves an arena whose recording is over; -EALREADY
 * if that goes on, and -EBUSY if tl_ring_unmap fails. The rings of a joined arena are on no robust list. */
int tl_ring_join(int id, bool others_are_stopped);
/* Leaves, and unmaps a joined arena. False while a thread holds it: let that run, and try again.
 * `others_are_stopped` saves a barrier that can take milliseconds, as the kernel restarts the inline write of
 * a stopped thread. A tracer that borrows a thread within such a write must restart that one itself. */
bool tl_ring_unmap(bool others_are_stopped);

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
