/* The recorder's end of the rings. One thread at a time. */
#ifndef TL_CORE_RING_READER_H
#define TL_CORE_RING_READER_H

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/ring/pieces.h"

/* Makes an arena, which goes away with the last process that has it mapped. Guests record until the calling
 * thread stops the arena or dies. */
int tl_arena_create(enum tl_clock clock, bool drop, struct tl_arena_view *view, struct tl_error *error);
/* Makes an arena that no guest can map, for where shared memory is forbidden. Its id is -1. Abandon it in the
 * end. */
int tl_arena_create_private(enum tl_clock clock, struct tl_arena_view *view, struct tl_error *error);
/* Until an arena records, its guests get plans but write no events. A new one records. */
void tl_arena_set_recording(const struct tl_arena_view *view, bool is_recording);
void tl_arena_stop(const struct tl_arena_view *view);
/* Only for an arena that no program has mapped, as this follows pointers that lie in it. */
void tl_arena_destroy(const struct tl_arena_view *view);
/* Gives up any other arena. Frees the buffers, also in guests that still have it mapped. */
void tl_arena_abandon(const struct tl_arena_view *view);
/* A hash of what no guest may write. Once the arena is set up, only a stray write changes it. */
uint64_t tl_arena_fingerprint(const struct tl_arena_view *view);

/* A piece, on any thread. If it cannot be mapped, the recorder is out of memory. */
void *tl_arena_need(const struct tl_arena_view *view, uint32_t piece);
/* The same, or NULL if nobody has used it. */
void *tl_arena_find(const struct tl_arena_view *view, uint32_t piece);
/* Lets that user's processes map the arena. */
void tl_arena_give(const struct tl_arena_view *view, uid_t user);
/* Whether any other process has it mapped. */
bool tl_arena_has_guests(const struct tl_arena_view *view);

/* Guests ring the bell, a futex, to have their rings drained. Take its value, drain, then sleep on that
 * value: a guest that has rung since is not missed. */
uint32_t tl_arena_bell(const struct tl_arena_view *view);
void tl_arena_sleep(const struct tl_arena_view *view, uint32_t bell, long milliseconds);
/* Signal-safe. */
void tl_arena_wake(const struct tl_arena_view *view);

struct tl_ring_reader {
    const struct tl_arena_view *view;
    struct tl_ring *ring;
    uint32_t index;
    uint64_t position; /* of the next byte to read */
    uint64_t end;      /* the head, at the last tl_ring_mark */
};

/* False unless a thread has taken that ring and said who it is. */
bool tl_ring_open(const struct tl_arena_view *view, uint32_t index, struct tl_ring_reader *reader);
/* False if a scribble has hit what says whose ring it is, or where its events lie. */
bool tl_ring_is_sound(const struct tl_ring_reader *reader);
/* Ask before the last tl_ring_mark. Some deaths are only noticed when `thorough`, which costs a system call.
 */
bool tl_ring_thread_died(const struct tl_ring_reader *reader, bool thorough);
/* Notes how far the thread has written. False if that makes no sense. */
bool tl_ring_mark(struct tl_ring_reader *reader);
/* The slots that lie in a row at `position`; 0 at the mark, or if the ring is damaged. */
size_t tl_ring_peek(const struct tl_ring_reader *reader, const struct tl_slot **slots);
/* Lets the thread overwrite what is before `position`. */
void tl_ring_release(const struct tl_ring_reader *reader);
/* Gives the ring of a dead thread back. */
void tl_ring_close(const struct tl_ring_reader *reader);

#endif
