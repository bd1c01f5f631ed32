/* libtickline, which programs link to place zones and to report a runtime's events. It runs on the calling
 * thread, also in signal handlers. Only a dump and the listener call malloc.
 *
 * This is the state that all its copies in a process share. The first to start maps it. It holds no address
 * within a copy that may be unloaded, and is never unmapped. */
#ifndef TL_GUEST_ZONES_LIBRARY_H
#define TL_GUEST_ZONES_LIBRARY_H

#include "core/base/clock.h"
#include "core/base/compiler.h"
#include "core/ring/guest_exports.h"
#include "guest/zones/handles.h"
#include "guest/zones/subscribers.h"
#include "guest/zones/thread.h"

#include <tickline/api.h>

/* An event's route: where it goes, and whether its zone suppresses what is within it. */
enum { TL_TO_RECORDER = 1, TL_TO_MEMORY = 2, TL_SUPPRESSES = 4, TL_ROUTE_BITS = 7 };

enum {
    TL_MAX_OWN_SITES = 1 << 17,
    TL_SITES_IN_SLAB = 256,
    TL_SITE_BUCKETS = 1 << 14,
    TL_DESCRIPTOR_BUCKETS = 1 << 12,
    TL_ROOM_STEP = 128 << 10,
};

/* A stack pointer just outside all calls that the caller of this function makes. */
#define TL_FLOATING_SP() ((uintptr_t)TL_FRAME_ADDRESS_() - TL_CALL_PUSHES + 4)

/* A site as the library knows it. It never moves or goes away. */
struct tl_own_site {
    uint32_t number; /* as events know it */
    _Atomic uint8_t status;
    uint8_t kind;
    uint32_t line, colour;
    const struct tl_own_site *parent;
    const char *name, *file;
    uint64_t hash;
    const struct tl_own_site *next; /* in its bucket */
    uint32_t index;                 /* in the order of their making */
};

/* For guest/zones/store.c. */
struct tl_store {
    uint64_t last_sequence;
    size_t next_block;
    uint32_t last_serial;
    uint64_t dropped;    /* slots, since the last clearing */
    uint64_t cleared_at; /* on the clock */
};

struct tl_library {
    /* The kernel zeroes this page in a forked child. */
    struct {
        alignas(TL_MAX_PAGE_SIZE) _Atomic uint32_t lock;
        _Atomic uint64_t epoch;
        _Atomic uint64_t tasks;
        struct tl_store store;
    } wiped_on_fork;

    struct tl_attach_control attach_control; /* its routes are TL_TO_* */
    struct tl_threads threads;
    struct tl_port recorder, memory; /* unless the threads are keyed */
    /* The agent's functions, for as long as it is the one that writes to the recorder. */
    const struct tl_ring_calls *_Atomic agent;
    struct tl_port agent_port;
    enum tl_clock clock;
    struct tl_clock_point start;
    _Atomic uint64_t ns_in_tick; /* times 2^32, once it has been measured well */
    const struct tl_guest_thread *_Atomic main_thread;
    struct tl_frame_times main_frames;
    bool has_other_version; /* the process holds a copy of another version */

    uint32_t attach_count; /* how many recorders have attached */
    bool is_early;         /* it has joined one whose recording has yet to begin */

    struct tl_block **chunks; /* of the store */
    size_t mapped_blocks;     /* 0 until recording has been enabled */
    size_t memory_limit;      /* 0 until it is set or needed */
    /* When the store was first enabled since it was cleared, and when it was last disabled. */
    _Atomic uint64_t kept_from, kept_until;
    uint64_t epochs;

    struct tl_subscribers subscribers;
    struct tl_il2cpp_profiler *_Atomic last_il2cpp_profiler;
    struct tl_handles handles;

    /* For guest/zones/sites.c. */
    _Atomic uint32_t site_count;
    size_t text_size;
    struct tl_status_rule *rules;
    struct tl_own_site *site_slabs[TL_MAX_OWN_SITES / TL_SITES_IN_SLAB];
    const struct tl_own_site *_Atomic site_buckets[TL_SITE_BUCKETS];

    /* For the drop-in for easy_profiler. */
    struct {
        atomic_bool has_main_thread;
        _Atomic uint32_t descriptor_count;
        uint32_t sites_seen, parents_seen;
        const struct tl_listed_descriptor *_Atomic buckets[TL_DESCRIPTOR_BUCKETS];
    } easy;

    struct tl_ring_state ring;

    char *room;
    size_t room_left;
    alignas(64) char first_room[TL_ROOM_STEP];
};

/* tl_quick_library is the same, but NULL also if threads find their state by a pthread key, so that fast
 * paths need not ask. */
extern __attribute__((visibility("hidden"))) struct tl_library *tl_started_library, *tl_quick_library;

/* The calling thread's state, for a library that is tl_quick_library. */
static inline struct tl_guest_thread *tl_quick_thread(const struct tl_library *library) {
    return (struct tl_guest_thread *)((char *)__builtin_thread_pointer() + library->threads.offset);
}

static inline struct tl_guest_thread *tl_guest_thread(const struct tl_library *library) {
    return TL_LIKELY(library->threads.offset) ? tl_quick_thread(library)
                                              : pthread_getspecific(library->threads.key);
}

static inline struct tl_own_site *tl_site_at(const struct tl_library *library, uint32_t index) {
    return &library->site_slabs[index / TL_SITES_IN_SLAB][index % TL_SITES_IN_SLAB];
}

/* The functions that write to the recorder: the agent's, or this copy's own. */
static inline const struct tl_ring_calls *tl_recorder_calls(const struct tl_library *library) {
    const struct tl_ring_calls *agent = library->agent;
    return agent ? agent : &tl_ring_calls;
}

/* Whether a seccomp filter may kill for any of these TL_CALLS_*. */
static inline bool tl_library_forbids(const struct tl_library *library, uint32_t calls) {
    return tl_recorder_calls(library)->forbidden() & calls;
}

/* Its `view` is NULL unless events go to a recorder. Otherwise follow it with `let_go`. */
struct tl_arena_hold {
    const struct tl_arena_view *view;
    void (*let_go)(void);
};

static inline struct tl_arena_hold tl_hold_arena(const struct tl_library *library) {
    const struct tl_ring_calls *calls = tl_recorder_calls(library);
    return (struct tl_arena_hold){library->attach_control.active & TL_TO_RECORDER ? calls->hold() : NULL,
                                  calls->let_go};
}

/* Blocks signals too. Returns what unlocking takes. */
uint64_t tl_library_lock(struct tl_library *library);
void tl_library_unlock(struct tl_library *library, uint64_t signals);

/* Maps zeroed pages that mlockall does not lock; or NULL. */
void *tl_library_map(const struct tl_library *library, size_t size);
/* Allocates at most TL_ROOM_STEP zeroed bytes, which are never freed; or NULL. Under the lock. */
void *tl_take_room(struct tl_library *library, size_t size);

/* The calling thread's frame times. */
struct tl_frame_times *tl_own_frame_times(struct tl_library *library);
/* The bytes in one element, or 0 for no known type. */
size_t tl_type_size(tickline_type type);

static inline struct tl_port tl_port_of(const struct tl_ring_thread *thread, const _Atomic uint64_t *epoch) {
    return (struct tl_port){(const char *)thread - (const char *)__builtin_thread_pointer(), epoch};
}

/* The calling thread's way to the recorder through this library's own writer. */
static inline struct tl_port tl_own_port(const struct tl_library *library) {
    return tl_port_of(&tl_guest_thread(library)->recorder, &library->ring.process.epoch);
}

/* The calling thread's way to the store. */
static inline struct tl_port tl_memory_port(const struct tl_library *library) {
    return tl_port_of(&tl_guest_thread(library)->memory, &library->wiped_on_fork.epoch);
}

#endif
