#include "reader/analysis/why/stretches.h"

#include "core/base/search.h"
#include "core/capture/span_walk.h"
#include "reader/analysis/memory/pauses.h"

#include <stdlib.h>

enum layer { CALL, ON_STACK, PROFILER, COLLECTOR, UNSEEN, UNWRITTEN, LAYERS };

struct edge {
    uint64_t time;
    enum layer layer;
    int step;
    uint32_t collector;
};

struct cutting {
    const struct tl_finished_call *calls;
    size_t count;
    struct tl_evidence *evidence;
    TL_ARRAY(struct edge) edges;
    const struct tl_finished_call *current; /* the nested call that is on the stack now */
    uint32_t current_depth;
    uint64_t longest_blind;
    uint64_t enclosing_time[TL_ENCLOSING_DEPTH];
};

struct tl_selection tl_selection_of_calls(const struct tl_finished_call *calls, size_t count) {
    return (struct tl_selection){.since = calls->start,
                                 .until = tl_call_end(&calls[count - 1]) + 1,
                                 .overlapping = true,
                                 .threads = &calls->thread,
                                 .thread_count = 1};
}

static void cover(struct cutting *cutting, enum layer layer, uint64_t start, uint64_t end) {
    if (start >= end) return;
    TL_PUSH(&cutting->edges, (struct edge){start, layer, 1, 0});
    TL_PUSH(&cutting->edges, (struct edge){end, layer, -1, 0});
}

static size_t first_ending_after(const struct cutting *cutting, uint64_t time) {
    return TL_FIRST_WHERE(i, cutting->count, tl_call_end(&cutting->calls[i]) > time);
}

static void enter(void *context, struct tl_walked_span *span) {
    struct cutting *cutting = context;
    struct tl_evidence *evidence = cutting->evidence;
    if (cutting->calls->is_nested && !cutting->current) {
        size_t index = first_ending_after(cutting, span->start);
        const struct tl_finished_call *call = &cutting->calls[TL_MIN(index, cutting->count - 1)];
        if (call->start != span->start || call->site != span->site) return;
        cutting->current = call;
        cutting->current_depth = span->depth;
        return;
    }
    struct tl_child *child = tl_evidence_child(evidence, span->site);
    span->tag = (uint64_t)(child - evidence->children.items) + 1;
    child->open++;
}

static uint64_t time_within_calls(const struct cutting *cutting, const struct tl_walked_span *span,
                                  bool may_enclose) {
    uint64_t time = 0;
    for (size_t i = first_ending_after(cutting, span->entered); i < cutting->count; i++) {
        uint64_t start = cutting->calls[i].start;
        uint64_t end = tl_call_end(&cutting->calls[i]);
        if (start >= span->end) break;
        if (may_enclose || span->start > start || span->end < end)
            time += TL_MIN(end, span->end) - TL_MAX(start, span->entered);
    }
    return time;
}

static void note_enclosing(struct cutting *cutting, const struct tl_walked_span *span) {
    struct tl_finished_call *best = &cutting->evidence->enclosing[span->depth];
    uint64_t *best_time = &cutting->enclosing_time[span->depth];
    uint64_t time = time_within_calls(cutting, span, true);
    if (span->id == best->id && span->site == best->site) time += *best_time;
    if (time <= *best_time) return;
    *best_time = time;
    *best = (struct tl_finished_call){
        span->site, span->thread, true, span->start, span->end - TL_MIN(span->start, span->end), span->id};
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct cutting *cutting = context;
    if (span->depth < TL_ENCLOSING_DEPTH) note_enclosing(cutting, span);
    if (cutting->current && span->depth == cutting->current_depth) {
        cover(cutting, ON_STACK, span->entered, span->end);
        cutting->current = NULL;
    }
    if (!span->tag) return;
    struct tl_child *child = &cutting->evidence->children.items[span->tag - 1];
    /* A span around a whole frame or mark is no child of it, but one around a mere interval is. */
    uint64_t time = cutting->current ? span->end - span->entered
                                     : time_within_calls(cutting, span, !cutting->calls->site);
    if (!--child->open) child->total += time;
    if (!time && !cutting->current) return;
    child->calls++;
    cutting->evidence->child_calls++;
    if (time < child->longest) return;
    child->longest = time;
    child->depth = span->depth;
}

static void hold_up(void *context, uint32_t thread, enum tl_pause_reason reason, uint64_t start,
                    uint64_t end) {
    (void)thread;
    struct cutting *cutting = context;
    cutting->evidence->had_full_ring |= reason == TL_PAUSE_RING_FULL;
    cutting->evidence->was_being_hooked |= reason == TL_PAUSE_HOOKING;
    cover(cutting, PROFILER, start, end);
}

static void cover_collections(struct cutting *cutting, const struct tl_capture *capture,
                              const struct tl_selection *selection) {
    struct tl_evidence *evidence = cutting->evidence;
    struct tl_pauses pauses = tl_pauses_of(capture, selection);
    uint32_t process = tl_capture_thread(capture, cutting->calls->thread)->process;
    for (const struct tl_finished_call *call = cutting->calls; call < cutting->calls + cutting->count;
         call++) {
        struct tl_pause_run run = tl_pauses_between(&pauses, process, call->start, tl_call_end(call));
        evidence->stays[TL_PART_GC] += run.count;
        for (size_t i = 0; i < run.count; i++) {
            const struct tl_pause *pause = &run.items[i];
            if (pause->held_from == pause->held_until) continue;
            TL_PUSH(&cutting->edges, (struct edge){pause->held_from, COLLECTOR, 1, pause->thread});
            TL_PUSH(&cutting->edges, (struct edge){pause->held_until, COLLECTOR, -1, 0});
            evidence->gc_generation = TL_MAX(evidence->gc_generation, pause->generation);
        }
    }
    TL_RELEASE(&pauses.all);
}

static void cover_blind(struct cutting *cutting, enum tl_blindness why, uint64_t start, uint64_t end) {
    start = TL_MAX(start, cutting->calls->start);
    end = TL_MIN(end, tl_call_end(&cutting->calls[cutting->count - 1]));
    cover(cutting, UNSEEN, start, end);
    if (why == TL_BLIND_LATE) cover(cutting, UNWRITTEN, start, end);
    if (start >= end || end - start <= cutting->longest_blind) return;
    cutting->longest_blind = end - start;
    cutting->evidence->blindness = why;
}

/* Marks the times in which the absence of a context switch does not prove that the thread ran. */
static void cover_unseen(struct cutting *cutting, const struct tl_capture *capture,
                         const struct tl_selection *selection) {
    const struct tl_progress_record *switches = tl_capture_progress(capture, TL_SOURCE_SWITCHES);
    if (!switches && !tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_SWITCH)))
        cover_blind(cutting, TL_BLIND_NO_SWITCHES, 0, UINT64_MAX);
    /* A wait is written once it has ended, so all of a call is in doubt until the sources have passed its
     * end. */
    uint64_t complete = TL_MIN(tl_capture_complete_until(capture, TL_SOURCE_SWITCHES),
                               tl_capture_complete_until(capture, TL_SOURCE_CALLS));
    /* Estimated switches can be far out until the waits correct them. */
    if (tl_capture_switch_resolution_ns(capture))
        complete = TL_MIN(complete, tl_capture_complete_until(capture, TL_SOURCE_WAITS));
    size_t first_late = first_ending_after(cutting, complete);
    if (first_late < cutting->count)
        cover_blind(cutting, TL_BLIND_LATE, cutting->calls[first_late].start, UINT64_MAX);
    const struct tl_thread_record *thread = tl_capture_thread(capture, *selection->threads);
    if (switches) cover_blind(cutting, TL_BLIND_UNFOLLOWED, 0, thread->followed_from - 1);
    if (thread->followed_until) cover_blind(cutting, TL_BLIND_UNFOLLOWED, thread->followed_until, UINT64_MAX);
    tl_gaps gaps = tl_capture_switch_gaps(capture);
    TL_EACH (gap, &gaps) cover_blind(cutting, TL_BLIND_LOST, gap->since, gap->until);
    TL_RELEASE(&gaps);
}

static int by_time(const void *left, const void *right) {
    return TL_COMPARE(((const struct edge *)left)->time, ((const struct edge *)right)->time);
}

static struct tl_stretch stretch_under(const int *layers, uint32_t thread, uint32_t collector) {
    struct tl_stretch stretch = {
        .part = TL_PART_RUNNING, .is_unseen = layers[UNSEEN] > 0, .is_unwritten = layers[UNWRITTEN] > 0};
    stretch.is_paused = layers[COLLECTOR] && (!collector || collector != thread);
    stretch.collector = stretch.is_paused ? collector : 0;
    if (layers[COLLECTOR] && (!stretch.collector || (stretch.is_unseen && layers[ON_STACK])))
        stretch.part = TL_PART_GC;
    else if (!layers[ON_STACK])
        stretch.part = TL_PART_UNKNOWN;
    else if (layers[PROFILER])
        stretch.part = TL_PART_PROFILER;
    return stretch;
}

tl_stretches tl_stretches_of(const struct tl_capture *capture, const struct tl_finished_call *calls,
                             size_t count, struct tl_evidence *evidence) {
    struct cutting cutting = {.calls = calls, .count = count, .evidence = evidence};
    struct tl_selection selection = tl_selection_of_calls(calls, count);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += tl_call_end(&calls[i]) - calls[i].start;
        cover(&cutting, CALL, calls[i].start, tl_call_end(&calls[i]));
        if (!calls->is_nested && calls->thread)
            cover(&cutting, ON_STACK, calls[i].start, tl_call_end(&calls[i]));
    }
    struct tl_span_visitor visitor = {.context = &cutting, .enter = enter, .leave = leave, .pause = hold_up};
    tl_capture_walk_spans(capture, &selection, &visitor);
    for (size_t depth = 0; depth < TL_ENCLOSING_DEPTH; depth++)
        if (cutting.enclosing_time[depth] <= total / 2)
            evidence->enclosing[depth] = (struct tl_finished_call){0};
    cover_collections(&cutting, capture, &selection);
    cover_unseen(&cutting, capture, &selection);

    tl_stretches stretches = {0};
    int layers[LAYERS] = {0};
    uint64_t now = 0;
    uint32_t collector = 0;
    TL_SORT(&cutting.edges, by_time);
    TL_EACH (edge, &cutting.edges) {
        if (layers[CALL] && edge->time > now) {
            struct tl_stretch stretch = stretch_under(layers, calls->thread, collector);
            stretch.start = now;
            stretch.end = edge->time;
            stretch.call = first_ending_after(&cutting, now);
            TL_PUSH(&stretches, stretch);
        }
        if (edge->layer == COLLECTOR && edge->step > 0) collector = edge->collector;
        layers[edge->layer] += edge->step;
        now = edge->time;
    }
    TL_RELEASE(&cutting.edges);
    return stretches;
}
