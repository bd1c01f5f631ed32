#include "core/pairing/coroutines.h"

#include "core/pairing/stack.h"
#include "core/ring/coroutine_events.h"

enum { LARGEST_FRAME = 1 << 24 };

/* Suspended spans are parked under this key, which no stack pointer equals. */
static uint64_t key_of(uint64_t frame) {
    return frame << 1 | 1;
}

/* The stack pointer of the zones in a function whose events have `sp`. */
static uint64_t zone_sp(uint64_t sp) {
    return sp - (4ULL << TL_SP_SHIFT);
}

/* The depth of the innermost span that does not float, if it is at `sp`; else 0. */
static size_t top_at(const struct tl_pairing_thread *thread, uint64_t sp) {
    size_t depth = thread->open.count;
    while (depth && thread->open.items[depth - 1].floats) depth--;
    return depth && thread->open.items[depth - 1].sp == sp ? depth : 0;
}

static void suspend_zones(struct tl_pairing_thread *thread, uint64_t sp, uint64_t frame) {
    size_t keep = thread->open.count;
    for (size_t depth = top_at(thread, sp); depth && thread->open.items[depth - 1].sp == sp; depth--)
        if (thread->open.items[depth - 1].is_in_frame) keep = depth - 1;
    if (keep < thread->open.count) tl_suspend(thread, keep, key_of(frame));
}

static void yield(struct tl_pairing_thread *thread, uint64_t sp) {
    struct tl_map *running = &thread->process->coroutines.running;
    uint64_t frame = tl_map_get(running, sp);
    if (frame) suspend_zones(thread, sp, frame);
    tl_map_set(running, sp, 0);
}

static void resume_zones(struct tl_pairing_thread *thread, uint64_t sp, uint64_t frame) {
    if (!tl_map_get(&thread->process->parked, key_of(frame))) return;
    tl_make_way(thread, sp, true);
    tl_resume(thread, key_of(frame), sp);
}

/* The frame that is known to run at `sp`, if the variable can lie in it; else 0. */
static uint64_t running_frame(const struct tl_pairing_thread *thread, uint64_t sp, uint64_t variable) {
    uint64_t frame = tl_map_get(&thread->process->coroutines.running, sp);
    return frame && variable - frame < LARGEST_FRAME ? frame : 0;
}

/* Where the coroutine's function is not watched, it may suspend at any moment, so its zone is parked at once.
 */
static void enter_zone(struct tl_pairing_thread *thread, uint32_t site, uint64_t sp, uint64_t variable) {
    struct tl_coroutines *coroutines = &thread->process->coroutines;
    uint64_t running = running_frame(thread, sp, variable);
    uint64_t frame = running ? running : variable - tl_map_get(&coroutines->offsets, site);
    tl_map_set(&coroutines->frames, variable, frame);
    if (!running) resume_zones(thread, sp, frame);
    tl_make_way(thread, sp, true);
    tl_span_begin(thread->encoder, site, thread->time);
    tl_stack_push(thread, (struct tl_open_span){sp, thread->time, site, .is_in_frame = true});
    if (running) return;
    thread->process->source->unwatched_zones++;
    suspend_zones(thread, sp, frame);
}

static void leave_zone(struct tl_pairing_thread *thread, uint32_t site, uint64_t sp, uint64_t variable,
                       uint64_t time) {
    struct tl_coroutines *coroutines = &thread->process->coroutines;
    uint64_t frame = tl_map_get(&coroutines->frames, variable), running = running_frame(thread, sp, variable);
    if (!frame) return;
    tl_map_set(&coroutines->frames, variable, 0);
    if (running) tl_map_set(&coroutines->offsets, site, variable - running);
    /* A zone that was parked because its frame was unknown has run at least since the thread's last event. */
    if (!running) tl_pairing_thread_advance(thread, time);
    resume_zones(thread, sp, frame);
    tl_pairing_thread_advance(thread, time);
    tl_leave_zone(thread, site, sp);
    if (frame != running && frame != variable) suspend_zones(thread, sp, frame);
}

/* The hook's begin event follows. For a future that has already started, that begins no new span. */
static void begin_poll(struct tl_pairing_thread *thread, uint32_t state, uint64_t sp, uint64_t future) {
    if (state == TL_FUTURE_UNRESUMED) {
        tl_settle_at(thread, key_of(future)); /* an earlier future at this address was dropped half way */
        return;
    }
    if (thread->open.count && TL_LAST(&thread->open).sp == sp && TL_LAST(&thread->open).in_tail)
        TL_LAST(&thread->open).in_tail = false;
    else
        tl_make_way(thread, sp, false);
    /* A future that started before the recording is left out, like any call that was under way. */
    if (!tl_resume(thread, key_of(future), sp))
        tl_stack_push(thread, (struct tl_open_span){.sp = sp, .hidden = true});
    TL_LAST(&thread->open).awaits_begin = true;
}

/* The hook's end follows. */
static void end_poll(struct tl_pairing_thread *thread, uint32_t state, uint64_t sp, uint64_t future) {
    size_t depth = top_at(thread, sp);
    if (!depth || (future && state <= TL_FUTURE_PANICKED)) return;
    /* A function that led here by a tail call ends with this poll. */
    if (depth > 1 && thread->open.items[depth - 2].sp == sp) thread->open.items[depth - 2].in_tail = true;
    tl_suspend(thread, depth - 1, key_of(future));
    if (!future) tl_settle_at(thread, key_of(future));
}

bool tl_coroutines_take(struct tl_pairing_thread *thread, struct tl_slot slot, const uint64_t words[2]) {
    struct tl_event_source *source = thread->process->source;
    uint32_t kind = tl_slot_kind(slot), number = tl_slot_site(slot);
    uint64_t sp = (kind == TL_SLOT_YIELD ? tl_slot_sp(slot) : words[0]) << TL_SP_SHIFT;
    uint64_t time = tl_slot_time(slot, source->origin);
    bool is_zone = kind == TL_SLOT_FRAME_ZONE_ENTER || kind == TL_SLOT_FRAME_ZONE_LEAVE;
    uint32_t site = is_zone ? tl_source_site(source, number) : 0;
    if ((is_zone && !site) || thread->open.count + 1 >= TL_MAX_DEPTH) return false;
    if (kind != TL_SLOT_FRAME_ZONE_LEAVE) tl_pairing_thread_advance(thread, time);
    switch (kind) {
    case TL_SLOT_YIELD: yield(thread, zone_sp(sp)); break;
    case TL_SLOT_CONTINUE:
        yield(thread, zone_sp(sp));
        tl_map_set(&thread->process->coroutines.running, zone_sp(sp), words[1]);
        resume_zones(thread, zone_sp(sp), words[1]);
        break;
    case TL_SLOT_FRAME_ZONE_ENTER: enter_zone(thread, site, sp, words[1]); break;
    case TL_SLOT_FRAME_ZONE_LEAVE: leave_zone(thread, site, sp, words[1], time); break;
    case TL_SLOT_POLL: begin_poll(thread, number, sp, words[1]); break;
    default: end_poll(thread, number, sp, words[1]); break;
    }
    return true;
}
