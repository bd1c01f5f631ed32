/* This folder carries events from guests to the recorder. The writer runs on any thread of a guest, also in a
 * signal handler; the reader runs on one thread of the recorder.
 *
 * The arena is the memory that a recorder shares with all of its guests: a header, and pieces that hold the
 * rings, their buffers, the mailboxes and the tables. Each process maps just the pieces that it uses; see
 * core/ring/pieces.h.
 *
 * A ring belongs to one thread, which advances `head`; the recorder advances `tail`. Both count bytes and
 * never wrap. A ring starts in its own small buffer and moves to a larger one when it is busy.
 *
 * A guest takes a ring by setting its bit, fills in who it is, and sets `live`. Only the recorder gives a
 * ring back, once the thread has died. The recorder checks whatever it reads here, as a program may scribble.
 */
#ifndef TL_CORE_RING_ARENA_H
#define TL_CORE_RING_ARENA_H

#include "core/ring/slot.h"

/* For assembly. */
#define TL_RING_HEAD 0
#define TL_RING_LIMIT 8
#define TL_RING_MASK 16
#define TL_RING_SLOTS 24

#ifndef __ASSEMBLER__
#include "core/base/clock.h"
#include "core/ring/arguments.h"
#include "core/ring/runtime_table.h"
#include "core/ring/slow_paths.h"
#include "core/ring/timer_samples.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Holds the header's System V id, a comma, and how many seccomp filters the recorder runs under. */
#define TL_ARENA_VARIABLE "TICKLINE_ARENA"

enum {
    TL_ARENA_VERSION = 0x746c0009, /* changes with the layout */
    TL_MAX_RINGS = 16384,
    TL_RINGS_IN_PIECE = 16,
    TL_SIZE_CLASSES = 3,
    TL_SMALL_BUFFER_SIZE = 4096,
    TL_MEDIUM_BUFFERS = 256,
    TL_MAX_LARGE_BUFFERS = 256,
    TL_NAME_SIZE = 16,
    TL_ARENA_VALUE_SIZE = 32,
    TL_MAX_SITES_OFF = 1 << 16,
    TL_MAX_SITE_TEXT = 1024,
    TL_MAILBOXES = 16,
    TL_MAILBOX_SIZE = 256 << 10,
    TL_SITE_PIECE_SIZE = 64 << 10,
    TL_SITE_TEXT_PIECES = 192,
    TL_SEGMENTS = 5,
};

/* The pieces, by number. Where there are several of a kind, this is the first. */
enum {
    TL_PIECE_RINGS,
    TL_PIECE_MEDIUM = TL_PIECE_RINGS + TL_MAX_RINGS / TL_RINGS_IN_PIECE,
    TL_PIECE_LARGE = TL_PIECE_MEDIUM + TL_MEDIUM_BUFFERS,
    TL_RING_PIECES = TL_PIECE_LARGE + TL_MAX_LARGE_BUFFERS, /* all that inline writes touch */
    TL_PIECE_MAILBOX = TL_RING_PIECES,
    /* See core/ring/sites.c for these three. */
    TL_PIECE_SITE_BUCKETS = TL_PIECE_MAILBOX + TL_MAILBOXES,
    TL_PIECE_SITE_PLACES,
    TL_PIECE_SITE_TEXT = TL_PIECE_SITE_PLACES + TL_GUEST_SITES * sizeof(uint32_t) / TL_SITE_PIECE_SIZE,
    TL_PIECE_ARGUMENTS = TL_PIECE_SITE_TEXT + TL_SITE_TEXT_PIECES,
    TL_PIECE_RUNTIME_TABLE,
    TL_PIECE_SITES_OFF, /* the hooks that the budget has given up, in that order */
    TL_PIECE_TIMER_SLOT,
    TL_PIECES = TL_PIECE_TIMER_SLOT + TL_TIMER_SLOTS,
};

struct tl_ring {
    /* The thread writes these. It writes events inline while `head` is below `limit`, at `slots + (head &
     * mask)`. */
    alignas(64) _Atomic uint64_t head;
    uint64_t limit, mask;
    uint8_t *slots;
    _Atomic uint64_t lost; /* events dropped since the last one that was written */
    uint64_t last_bell;
    uint64_t stalled_tail; /* one more than `tail` when the thread last gave up waiting */
    _Atomic uint32_t waiting;

    /* The recorder writes these. */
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

struct tl_ring_piece {
    uint8_t buffers[TL_RINGS_IN_PIECE][TL_SMALL_BUFFER_SIZE];
    struct tl_ring rings[TL_RINGS_IN_PIECE];
};

enum tl_arena_state { TL_ARENA_PREPARING = 1, TL_ARENA_RECORDING, TL_ARENA_STOPPED };

enum { TL_RATE_SHIFT = 40 };

/* The ways in which a program escapes the agent, as by doing without the C library. */
enum {
    TL_UNSEEN_GO = 1,
    TL_UNSEEN_BARE_GO = 2 /* with no agent */,
    TL_UNSEEN_QUEUED_IO = 4,
    TL_UNSEEN_PID_NAMESPACE = 8
};

/* The header. */
struct tl_arena {
    uint32_t version;
    uint32_t clock; /* enum tl_clock */
    uint32_t large_buffers;
    uint32_t drop;   /* never wait for room */
    uint32_t wraps;  /* the TL_WRAP_* of core/protocol/plan.h */
    uint32_t meters; /* a bit for each enum tl_span_meter */
    uint32_t has_budget, has_arguments;
    uint32_t may_copy_memory, may_use_barriers; /* process_vm_readv and membarrier are not fatal */
    struct {
        int32_t id;
        uint32_t size; /* 0 for one that could not be made */
    } segments[TL_SEGMENTS];
    struct tl_clock_point origin;
    _Atomic uint32_t state;
    _Atomic uint64_t stopped_at;   /* in ticks; writers notice at different moments after it */
    pthread_mutex_t recorder_life; /* robust, and held for as long as the recorder lives */
    _Atomic uint32_t images;
    _Atomic uint32_t programs_started, programs_expected; /* to notice those that the agent never reached */
    _Atomic uint32_t programs_with_shadow_stacks, programs_without_counter, programs_with_unread_filters;
    _Atomic uint32_t plans_missed;
    _Atomic uint32_t slow_paths;                        /* a bit for each enum tl_slow_path */
    _Atomic uint32_t pages_change_unseen;               /* some module maps memory by inline system calls */
    _Atomic uint32_t closes_unseen;                     /* or closes descriptors so */
    _Atomic uint32_t unseen;                            /* the TL_UNSEEN_* */
    _Atomic uint32_t go_program_count, go_programs[64]; /* the latest pids */
    _Atomic uint32_t last_stack, last_module;           /* the last numbers of core/ring/stack_records.h */
    _Atomic uint64_t lost_without_ring;
    _Atomic uint32_t sites_off_count;
    _Atomic uint64_t rings_claimed; /* ever; to notice one that a scribble has hidden from the recorder */
    _Atomic uint64_t site_count, site_text_used;

    alignas(64) _Atomic uint32_t bell; /* a futex: a ring wants draining */
    _Atomic uint32_t recorder_sleeps;
    _Atomic uint32_t heartbeat;
    _Atomic uint32_t mail_bell;         /* a futex: a mailbox holds a request */
    _Atomic uint32_t has_silent_guests; /* some may not ring the bell */
    /* The rate since `origin`, shifted by TL_RATE_SHIFT; for threads that may not read the cycle counter. */
    _Atomic uint64_t ticks_per_ns;

    /* For each size class, a bit for each buffer in use. Ring i owns small buffer i. */
    alignas(64) _Atomic uint64_t taken[TL_SIZE_CLASSES][TL_MAX_RINGS / 64];
    /* See core/ring/pieces.c. */
    _Atomic uint32_t segment_pages_used[TL_SEGMENTS], places[TL_PIECES];
    struct tl_timer_samples timers;

    /* See core/ring/call_records.h. */
    alignas(64) _Atomic uint32_t descriptor_epoch;
    uint32_t may_describe_descriptors; /* the system calls for that are not fatal */
    uint32_t can_read_thread_pointer;  /* see core/base/cpu.h */
    alignas(64) _Atomic uint32_t last_descriptor;
};

_Static_assert(offsetof(struct tl_ring, limit) == TL_RING_LIMIT &&
                   offsetof(struct tl_ring, mask) == TL_RING_MASK &&
                   offsetof(struct tl_ring, slots) == TL_RING_SLOTS,
               "assembly depends on these");

/* What one process has mapped, and its own copy of the arena's shape, which no other process can spoil.
 * Mapping a piece changes it, even through a pointer to const. */
struct tl_arena_view {
    struct tl_arena *arena;
    int id;
    enum tl_clock clock;
    struct tl_clock_point origin;
    uint32_t large_buffers;
    bool is_recorder, keeps_segments_whole;
    atomic_bool is_confined; /* it may make no system call but mremap and munmap */
    atomic_bool is_sealed;   /* nor those */
    uint64_t address_limit;
    _Atomic uint64_t buffer_bytes; /* of the medium and large buffers that are mapped */
    struct tl_segment_view {
        uint8_t *start; /* of its first page; NULL if it is out of this process's reach */
        uint32_t size;
        int id;
    } segments[TL_SEGMENTS];
    void *_Atomic pieces[TL_PIECES];
};

static inline size_t tl_buffer_size(uint32_t size_class) {
    return (size_t)TL_SMALL_BUFFER_SIZE << (5 * size_class);
}

static inline uint32_t tl_buffer_count(const struct tl_arena_view *view, uint32_t size_class) {
    if (size_class == 0) return TL_MAX_RINGS;
    return size_class == 1 ? TL_MEDIUM_BUFFERS : view->large_buffers;
}

static inline void tl_arena_note_slow_path(struct tl_arena *arena, enum tl_slow_path path) {
    if (!(arena->slow_paths & 1U << path)) arena->slow_paths |= 1U << path;
}

/* The process runs a Go program, or is about to. */
static inline void tl_arena_note_go(struct tl_arena *arena, uint32_t pid, uint32_t unseen) {
    size_t room = sizeof arena->go_programs / sizeof *arena->go_programs;
    arena->unseen |= unseen;
    arena->go_programs[arena->go_program_count++ % room] = pid;
}

/* A checksum that tells a ring that a guest has set up from a stray write. Never 0. */
static inline uint32_t tl_ring_seal(const struct tl_ring *ring) {
    return (ring->image * 0x9e3779b1U ^ ring->pid * 0x85ebca6bU ^ (uint32_t)TL_ARENA_VERSION << 1) | 1;
}

/* The futex inside a robust mutex: its owner's tid, until the kernel sets FUTEX_OWNER_DIED. */
static inline _Atomic uint32_t *tl_life_word(pthread_mutex_t *life) {
    return (_Atomic uint32_t *)&life->__data.__lock;
}
#endif

#endif
