/* core/pairing turns each thread's begin and end events into properly nested spans, by their stack pointers.
 * It runs on the thread that drains the rings: the recorder's, or the one that dumps a program's own
 * recording. It takes no locks.
 *
 * When an event's stack pointer lies above some open spans, they are parked: taken off the stack but not
 * ended, for they may belong to a suspended coroutine. An end that matches a parked span resumes it, on any
 * thread of the process; a new span at its stack pointer shows that it is over. */
#ifndef TL_CORE_PAIRING_PAIRING_H
#define TL_CORE_PAIRING_PAIRING_H

#include "core/base/array.h"
#include "core/base/compiler.h"
#include "core/base/map.h"
#include "core/format/tick/span_encoder.h"
#include "core/ring/slot.h"

/* How events are to be read. Shared by all processes. */
struct tl_event_source {
    uint64_t origin; /* the clock's reading at time 0 */
    uint64_t latest; /* an event with a later time is invalid */
    /* How far a thread's time may step back before its events count as invalid, or 0; and the largest step
     * seen. */
    uint64_t slack, worst_step_back;
    /* Two rings are merged, so a tail jump, which has no time, may come within a zone that ended before it.
     */
    bool tails_come_early;
    /* Maps the site numbers in events to the capture's site ids. For an entry of 0, `resolve_site` is asked,
     * which gives 0 if there is no such site. */
    uint32_t *sites, site_count; /* by tl_source_index */
    struct tl_map retired;       /* the site numbers whose hooks are being removed */
    uint32_t (*resolve_site)(void *context, uint32_t site);
    /* Names a call's cost after its meter, which is the value's id, and writes it. */
    void (*write_cost)(void *context, struct tl_event *cost);
    void *context;
    uint64_t stray_leaves;    /* counts leaves of methods that were not entered */
    uint64_t unwatched_zones; /* counts zones in coroutines whose suspensions cannot be seen */
    uint64_t crossed_zones;   /* counts zones that ended inside a later one, after an unseen context switch */
};

/* A site number's index in `sites`. The sites that programs define come first, so that the table need reach
 * only to the last hook. */
static inline uint32_t tl_source_index(uint32_t site) {
    return (site + TL_GUEST_SITES) % TL_MAX_SITES;
}

/* The capture's id for a site number, or 0 if it has yet to be resolved. */
static inline uint32_t tl_source_known_site(const struct tl_event_source *source, uint32_t site) {
    return TL_LIKELY(tl_source_index(site) < source->site_count) ? source->sites[tl_source_index(site)] : 0;
}

/* The capture's id for a site that events name; 0 if there is none. */
uint32_t tl_source_site(struct tl_event_source *source, uint32_t site);

struct tl_pairing_process;
struct tl_pairing_thread;

struct tl_pairing_process *tl_pairing_process_new(struct tl_event_source *source);
/* Free the process's threads first. */
void tl_pairing_process_free(struct tl_pairing_process *process);

struct tl_pairing_thread *tl_pairing_thread_new(struct tl_pairing_process *process,
                                                struct tl_span_encoder *encoder);
/* The thread is gone, and was last known to live at `time`. Its open spans become unfinished. */
void tl_pairing_thread_free(struct tl_pairing_thread *thread, uint64_t time);
/* Events are missing here, so no open span's end can be trusted. */
void tl_pairing_thread_lose(struct tl_pairing_thread *thread);
/* The hook of `site`, a capture's id, is being removed, so the ends of its open spans may never come. */
void tl_pairing_thread_retire(struct tl_pairing_thread *thread, uint32_t site);
/* Advances the thread's time to `time`, unless its last event is later, and returns the result. */
uint64_t tl_pairing_thread_advance(struct tl_pairing_thread *thread, uint64_t time);
/* The probe of the next event, which is at `sp`, has held the thread up from `since`. That is a pause, and
 * lies outside a span that the event begins or ends. */
void tl_pairing_thread_hold(struct tl_pairing_thread *thread, uint64_t sp, uint64_t since);

/* Whether the event looks well formed but has an impossible time. */
bool tl_pairing_is_mistimed(const struct tl_pairing_thread *thread, struct tl_slot slot);

enum tl_pairing_stop {
    TL_PAIRING_DONE,
    TL_PAIRING_WAITS,   /* the next event concerns other threads too, and is later than the horizon */
    TL_PAIRING_OTHER,   /* the next event is not about spans */
    TL_PAIRING_INVALID, /* the next event is malformed or mistimed */
};

struct tl_pairing_result {
    size_t taken;
    enum tl_pairing_stop stop;
    uint64_t time; /* of the event that waits */
};

/* Pairs slots until one stops it. The horizon is a time before which every other thread's events have been
 * paired. */
struct tl_pairing_result tl_pair(struct tl_pairing_thread *thread, const struct tl_slot *slots, size_t count,
                                 uint64_t horizon);

#endif
