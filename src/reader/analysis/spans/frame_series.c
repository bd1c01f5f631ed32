#include "reader/analysis/spans/frame_series.h"

#include "core/base/intern.h"
#include "core/capture/event_walk.h"
#include "core/capture/span_walk.h"
#include "core/totals/run_totals.h"
#include "reader/analysis/spans/span_stats.h"

#include <stdlib.h>
#include <string.h>

struct series {
    bool marked;
    uint32_t number;  /* 1 more than a frame's `series`; 0 before its first frame */
    uint64_t latest;  /* the time of its last mark */
    size_t next_loss; /* the first loss after `latest` */
};

struct walking {
    const struct tl_capture *capture;
    TL_ARRAY(struct series) series;
    struct tl_intern places;                /* from a name and a thread to 1 more than the index */
    TL_ARRAY(struct tl_loss_record) losses; /* by time */
    uint32_t numbered;
};

static int by_time(const void *left, const void *right) {
    const struct tl_loss_record *a = left;
    const struct tl_loss_record *b = right;
    return TL_COMPARE(a->time, b->time);
}

struct tl_key tl_frame_series_key(const struct tl_capture *capture, const struct tl_event *mark) {
    const char *name = tl_capture_site(capture, mark->note.site)->name;
    return (struct tl_key){{mark->thread, mark->thread ? 0 : mark->process}, {tl_key_text(name)}};
}

static struct series *series_of(struct walking *walking, const struct tl_event *mark) {
    struct tl_key key = tl_frame_series_key(walking->capture, mark);
    if (!tl_intern_get(&walking->places, key)) {
        TL_PUSH(&walking->series, (struct series){0});
        tl_intern_set(&walking->places, key, walking->series.count);
    }
    return &walking->series.items[tl_intern_get(&walking->places, key) - 1];
}

/* Moves the series on to `mark`, and tells whether that ends a frame. */
static bool advance(const struct walking *walking, struct series *series, const struct tl_event *mark) {
    bool whole = series->marked && mark->time >= series->latest;
    for (; series->next_loss < walking->losses.count; series->next_loss++) {
        const struct tl_loss_record *loss = &walking->losses.items[series->next_loss];
        if (loss->time > mark->time) break;
        whole &= loss->thread != mark->thread;
    }
    series->marked = true;
    series->latest = mark->time;
    return whole;
}

/* Calls that `record --frame` has made frames. A span's tag says whether it is one, or within one. */
struct calls {
    struct walking *walking;
    struct tl_map sites;
    void (*visit)(void *context, const struct tl_frame *frame);
    void *context;
};

enum { IS_FRAME = 1, IN_FRAME };

static void enter_call(void *context, struct tl_walked_span *span) {
    const struct calls *calls = context;
    const struct tl_walked_span *parent = tl_span_parent(span);
    span->tag = parent && parent->tag ? IN_FRAME : tl_map_get(&calls->sites, span->site);
}

static void leave_call(void *context, const struct tl_walked_span *span) {
    const struct calls *calls = context;
    if (span->tag != IS_FRAME || (span->ending != TL_SPAN_FINISHED && span->ending != TL_SPAN_CLIPPED))
        return;
    struct series *series =
        series_of(calls->walking, &(struct tl_event){.thread = span->thread, .note.site = span->site});
    if (!series->number) series->number = ++calls->walking->numbered;
    calls->visit(calls->context, &(struct tl_frame){series->number - 1, span->site, span->thread, span->start,
                                                    span->end - span->start});
}

static void walk_calls(struct calls *calls, const struct tl_selection *selection) {
    const struct tl_capture *capture = calls->walking->capture;
    TL_EACH (entry, &tl_capture_catalog(capture)->metadata)
        TL_EACH (site, &tl_capture_catalog(capture)->sites)
            if (strcmp(entry->key, "frame") == 0 && tl_is_frame_name(entry->value, site->name))
                tl_map_set(&calls->sites, site->id, IS_FRAME);
    if (calls->sites.count)
        tl_capture_walk_spans(capture, selection,
                              &(struct tl_span_visitor){calls, .enter = enter_call, .leave = leave_call});
    tl_map_release(&calls->sites);
}

void tl_walk_frames(const struct tl_capture *capture, const struct tl_selection *selection,
                    void (*visit)(void *context, const struct tl_frame *frame), void *context) {
    struct walking walking = {.capture = capture};
    TL_EACH (loss, &tl_capture_catalog(capture)->losses) TL_PUSH(&walking.losses, *loss);
    TL_SORT(&walking.losses, by_time);

    /* The marks that bound a selected frame may lie outside the range. */
    struct tl_selection marks = *selection;
    marks.until = UINT64_MAX;
    if (selection->overlapping) marks.since = 0;
    struct tl_event_walk *walk = tl_event_walk_new(capture, &marks, TL_EVENT_BIT(TL_EVENT_FRAME_MARK));
    for (const struct tl_event *mark; (mark = tl_event_walk_next(walk));) {
        struct series *series = series_of(&walking, mark);
        uint64_t start = mark->duration ? mark->time : series->latest;
        uint64_t duration = mark->duration ? mark->duration : mark->time - start;
        if (!mark->duration && !advance(&walking, series, mark)) continue;
        if (!tl_selects_interval(selection, start, duration)) continue;
        if (!series->number) series->number = ++walking.numbered;
        visit(context,
              &(struct tl_frame){series->number - 1, mark->note.site, mark->thread, start, duration});
    }
    tl_event_walk_free(walk);
    walk_calls(&(struct calls){&walking, .visit = visit, .context = context}, selection);
    tl_intern_release(&walking.places);
    TL_RELEASE(&walking.series);
    TL_RELEASE(&walking.losses);
}

static void count_frame(void *stats, const struct tl_frame *frame) {
    tl_frame_stats_add(stats, frame);
}

static int by_falling_total(const void *left, const void *right) {
    const struct tl_frame_series *a = left;
    const struct tl_frame_series *b = right;
    return a->total != b->total ? TL_COMPARE(b->total, a->total)
                                : TL_COMPARE(a->slowest->series, b->slowest->series);
}

struct tl_frame_stats tl_frame_stats_of(const struct tl_capture *capture,
                                        const struct tl_selection *selection) {
    struct tl_frame_stats stats = {0};
    struct tl_run_totals totals;
    if (tl_selects_all(selection) && tl_run_totals_read(capture, &totals)) {
        stats = totals.frames;
        totals.frames = (struct tl_frame_stats){0};
        tl_run_totals_release(&totals);
    } else {
        tl_walk_frames(capture, selection, count_frame, &stats);
    }
    TL_EACH (series, &stats.series) {
        series->p50 = tl_percentile(&series->durations, 50, series->slowest->duration);
        series->p99 = tl_percentile(&series->durations, 99, series->slowest->duration);
    }
    TL_SORT(&stats.series, by_falling_total);
    return stats;
}
