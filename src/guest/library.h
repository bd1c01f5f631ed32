/* What all copies of libtickline in a process share. The first to start maps it, and stays loaded. */
#ifndef TL_GUEST_LIBRARY_H
#define TL_GUEST_LIBRARY_H

#include "base/clock.h"
#include "base/compiler.h"
#include "guest/handles.h"
#include "guest/subscribers.h"
#include "ring/beacon.h"
#include "ring/port.h"

#include <tickline/api.h>

/* Where an event goes, and whether its zone suppresses what is within it. */
enum { TL_TO_RECORDER = 1, TL_TO_MEMORY = 2, TL_SUPPRESSES = 4, TL_ROUTE_BITS = 7 };

enum {
    TL_MAX_OWN_SITES = 1 << 17,
    TL_SITE_TEXT_SIZE = 8 << 20,
    TL_TRACKED_DEPTH = 256,
    TL_THREAD_NAME_SIZE = 64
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
    uint64_t key;
};

struct tl_frame_times {
    _Atomic uint64_t last, max, sum, count;
    atomic_bool restart_max, restart_mean;
};

/* Kept small: a library that is loaded late gets its thread-local storage from a small reserve. */
struct tl_guest_thread {
    struct tl_ring_thread memory;         /* its ring is a block of guest/store.c */
    uint32_t suppressors;                 /* the open zones that suppress their children */
    uint32_t depth;                       /* of the zones from tickline_zone_begin */
    uint8_t routes[TL_TRACKED_DEPTH / 2]; /* four bits for each of those; deeper ones are like the last */
    uint32_t callbacks;                   /* of subscribers, that it is in */
    uint32_t visit;                       /* the last in which it has sent its name */
    uint64_t last_frame_mark;
    struct tl_frame_times frames;
    uint32_t serial, blocks; /* for guest/store.c */
    char name[TL_THREAD_NAME_SIZE];
};

struct tl_library {
    /* The kernel zeroes this page in a forked child. */
    struct {
        alignas(TL_MAX_PAGE_SIZE) _Atomic uint32_t lock;
        _Atomic uint64_t epoch;
        _Atomic uint64_t tasks;
    } forgotten;

    struct tl_door door;     /* its routes are TL_TO_* */
    ptrdiff_t thread_offset; /* of the struct tl_guest_thread */
    struct tl_port recorder, memory;
    enum tl_clock clock;
    struct tl_clock_point start;
    _Atomic uint64_t ns_in_tick; /* times 2^32, once it has been measured well */
    const struct tl_guest_thread *_Atomic main_thread;
    struct tl_frame_times main_frames;
    bool has_stranger; /* a copy of another version */

    /* For guest/door.c. */
    void (*answer_door)(void);
    uint32_t visits;

    struct tl_store *store; /* once recording has been enabled */
    size_t memory_limit;
    /* When it was first enabled since it was cleared, and when it was last disabled. */
    _Atomic uint64_t kept_from, kept_until;
    uint64_t epochs;

    struct tl_subscribers subscribers;
    struct tl_il2cpp_profiler *_Atomic last_il2cpp_profiler;
    struct tl_handles handles;

    /* For guest/sites.c. */
    _Atomic uint32_t site_count;
    size_t text_size;
    struct tl_status_rule *rules;
    _Atomic uint32_t site_slots[2 * TL_MAX_OWN_SITES];
    struct tl_own_site sites[TL_MAX_OWN_SITES];
    alignas(8) char text[TL_SITE_TEXT_SIZE];
};

extern __attribute__((visibility("hidden"))) struct tl_library *tl_started_library;

/* NULL if there is no memory for it. */
struct tl_library *tl_library_start(void);

static inline struct tl_library *tl_library(void) {
    return TL_LIKELY(tl_started_library) ? tl_started_library : tl_library_start();
}

/* Where events go now: TL_TO_*. `library` may be NULL. Not under its lock. */
static inline unsigned tl_routes(const struct tl_library *library) {
    unsigned routes = library ? atomic_load_explicit(&library->door.active, memory_order_acquire) : 0;
    if (TL_LIKELY(!(routes & (TL_KNOCK | TL_ANSWERING)))) return routes;
    library->answer_door();
    return library->door.active & TL_ROUTE_BITS;
}

static inline struct tl_guest_thread *tl_guest_thread(const struct tl_library *library) {
    return (struct tl_guest_thread *)((char *)__builtin_thread_pointer() + library->thread_offset);
}

/* NULL unless events go to a recorder. Otherwise follow it with `recorder.let_go`. */
static inline const struct tl_arena_view *tl_hold_arena(const struct tl_library *library) {
    return library->door.active & TL_TO_RECORDER ? library->recorder.hold() : NULL;
}

/* Blocks signals too. Returns what unlocking takes. */
uint64_t tl_library_lock(struct tl_library *library);
void tl_library_unlock(struct tl_library *library, uint64_t signals);

/* Writes to each place that the route names, with one time if it can. */
void tl_send(const struct tl_library *library, unsigned route, struct tl_raw_event *event);

/* Keeps dlclose from unloading the module that holds this copy. */
void tl_stay_loaded(void);
/* The calling thread's. */
struct tl_frame_times *tl_own_frame_times(struct tl_library *library);
/* The bytes in one element, or 0 for no known type. */
size_t tl_type_size(tickline_type type);

void tl_report_fault(const struct tl_library *library, enum tl_fault fault);

#endif
