/* The pairing's own state: each thread's open spans, and its process's parked ones. */
#ifndef TL_CORE_PAIRING_STACK_H
#define TL_CORE_PAIRING_STACK_H

#include "core/base/map.h"
#include "core/pairing/accounts.h"
#include "core/pairing/arguments.h"
#include "core/pairing/coroutines.h"
#include "core/pairing/pairing.h"

struct tl_open_span {
    uint64_t sp; /* shifted to the top of the word, so that differences have the right sign */
    uint64_t start;
    uint32_t site;     /* the capture's id; 0 for the mark that a context switch leaves */
    uint32_t account;  /* see accounts.h; or 0 */
    bool hidden;       /* it is not written to the capture */
    bool is_part;      /* it began in a .part clone, or has gone on in one */
    bool in_tail;      /* it has left by a tail jump */
    bool floats;       /* a floating zone, from TL_ZONE_BEGIN: it may outlive the calls around it */
    bool is_method;    /* a runtime's method: it floats too, but ends at the runtime's leave event */
    bool elsewhere;    /* its stack pointer is above its parent's, so it is on another stack */
    bool is_in_frame;  /* it is a zone of a stackless coroutine */
    bool awaits_begin; /* it is a future that is being polled again, so the next begin here is no new call */
    uint64_t id;       /* set as it is parked; until then only the encoder knows it */
};

struct tl_pairing_process {
    struct tl_event_source *source;
    TL_ARRAY(struct tl_pairing_thread *) threads;
    struct tl_map parked; /* from a stack pointer to the innermost struct tl_parked_span there */
    struct tl_accounts accounts;
    struct tl_coroutines coroutines;
    bool has_switched; /* a context switch or longjmp has been seen, so they are detectable */
};

struct tl_pairing_thread {
    struct tl_pairing_process *process;
    struct tl_span_encoder *encoder;
    TL_ARRAY(struct tl_open_span) open;
    /* Floating zones taken off the stack while one event is handled, innermost first. */
    TL_ARRAY(struct tl_open_span) lifted;
    bool lifts;
    size_t elsewhere_count;
    size_t jumped_count; /* how many parked spans this thread left by longjmp */
    uint64_t time;
    uint64_t held_sp, held_since; /* see tl_pairing_thread_hold; the first is 0 after that event */
    struct tl_readings readings;
    struct tl_waiting_arguments arguments;
};

#define TL_SP_SHIFT 24

/* How far `sp` lies above `other`, in bytes. */
static inline int64_t tl_sp_above(uint64_t sp, uint64_t other) {
    return (int64_t)(sp - other) >> TL_SP_SHIFT;
}

static inline void tl_stack_push(struct tl_pairing_thread *thread, struct tl_open_span span) {
    span.elsewhere = thread->open.count && tl_sp_above(span.sp, TL_LAST(&thread->open).sp) > 0;
    thread->elsewhere_count += span.elsewhere;
    if (span.account) tl_account_resume(thread, &span);
    TL_PUSH(&thread->open, span);
}

static inline const struct tl_open_span *tl_stack_pop(struct tl_pairing_thread *thread) {
    const struct tl_open_span *span = &thread->open.items[--thread->open.count];
    thread->elsewhere_count -= span->elsewhere;
    if (span->account) tl_account_suspend(thread, span);
    return span;
}

/* Whether the span, just popped, is a floating zone that goes back on the stack after this event. */
static inline bool tl_stack_lift(struct tl_pairing_thread *thread, const struct tl_open_span *span) {
    if (!span->floats || !thread->lifts) return false;
    TL_PUSH(&thread->lifted, *span);
    TL_LAST(&thread->lifted).id = tl_span_park(thread->encoder, thread->time);
    return true;
}

/* The fast path: pairs leading slots for as long as they are calls, returns and tail calls that concern only
 * the top of the stack, as nearly all do. Returns how many it took. */
size_t tl_pair_plain(struct tl_pairing_thread *thread, const struct tl_slot *slots, size_t count);

/* Parks all but the outermost `keep` spans. If they are never resumed, they count as having ended now if
 * `jumped`, else as unfinished. */
void tl_park(struct tl_pairing_thread *thread, size_t keep, bool jumped);

/* Parks all but the outermost `keep` spans under `key`, which identifies their coroutine. Floating zones stay
 * with the thread. */
void tl_suspend(struct tl_pairing_thread *thread, size_t keep, uint64_t key);
/* Resumes the spans that were parked under `key`, to run at `sp`. False if there are none. */
bool tl_resume(struct tl_pairing_thread *thread, uint64_t key, uint64_t sp);
/* tl_make_way parks the spans that a new span at `sp` cannot be inside, and tl_leave_zone ends a scoped zone.
 * Both may touch what the threads share. */
void tl_make_way(struct tl_pairing_thread *thread, uint64_t sp, bool is_zone);
void tl_leave_zone(struct tl_pairing_thread *thread, uint32_t site, uint64_t sp);

/* Which span an event is meant for. */
struct tl_span_query {
    uint64_t sp;
    uint32_t site;   /* a span of this site matches */
    bool in_tail;    /* a span that has left by a tail jump matches too */
    bool is_context; /* only a context switch's mark matches */
};

/* Whether the query matches `span`, given that it has the right stack pointer. */
static inline bool tl_query_means(const struct tl_span_query *query, const struct tl_open_span *span) {
    if (query->is_context) return !span->site;
    return (query->site && span->site == query->site && !span->floats) || (query->in_tail && span->in_tail);
}

/* Puts the parked span that matches back on the stack, with the spans around it. */
bool tl_unpark(struct tl_pairing_thread *thread, const struct tl_span_query *query);
/* The stack is in use again at `sp`: what was parked there, and inside it, is over. */
void tl_settle_at(struct tl_pairing_thread *thread, uint64_t sp);
/* Settles what a dying thread has left by longjmp; or with `everything`, all that is parked. */
void tl_settle_leftovers(struct tl_pairing_thread *thread, bool everything);

#endif
