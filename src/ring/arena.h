/* The memory that a recorder shares with all of its guests.
 *
 *     | struct tl_arena, with every ring's control block | small buffers | medium | large | mailboxes |
 *
 * A ring belongs to one thread, which advances `head`; the recorder advances `tail`. Both count bytes and
 * never wrap. A ring starts in its own small buffer and moves to a larger one when it is busy.
 *
 * A guest takes a ring by setting its bit, fills in who it is, and sets `live`. Only the recorder gives a
 * ring back, once the thread has died. The recorder checks whatever it reads here, as a program may scribble.
 */
#ifndef TL_RING_ARENA_H
#define TL_RING_ARENA_H

#include "ring/event.h"

/* For assembly. */
#define TL_RING_HEAD 0
#define TL_RING_LIMIT 8
#define TL_RING_MASK 16
#define TL_RING_SLOTS 24

#ifndef __ASSEMBLER__
#include "ring/board.h"

#include "ring/arguments.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Holds the arena's System V id. */
#define TL_ARENA_VARIABLE "TICKLINE_ARENA"

enum {
    TL_ARENA_VERSION = 0x746c0005, /* changes with the layout */
    TL_MAX_RINGS = 16384,
    TL_SIZE_CLASSES = 3,
    TL_MEDIUM_BUFFERS = 256,
    TL_MAX_LARGE_BUFFERS = 256,
    TL_NAME_SIZE = 16,
    TL_MAX_SITES_OFF = 1 << 16,
    TL_MAX_SITE_TEXT = 1024,
    TL_MAILBOXES = 16,
    TL_MAILBOX_SIZE = 256 << 10,
};

struct tl_ring {
    /* The thread's. It writes inline while `head` is below `limit`, at `slots + (head & mask)`. */
    alignas(64) _Atomic uint64_t head;
    uint64_t limit, mask;
    uint8_t *slots;
    _Atomic uint64_t lost; /* events dropped since the last one that was written */
    uint64_t last_bell;
    uint64_t stalled_tail; /* one more than `tail` when the thread last gave up waiting */
    _Atomic uint32_t waiting;

    /* The recorder's. */
    alignas(64) _Atomic uint64_t tail;
    _Atomic uint32_t progress; /* a futex */
    uint32_t generation;       /* how often the ring was given back */

    /* Written by the thread before it sets `live` or raises `size_class`. */
    alignas(64) _Atomic uint32_t live; /* tl_ring_seal, or 0 */
    _Atomic uint32_t size_class;
    uint32_t buffer[TL_SIZE_CLASSES];
    uint64_t first_byte[TL_SIZE_CLASSES]; /* the value of `head` when the ring moved to that buffer */
    uint64_t taken_at;                    /* the clock's reading */
    uint32_t image;                       /* differs after each fork and exec */
    uint32_t pid, parent_pid;
    _Atomic uint32_t tid;
    char thread_name[TL_NAME_SIZE], program_name[TL_NAME_SIZE];
    /* On the thread's robust list, so that the kernel marks it when the thread dies in any way. */
    pthread_mutex_t life;
};

/* See ring/sites.h. */
struct tl_site_table {
    _Atomic uint64_t count, used;
    _Atomic uint32_t places[TL_GUEST_SITES];    /* one more than each site's offset in `bytes` */
    _Atomic uint64_t known[2 * TL_GUEST_SITES]; /* a hash table; each has a site's hash above its number */
    uint8_t bytes[8 << 20];
};

enum tl_arena_state { TL_ARENA_RECORDING = 1, TL_ARENA_STOPPED };

struct tl_arena {
    uint32_t version;
    uint32_t clock; /* enum tl_clock */
    uint32_t large_buffers;
    uint32_t drop;   /* never wait for room */
    uint32_t wraps;  /* the TL_WRAP_* of patch/plan.h */
    uint32_t meters; /* a bit for each enum tl_span_meter */
    _Atomic uint32_t state;
    pthread_mutex_t recorder_life; /* robust, and held for as long as the recorder lives */
    _Atomic uint32_t images;
    _Atomic uint32_t programs_greeted, programs_expected; /* to notice those that the agent never reached */
    _Atomic uint32_t plans_missed;
    _Atomic uint32_t heap_stacks, heap_modules; /* the last numbers of ring/heap_records.h */
    int32_t timer_samples; /* one more than the System V id of ring/timer_samples.h; or 0 */
    _Atomic uint64_t lost_without_ring;
    uint32_t has_budget;
    _Atomic uint32_t sites_off_count;
    _Atomic uint64_t rings_claimed; /* ever; to notice one that a scribble has hidden from the recorder */

    alignas(64) _Atomic uint32_t bell; /* a futex: a ring wants draining */
    _Atomic uint32_t recorder_sleeps;
    _Atomic uint32_t heartbeat;
    _Atomic uint32_t mail_bell; /* a futex: a mailbox holds a request */

    /* For each size class, a bit for each buffer in use. Ring i owns small buffer i. */
    alignas(64) _Atomic uint64_t taken[TL_SIZE_CLASSES][TL_MAX_RINGS / 64];
    struct tl_ring rings[TL_MAX_RINGS];
    struct tl_site_table sites;
    struct tl_argument_table arguments;
    struct tl_runtime_board board;
    uint32_t sites_off[TL_MAX_SITES_OFF]; /* the hooks that the budget has given up, in that order */
};

_Static_assert(offsetof(struct tl_ring, limit) == TL_RING_LIMIT &&
                   offsetof(struct tl_ring, mask) == TL_RING_MASK &&
                   offsetof(struct tl_ring, slots) == TL_RING_SLOTS,
               "assembly depends on these");

/* One process's own copy of the arena's shape, which no other process can spoil. */
struct tl_arena_view {
    struct tl_arena *arena;
    uint32_t large_buffers;
};

static inline size_t tl_buffer_size(uint32_t size_class) {
    return (size_t)4096 << (5 * size_class);
}

static inline uint32_t tl_buffer_count(const struct tl_arena_view *view, uint32_t size_class) {
    if (size_class == 0) return TL_MAX_RINGS;
    return size_class == 1 ? TL_MEDIUM_BUFFERS : view->large_buffers;
}

/* Where the buffers of a size class begin. The mailboxes follow the last class. */
static inline size_t tl_arena_offset(const struct tl_arena_view *view, uint32_t size_class) {
    size_t offset = (sizeof(struct tl_arena) + 0xffff) & ~(size_t)0xffff;
    for (uint32_t i = 0; i < size_class; i++) offset += tl_buffer_count(view, i) * tl_buffer_size(i);
    return offset;
}

static inline size_t tl_arena_size(const struct tl_arena_view *view) {
    return tl_arena_offset(view, TL_SIZE_CLASSES) + (size_t)TL_MAILBOXES * TL_MAILBOX_SIZE;
}

static inline uint8_t *tl_arena_buffer(const struct tl_arena_view *view, uint32_t size_class,
                                       uint32_t index) {
    return (uint8_t *)view->arena + tl_arena_offset(view, size_class) + index * tl_buffer_size(size_class);
}

/* Tells a ring that a guest has set up from a scribble. Never 0. */
static inline uint32_t tl_ring_seal(const struct tl_ring *ring) {
    return (ring->image * 0x9e3779b1U ^ ring->pid * 0x85ebca6bU ^ (uint32_t)TL_ARENA_VERSION << 1) | 1;
}

/* The futex inside a robust mutex: its owner's tid, until the kernel sets FUTEX_OWNER_DIED. */
static inline _Atomic uint32_t *tl_life_word(pthread_mutex_t *life) {
    return (_Atomic uint32_t *)&life->__data.__lock;
}
#endif

#endif
