/* Copies the selected events, and the events outside the selection that are needed to read them. */
#include "core/base/intern.h"
#include "core/capture/event_walk.h"
#include "core/format/tick/event_schema.h"
#include "core/format/tick/heap_marks.h"
#include "output/export/cut/job.h"
#include "reader/analysis/events/readings.h"
#include "reader/analysis/memory/heap_gaps.h"
#include "reader/analysis/memory/pauses.h"
#include "reader/analysis/spans/frame_series.h"
#include "reader/import/syscap/source_facts.h"

struct copying {
    struct tl_cut *cut;

    struct tl_intern open_frames; /* series that have a mark in the range, and none yet after it */
};

/* The part of the capture in which events of a kind may matter. */
static struct tl_selection reach_of(const struct tl_cut *cut, enum tl_event_kind kind) {
    struct tl_selection reach = *cut->selection;
    switch (tl_event_schemas[kind].reach) {
    case TL_REACH_START: break;
    case TL_REACH_DURATION: reach.overlapping = true; break;
    case TL_REACH_ONWARD: reach = (struct tl_selection){.until = reach.until}; break;
    case TL_REACH_ALWAYS: reach = TL_SELECT_ALL; break;
    }
    /* These three kinds are read beyond the selection, and filtered below. */
    if (kind == TL_EVENT_FRAME_MARK) reach.until = UINT64_MAX;
    if (kind == TL_EVENT_ALLOCATION || kind == TL_EVENT_WAKE) reach.threads = NULL;
    return reach;
}

/* The first mark after the range ends a frame that began in it. */
static bool keeps_frame_mark(struct copying *copying, const struct tl_event *mark) {
    bool is_inside = mark->time < copying->cut->selection->until;
    if (mark->duration) return is_inside;
    struct tl_key series = tl_frame_series_key(copying->cut->capture, mark);
    bool was_open = tl_intern_get(&copying->open_frames, series);
    tl_intern_set(&copying->open_frames, series, is_inside);
    return is_inside || was_open;
}

/* Any thread may free a selected block, and a selected thread may free a block that is left out. */
static bool keeps_allocation(const struct tl_selection *selection, struct tl_event *event) {
    enum tl_allocation_action *action = &event->allocation.action;
    if (*action == TL_FREED && (selection->since || selection->threads)) *action = TL_FREED_IF_LIVE;
    return *action == TL_FREED_IF_LIVE || *action == TL_UNMAPPED ||
           tl_selects_thread(selection, event->thread);
}

static bool keeps_source_frame(const struct tl_selection *selection, const struct tl_event *event) {
    struct tl_syscap_frame frame;
    return (tl_selects_time(selection, event->time) && tl_selects_thread(selection, event->thread)) ||
           (tl_source_frame(event, &frame) && frame.type == TL_SYSCAP_JIT_MAP);
}

/* A thread that is left out keeps its record, which says that its switches were never followed. */
static uint32_t name_thread(struct tl_cut *cut, uint32_t old) {
    uint32_t id = tl_cut_thread(cut, old);
    if (!id) id = (uint32_t)tl_map_get(&cut->named_threads, old);
    struct tl_thread_record thread = *tl_capture_thread(cut->capture, old);
    if (id || !thread.id) return id;
    thread.id = (uint32_t)(cut->threads.count + cut->named_threads.count + 1);
    thread.followed_from = thread.followed_until = 0;
    tl_map_set(&cut->named_threads, old, thread.id);
    tl_write_thread(cut->writer, &thread);
    return thread.id;
}

/* What is left of the last `ticks` of the original, once it has been clipped. */
static uint64_t last_part(uint64_t ticks, const struct tl_event *original, const struct tl_event *clipped) {
    uint64_t lost = tl_event_end(original) - tl_event_end(clipped);
    return TL_MIN(ticks - TL_MIN(ticks, lost), clipped->duration);
}

/* The wait comes out as if the recording had begun and ended with the range. */
static void fit_wait(struct tl_cut *cut, const struct tl_event *original, struct tl_event *event) {
    struct tl_wait_event *wait = &event->wait;
    if (event->time > original->time) wait->flags |= TL_WAIT_BEGAN_EARLIER;
    if (tl_event_end(original) - tl_event_end(event) > wait->late && wait->outcome != TL_WAIT_ONGOING)
        wait->outcome = TL_WAIT_UNFINISHED;
    wait->late = last_part(wait->late, original, event);
    wait->waker = name_thread(cut, wait->waker);
}

static void fit_wake(struct tl_cut *cut, const struct tl_event *original, struct tl_event *event) {
    event->duration = TL_MIN(event->duration, cut->selection->until - original->time);
    event->wake.held = TL_MIN(event->wake.held, original->time - cut->selection->since);
    event->wake.woken = name_thread(cut, event->wake.woken);
    event->thread = name_thread(cut, original->thread);
}

static bool keeps_wake(const struct tl_selection *selection, const struct tl_event *event) {
    return tl_selects_thread(selection, event->thread) || tl_selects_thread(selection, event->wake.woken);
}

static void copy(void *context, const struct tl_event *original) {
    struct copying *copying = context;
    struct tl_event event = *original;
    struct tl_cut *cut = copying->cut;
    if (event.kind == TL_EVENT_FRAME_MARK && !keeps_frame_mark(copying, &event)) return;
    if (event.kind == TL_EVENT_ALLOCATION && !keeps_allocation(cut->selection, &event)) return;
    if (event.kind == TL_EVENT_SOURCE_FRAME && !keeps_source_frame(cut->selection, &event)) return;
    if (event.kind == TL_EVENT_WAKE && !keeps_wake(cut->selection, &event)) return;
    if (tl_event_schemas[event.kind].reach == TL_REACH_DURATION)
        tl_clip_interval(cut->selection, &event.time, &event.duration);
    event.thread = tl_cut_thread(cut, event.thread);
    if (event.kind == TL_EVENT_WAIT) fit_wait(cut, original, &event);
    if (event.kind == TL_EVENT_WAKE) fit_wake(cut, original, &event);
    if (event.kind == TL_EVENT_CONTENTION)
        event.contention.slack = last_part(event.contention.slack, original, &event);

    if (event.kind != TL_EVENT_FRAME_MARK && event.time >= cut->selection->until) event.time = 0;
    event.time = tl_cut_time(cut, event.time);
    cut->length = TL_MAX(cut->length, event.time + event.duration);
    tl_write_event(cut->writer, &event);
}

/* Copies only the counters that a report would list. Any other would show an initial value that may be long
 * out of date. */
static void copy_counters(struct tl_cut *cut) {
    struct tl_counter_stats stats = tl_counter_stats_of(cut->capture, cut->selection);
    TL_EACH (summary, &stats.counters) tl_write_counter(cut->writer, summary->counter);
    TL_RELEASE(&stats.counters);
}

/* The cut of a flight recording loses the list of what was kept, so the heap's gaps are written as marks. */
static void mark_heap_gaps(struct tl_cut *cut) {
    if (!tl_capture_metadata(cut->capture, TL_HEAP_KEY) || tl_selects_all(cut->selection)) return;
    struct tl_heap_gaps gaps = tl_heap_gaps_of(cut->capture, 0);
    TL_EACH (time, &gaps.not_kept)
        if (*time < cut->selection->until)
            tl_write_event(cut->writer,
                           &(struct tl_event){TL_EVENT_ALLOCATION, .time = tl_cut_time(cut, *time),
                                              .allocation = {TL_FREED_IF_LIVE, .size = TL_HEAP_NOT_KEPT}});
    tl_heap_gaps_release(&gaps);
}

void tl_cut_events(struct tl_cut *cut) {
    struct copying copying = {.cut = cut};
    copy_counters(cut);
    mark_heap_gaps(cut);
    for (enum tl_event_kind kind = 0; kind < TL_EVENT_KINDS; kind++) {
        if (tl_event_schemas[kind].scope == TL_SCOPE_PROCESS) {
            tl_walk_process_events(cut->capture, cut->selection, TL_EVENT_BIT(kind), copy, &copying);
            continue;
        }
        struct tl_selection reach = reach_of(cut, kind);
        struct tl_event_walk *walk = tl_event_walk_new(cut->capture, &reach, TL_EVENT_BIT(kind));
        for (const struct tl_event *event;
             !tl_writer_error(cut->writer) && (event = tl_event_walk_next(walk));)
            copy(&copying, event);
        tl_event_walk_free(walk);
    }

    tl_intern_release(&copying.open_frames);
}
