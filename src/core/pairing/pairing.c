#include "core/base/compiler.h"
#include "core/pairing/stack.h"
#include "core/ring/coroutine_events.h"

/* Further apart than this, two stack pointers are taken to be on different stacks. */
enum { STACK_REACH = 1 << 20 };

/* One event, decoded. Its handler returns false, having changed nothing, if it must wait for other threads.
 */
struct event {
    uint64_t sp;
    uint32_t site;  /* the capture's id */
    bool may_share; /* it is before the horizon, so it may touch what the threads share */
    bool is_call;   /* it begins a hooked function */
};

struct tl_pairing_process *tl_pairing_process_new(struct tl_event_source *source) {
    struct tl_pairing_process *process = TL_NEW(struct tl_pairing_process);
    process->source = source;
    return process;
}

void tl_pairing_process_free(struct tl_pairing_process *process) {
    TL_RELEASE(&process->threads);
    tl_map_release(&process->parked);
    tl_map_release(&process->coroutines.running);
    tl_map_release(&process->coroutines.frames);
    tl_map_release(&process->coroutines.offsets);
    tl_accounts_release(&process->accounts);
    tl_free(process);
}

struct tl_pairing_thread *tl_pairing_thread_new(struct tl_pairing_process *process,
                                                struct tl_span_encoder *encoder) {
    struct tl_pairing_thread *thread = TL_NEW(struct tl_pairing_thread);
    thread->process = process;
    thread->encoder = encoder;
    TL_PUSH(&process->threads, thread);
    return thread;
}

uint64_t tl_pairing_thread_advance(struct tl_pairing_thread *thread, uint64_t time) {
    thread->time = TL_MAX(thread->time, time);
    return thread->time;
}

void tl_pairing_thread_hold(struct tl_pairing_thread *thread, uint64_t sp, uint64_t since) {
    thread->held_sp = sp << TL_SP_SHIFT;
    thread->held_since = since;
}

static void close_spans(struct tl_pairing_thread *thread, size_t keep, bool finished) {
    while (thread->open.count > keep) {
        const struct tl_open_span *span = tl_stack_pop(thread);
        if (span->hidden || tl_stack_lift(thread, span)) continue;
        if (span->account) tl_account_close(thread, span, tl_open_span_id(thread->encoder, 0), finished);
        if (finished) tl_arguments_attach(thread, span, TL_VALUE_IS_RESULT);
        if (finished)
            tl_span_end(thread->encoder, thread->time);
        else
            tl_span_abandon(thread->encoder, thread->time);
    }
}

void tl_pairing_thread_lose(struct tl_pairing_thread *thread) {
    close_spans(thread, 0, false);
    tl_settle_leftovers(thread, true);
    thread->held_sp = thread->readings.known = 0;
    thread->arguments.values.count = 0;
}

void tl_pairing_thread_free(struct tl_pairing_thread *thread, uint64_t time) {
    struct tl_pairing_process *process = thread->process;
    tl_pairing_thread_advance(thread, time);
    close_spans(thread, 0, false);
    tl_settle_leftovers(thread, process->threads.count == 1);
    size_t index = 0;
    while (process->threads.items[index] != thread) index++;
    process->threads.items[index] = process->threads.items[--process->threads.count];
    TL_RELEASE(&thread->open);
    TL_RELEASE(&thread->lifted);
    TL_RELEASE(&thread->arguments.values);
    tl_map_release(&thread->readings.open_calls);
    tl_free(thread);
}

/* How many spans there are outside those at the top that share the stack pointer `sp`. */
static size_t depth_outside(const struct tl_pairing_thread *thread, uint64_t sp) {
    size_t depth = thread->open.count;
    while (depth && thread->open.items[depth - 1].sp == sp) depth--;
    return depth;
}

/* The depth of the innermost span at the query's stack pointer, if it or a tail caller of it matches; else
 * 0. */
static size_t find_open(const struct tl_pairing_thread *thread, const struct tl_span_query *query) {
    size_t innermost = 0;
    for (size_t depth = thread->open.count; depth; depth--) {
        const struct tl_open_span *span = &thread->open.items[depth - 1];
        if (span->sp != query->sp) {
            if (!thread->elsewhere_count && tl_sp_above(span->sp, query->sp) > 0) break;
            innermost = 0;
            continue;
        }
        if (!innermost) innermost = depth;
        if (tl_query_means(query, span)) return innermost;
    }
    return 0;
}

/* A coroutine that was switched by means that we do not see may still be on another thread's stack. */
static bool take_from_other_thread(struct tl_pairing_thread *thread, const struct tl_span_query *query) {
    TL_EACH (item, &thread->process->threads) {
        struct tl_pairing_thread *other = *item;
        size_t depth = other == thread ? 0 : find_open(other, query);
        if (!depth) continue;
        while (depth && other->open.items[depth - 1].sp == query->sp) depth--;
        tl_park(other, depth, false);
        return tl_unpark(thread, query);
    }
    return false;
}

enum reach { REACHED, MISSING, MUST_WAIT };

/* Brings the span that an exit belongs to to the top of the stack. */
static enum reach reach_span(struct tl_pairing_thread *thread, const struct event *event) {
    struct tl_span_query query = {.sp = event->sp, .site = event->site, .in_tail = true};
    size_t depth = find_open(thread, &query);
    if (depth && depth == thread->open.count) return REACHED;
    if (!event->may_share) return MUST_WAIT;
    if (depth) {
        tl_park(thread, depth, false);
        return REACHED;
    }
    return tl_unpark(thread, &query) || (event->site && take_from_other_thread(thread, &query)) ? REACHED
                                                                                                : MISSING;
}

static bool on_leave(struct tl_pairing_thread *thread, const struct event *event, bool finished) {
    enum reach reach = reach_span(thread, event);
    if (reach == REACHED) close_spans(thread, depth_outside(thread, event->sp), finished);
    return reach != MUST_WAIT;
}

static bool on_tail(struct tl_pairing_thread *thread, const struct event *event) {
    size_t depth =
        thread->process->source->tails_come_early
            ? find_open(thread,
                        &(struct tl_span_query){.sp = event->sp, .site = event->site, .in_tail = true})
            : 0;
    if (depth) {
        thread->open.items[depth - 1].in_tail = true;
        return true;
    }
    enum reach reach = reach_span(thread, event);
    if (reach == REACHED) TL_LAST(&thread->open).in_tail = true;
    return reach != MUST_WAIT;
}

/* The stack pointer for a floating zone that is to enclose what begins at `sp`. The stack pointers of hooks
 * are multiples of eight, and those of zones lie halfway between. */
static uint64_t just_outside(uint64_t sp) {
    return sp | 4ULL << TL_SP_SHIFT;
}

static void put_back_lifted(struct tl_pairing_thread *thread, uint64_t sp) {
    while (thread->lifted.count) {
        struct tl_open_span span = thread->lifted.items[--thread->lifted.count];
        span.sp = just_outside(sp);
        tl_span_resume(thread->encoder, span.id, span.site, span.start, thread->time);
        tl_stack_push(thread, span);
    }
}

/* Parks the spans that a new one at the event's stack pointer cannot be inside. Zones of one function share a
 * stack pointer. */
static bool make_way(struct tl_pairing_thread *thread, const struct event *event, bool is_zone) {
    size_t keep = thread->open.count;
    bool only_floating = true;
    for (; keep; keep--) {
        const struct tl_open_span *span = &thread->open.items[keep - 1];
        int64_t above = tl_sp_above(event->sp, span->sp);
        if (above < is_zone || above > STACK_REACH) break;
        only_floating &= span->floats;
    }
    if (!only_floating || tl_map_get(&thread->process->parked, event->sp)) {
        if (!event->may_share) return false;
        tl_park(thread, keep, false);
        tl_settle_at(thread, event->sp);
        put_back_lifted(thread, event->sp);
    } else {
        for (; keep < thread->open.count; keep++) thread->open.items[keep].sp = just_outside(event->sp);
    }
    return true;
}

/* Puts lifted zones below the span that is now on top. */
static void stop_lifting(struct tl_pairing_thread *thread, uint64_t sp) {
    thread->lifts = false;
    if (thread->lifted.count) put_back_lifted(thread, sp - (8ULL << TL_SP_SHIFT));
}

void tl_make_way(struct tl_pairing_thread *thread, uint64_t sp, bool is_zone) {
    thread->lifts = true;
    make_way(thread, &(struct event){sp, .may_share = true}, is_zone);
    stop_lifting(thread, sp);
}

void tl_suspend(struct tl_pairing_thread *thread, size_t keep, uint64_t key) {
    uint64_t sp = thread->open.items[keep].sp;
    for (size_t i = keep; i < thread->open.count; i++)
        if (thread->open.items[i].sp == sp && !thread->open.items[i].floats) thread->open.items[i].sp = key;
    thread->lifts = true;
    tl_park(thread, keep, false);
    stop_lifting(thread, sp);
}

static void open_span(struct tl_pairing_thread *thread, const struct event *event, bool is_part) {
    struct tl_open_span span = {event->sp, thread->time, event->site, .is_part = is_part};
    if (is_part && thread->open.count) {
        struct tl_open_span *caller = &TL_LAST(&thread->open);
        span.hidden = caller->site == span.site && !caller->is_part;
        caller->is_part |= span.hidden;
    }
    if (!span.hidden) tl_span_begin(thread->encoder, span.site, span.start);
    if (!span.hidden) tl_arguments_attach(thread, &span, TL_VALUE_IS_ARGUMENT);
    if (!span.hidden && event->is_call) span.account = tl_account_open(thread, span.site);
    tl_stack_push(thread, span);
}

/* Functions that keep tail-calling each other would otherwise nest without end. */
static void begin_by_tail_call(struct tl_pairing_thread *thread, const struct event *event, bool is_part) {
    TL_LAST(&thread->open).in_tail = false;
    for (size_t i = depth_outside(thread, event->sp); i < thread->open.count; i++) {
        struct tl_open_span *span = &thread->open.items[i];
        if (span->site != event->site) continue;
        if (!is_part || span->is_part) tl_span_repeat(thread->encoder, event->site);
        span->is_part = is_part;
        return;
    }
    open_span(thread, event, is_part);
}

static bool on_begin(struct tl_pairing_thread *thread, const struct event *event, bool is_part) {
    bool is_at_top = thread->open.count && TL_LAST(&thread->open).sp == event->sp;
    if (is_at_top && TL_LAST(&thread->open).awaits_begin) {
        TL_LAST(&thread->open).awaits_begin = false;
        if (TL_LAST(&thread->open).hidden) TL_LAST(&thread->open).site = event->site;
        return true;
    }
    if (is_at_top && TL_LAST(&thread->open).in_tail) {
        begin_by_tail_call(thread, event, is_part);
        return true;
    }
    if (!make_way(thread, event, false)) return false;
    open_span(thread, event, is_part);
    return true;
}

static bool on_zone_begin(struct tl_pairing_thread *thread, const struct event *event, bool floats) {
    if (!make_way(thread, event, true)) return false;
    open_span(thread, event, false);
    TL_LAST(&thread->open).floats = floats;
    return true;
}

static bool on_zone_leave(struct tl_pairing_thread *thread, const struct event *event) {
    size_t parked = thread->process->parked.count;
    enum reach reach = reach_span(thread, event);
    if (reach != REACHED) return reach == MISSING;
    if (thread->process->parked.count < parked && !thread->process->has_switched)
        thread->process->source->crossed_zones++;
    size_t depth = thread->open.count;
    while (depth &&
           (thread->open.items[depth - 1].site != event->site || thread->open.items[depth - 1].floats))
        depth--;
    if (!depth) return true;
    close_spans(thread, depth, false);
    close_spans(thread, depth - 1, true);
    return true;
}

void tl_leave_zone(struct tl_pairing_thread *thread, uint32_t site, uint64_t sp) {
    thread->lifts = true;
    on_zone_leave(thread, &(struct event){sp, site, .may_share = true});
    stop_lifting(thread, sp);
}

/* Ends the span at that depth. Spans that began inside it stay open. */
static void close_beneath(struct tl_pairing_thread *thread, size_t inner, bool finished) {
    size_t count = thread->open.count;
    struct tl_open_span *spans = thread->open.items;
    while (thread->open.count > inner)
        if (!tl_stack_pop(thread)->hidden)
            spans[thread->open.count].id = tl_span_park(thread->encoder, thread->time);
    bool lifts = thread->lifts;
    thread->lifts = false;
    close_spans(thread, inner - 1, finished);
    thread->lifts = lifts;
    for (; inner < count; inner++) {
        struct tl_open_span span = spans[inner];
        if (!span.hidden) tl_span_resume(thread->encoder, span.id, span.site, span.start, thread->time);
        tl_stack_push(thread, span);
    }
}

static void on_zone_close(struct tl_pairing_thread *thread) {
    size_t depth = thread->open.count;
    const struct tl_open_span *spans = thread->open.items;
    while (depth && (!spans[depth - 1].floats || spans[depth - 1].is_method)) depth--;
    if (depth) close_beneath(thread, depth, true);
}

static bool on_method_enter(struct tl_pairing_thread *thread, const struct event *event) {
    if (!on_zone_begin(thread, event, true)) return false;
    TL_LAST(&thread->open).is_method = true;
    return true;
}

/* Methods that are still open inside the one that is left were ended by an error, at an unknown time. */
static void on_method_leave(struct tl_pairing_thread *thread, const struct event *event) {
    size_t depth = thread->open.count;
    const struct tl_open_span *spans = thread->open.items;
    while (depth && (!spans[depth - 1].is_method || spans[depth - 1].site != event->site)) depth--;
    thread->process->source->stray_leaves += !depth;
    for (size_t inner = thread->open.count; depth && inner >= depth; inner--)
        if (spans[inner - 1].is_method) close_beneath(thread, inner, inner == depth);
}

/* Functions that led to the site by tail calls were waiting for its end too. */
void tl_pairing_thread_retire(struct tl_pairing_thread *thread, uint32_t site) {
    bool awaited = false;
    for (size_t depth = thread->open.count; depth; depth--) {
        const struct tl_open_span *span = &thread->open.items[depth - 1];
        bool ends_chain = depth == thread->open.count || span[1].sp != span->sp;
        if (span->site != site && !awaited) continue;
        awaited = (awaited || ends_chain) && depth > 1 && span[-1].sp == span->sp;
        close_beneath(thread, depth, false);
    }
}

/* How many spans outlive a landing at `sp`. A signal handler's own stack may lie far above it. */
static size_t depth_after_landing(const struct tl_pairing_thread *thread, uint64_t sp) {
    size_t keep = thread->open.count;
    size_t elsewhere = thread->elsewhere_count;
    for (; keep; keep--) {
        const struct tl_open_span *span = &thread->open.items[keep - 1];
        int64_t above = tl_sp_above(span->sp, sp);
        if (above >= 0 && (above <= STACK_REACH || !elsewhere)) break;
        elsewhere -= span->elsewhere;
    }
    return keep;
}

static bool on_jump(struct tl_pairing_thread *thread, const struct event *event) {
    size_t keep = depth_after_landing(thread, event->sp);
    if (keep < thread->open.count && !event->may_share) return false;
    thread->process->has_switched = true;
    tl_park(thread, keep, true);
    return true;
}

static bool on_suspend(struct tl_pairing_thread *thread, const struct event *event) {
    if (!event->may_share) return false;
    thread->process->has_switched = true;
    tl_stack_push(thread, (struct tl_open_span){.sp = event->sp, .hidden = true});
    tl_park(thread, 0, false);
    return true;
}

static bool on_resume(struct tl_pairing_thread *thread, const struct event *event) {
    if (!event->may_share) return false;
    tl_park(thread, 0, false);
    if (!tl_unpark(thread, &(struct tl_span_query){.sp = event->sp, .is_context = true})) return true;
    size_t mark = thread->open.count - 1;
    while (thread->open.items[mark].site) mark--;
    close_spans(thread, mark, false);
    return true;
}

/* Grows the table into a new zeroed block, of which only the pages that are used take memory. */
static void extend_sites(struct tl_event_source *source, uint32_t index) {
    uint32_t count = TL_MIN(TL_MAX(index + index / 4, TL_GUEST_SITES) + 1, TL_MAX_SITES);
    uint32_t *sites = tl_alloc(count, sizeof *sites);
    for (uint32_t i = 0; i < source->site_count; i++)
        if (source->sites[i]) sites[i] = source->sites[i];
    tl_free(source->sites);
    source->sites = sites;
    source->site_count = count;
}

uint32_t tl_source_site(struct tl_event_source *source, uint32_t site) {
    uint32_t resolved = tl_source_known_site(source, site);
    if (resolved || !site) return resolved;
    resolved = source->resolve_site(source->context, site);
    if (!resolved) return 0;
    if (tl_source_index(site) >= source->site_count) extend_sites(source, tl_source_index(site));
    source->sites[tl_source_index(site)] = resolved;
    return resolved;
}

static bool handle(struct tl_pairing_thread *thread, uint32_t kind, const struct event *event) {
    switch (kind) {
    case TL_SLOT_BEGIN:
    case TL_SLOT_BEGIN_PART: return on_begin(thread, event, kind == TL_SLOT_BEGIN_PART);
    case TL_SLOT_ENTER:
    case TL_SLOT_OPEN: return on_zone_begin(thread, event, kind == TL_SLOT_OPEN);
    case TL_SLOT_LEAVE: return on_zone_leave(thread, event);
    case TL_SLOT_CLOSE: on_zone_close(thread); return true;
    case TL_SLOT_METHOD_ENTER: return on_method_enter(thread, event);
    case TL_SLOT_METHOD_LEAVE: on_method_leave(thread, event); return true;
    case TL_SLOT_TAIL: return on_tail(thread, event);
    case TL_SLOT_CATCH: close_spans(thread, depth_after_landing(thread, event->sp), true); return true;
    case TL_SLOT_JUMP: return on_jump(thread, event);
    case TL_SLOT_SUSPEND: return on_suspend(thread, event);
    case TL_SLOT_RESUME: return on_resume(thread, event);
    default: return on_leave(thread, event, kind != TL_SLOT_ESCAPE);
    }
}

/* Lets the thread's time run on to `end`, as a pause. */
static void end_hold(struct tl_pairing_thread *thread, uint64_t end) {
    uint64_t start = thread->time;
    if (end > start) tl_span_pause(thread->encoder, TL_PAUSE_READING, start, end);
    tl_pairing_thread_advance(thread, end);
}

static bool steps_too_far_back(const struct tl_pairing_thread *thread, uint64_t time) {
    uint64_t slack = thread->process->source->slack;
    return slack && time + slack < thread->time;
}

bool tl_pairing_is_mistimed(const struct tl_pairing_thread *thread, struct tl_slot slot) {
    struct tl_event_source *source = thread->process->source;
    uint32_t kind = tl_slot_kind(slot), site = tl_slot_site(slot);
    uint64_t time = tl_slot_time(slot, source->origin);
    if (!kind || kind == TL_SLOT_TAIL) return false;
    if (time <= source->latest && (kind > TL_SLOT_LAST_SPAN || !steps_too_far_back(thread, time)))
        return false;
    /* Slots that are records keep small numbers in the site field. */
    return site <= UINT16_MAX || tl_source_site(source, site);
}

static enum tl_pairing_stop pair_one(struct tl_pairing_thread *thread, struct tl_slot slot, uint64_t horizon,
                                     uint64_t *time) {
    struct tl_event_source *source = thread->process->source;
    uint32_t kind = tl_slot_kind(slot);
    *time = kind == TL_SLOT_TAIL ? thread->time : tl_slot_time(slot, source->origin);
    /* A coroutine may have run on another thread just before. */
    if (tl_is_coroutine_event(kind) && *time >= horizon && *time <= source->latest) return TL_PAIRING_WAITS;
    if (kind > TL_SLOT_LAST_SPAN) return TL_PAIRING_OTHER;
    if (!kind || *time > source->latest || steps_too_far_back(thread, *time)) return TL_PAIRING_INVALID;
    if (source->retired.count && tl_map_get(&source->retired, tl_slot_site(slot))) {
        uint64_t sp = tl_slot_sp(slot) << TL_SP_SHIFT;
        tl_pairing_thread_advance(thread, *time);
        if (thread->open.count && TL_LAST(&thread->open).sp == sp)
            close_spans(thread, depth_outside(thread, sp), false);
        return TL_PAIRING_DONE;
    }
    struct event event = {tl_slot_sp(slot) << TL_SP_SHIFT, tl_source_site(source, tl_slot_site(slot)),
                          *time < horizon, kind == TL_SLOT_BEGIN || kind == TL_SLOT_BEGIN_PART};
    bool names_site = kind <= TL_SLOT_BEGIN_PART || (kind >= TL_SLOT_ENTER && kind != TL_SLOT_CLOSE);
    if (!event.site && names_site) return TL_PAIRING_INVALID;
    if (thread->open.count + 1 >= TL_MAX_DEPTH) return TL_PAIRING_OTHER;
    if (*time < thread->time) source->worst_step_back = TL_MAX(source->worst_step_back, thread->time - *time);
    bool is_held = thread->held_sp && thread->held_sp == event.sp;
    tl_pairing_thread_advance(thread, is_held ? TL_MIN(thread->held_since, *time) : *time);
    if (is_held && event.is_call) end_hold(thread, *time);
    thread->lifts = kind != TL_SLOT_SUSPEND && kind != TL_SLOT_RESUME;
    bool handled = handle(thread, kind, &event);
    stop_lifting(thread, event.sp);
    if (!handled) return TL_PAIRING_WAITS;
    if (is_held) end_hold(thread, *time);
    thread->held_sp = 0;
    tl_arguments_drop(thread, event.sp);
    return TL_PAIRING_DONE;
}

struct tl_pairing_result tl_pair(struct tl_pairing_thread *thread, const struct tl_slot *slots, size_t count,
                                 uint64_t horizon) {
    struct tl_pairing_result result = {0};
    for (;; result.taken++) {
        result.taken += tl_pair_plain(thread, slots + result.taken, count - result.taken);
        if (result.taken == count) return result;
        result.stop = pair_one(thread, slots[result.taken], horizon, &result.time);
        if (result.stop != TL_PAIRING_DONE) return result;
    }
}
