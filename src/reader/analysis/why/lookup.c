#include "reader/analysis/why/lookup.h"

#include "core/capture/span_walk.h"
#include "reader/analysis/spans/span_stats.h"

/* A growing capture keeps refining its tick rate, which moves a call's nanoseconds a little. */
enum { MOST_CANDIDATES = 256, DRIFT_NS = 20000, DRIFT_DIVISOR = 20000 };

struct lookup {
    const struct tl_capture *capture;
    const struct tl_subject *subject;
    struct tl_finished_call wanted, found;
    bool is_open;
};

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

static uint64_t misfit(const struct lookup *lookup, const struct tl_finished_call *call) {
    return distance(call->start, lookup->wanted.start) / 2 +
           distance(call->duration, lookup->wanted.duration) / 2;
}

static struct tl_selection around(const struct lookup *lookup, uint64_t before, uint64_t after) {
    uint64_t start = lookup->wanted.start;
    return (struct tl_selection){start - TL_MIN(start, before), start + TL_MIN(after, UINT64_MAX - start),
                                 .threads = &lookup->wanted.thread, .thread_count = 1};
}

/* Takes the best fit among the calls whose duration is within `leeway` of the wanted one. */
static bool find_finished(struct lookup *lookup, struct tl_selection range, uint64_t leeway) {
    uint64_t duration = lookup->wanted.duration;
    tl_calls calls = tl_calls_in_buckets(
        lookup->capture, &range, lookup->subject, tl_bucket_of(duration - TL_MIN(duration, leeway)),
        tl_bucket_of(duration + TL_MIN(leeway, UINT64_MAX - duration)), MOST_CANDIDATES);
    bool any = false;
    TL_EACH (call, &calls) {
        if (distance(call->duration, duration) > leeway) continue;
        if (!any || misfit(lookup, call) < misfit(lookup, &lookup->found)) lookup->found = *call;
        any = true;
    }
    TL_RELEASE(&calls);
    return any;
}

static void note_open(void *context, struct tl_walked_span *span) {
    struct lookup *lookup = context;
    if (!tl_map_get(&lookup->subject->sites, span->site)) return;
    uint64_t start = lookup->wanted.start;
    if (lookup->is_open && distance(span->start, start) > distance(lookup->found.start, start)) return;
    lookup->found = (struct tl_finished_call){span->site, span->thread, true, span->start, 0, span->id};
    lookup->is_open = true;
}

static bool find_open(struct lookup *lookup, struct tl_selection range) {
    range.overlapping = true;
    tl_capture_walk_spans(lookup->capture, &range, &(struct tl_span_visitor){lookup, .enter = note_open});
    return lookup->is_open;
}

static uint64_t time_seen(const struct tl_capture *capture, const struct tl_finished_call *call) {
    struct tl_selection own = {call->start, call->start + 1, .threads = &call->thread, .thread_count = 1};
    struct tl_span_stats stats = tl_span_stats_of(capture, &own);
    uint64_t ns = 0;
    TL_EACH (site, &stats.sites)
        if (site->site == call->site) ns = site->unfinished_ns;
    tl_span_stats_release(&stats);
    return tl_capture_ticks(capture, ns);
}

static enum tl_found look_up(struct lookup *lookup, uint64_t rounding, uint64_t drift) {
    uint64_t duration = lookup->wanted.duration;
    if (find_finished(lookup, around(lookup, rounding, rounding), UINT64_MAX) ||
        find_finished(lookup, around(lookup, drift, drift), rounding + duration / DRIFT_DIVISOR))
        return TL_FOUND_FINISHED;
    struct tl_selection beginning = around(lookup, 0, rounding + TL_MIN(drift, duration / 2));
    if (lookup->subject->is_frames || !find_open(lookup, beginning)) return TL_FOUND_NOTHING;
    struct tl_selection any_thread = {.since = lookup->found.start, .until = lookup->found.start + 1};
    if (find_finished(lookup, any_thread, UINT64_MAX)) return TL_FOUND_FINISHED;
    lookup->found.duration = time_seen(lookup->capture, &lookup->found);
    return TL_FOUND_UNFINISHED;
}

enum tl_found tl_look_up_call(const struct tl_capture *capture, const struct tl_subject *subject,
                              uint32_t thread, uint64_t start_ns, uint64_t duration_ns,
                              struct tl_finished_call *call) {
    struct lookup lookup = {capture, subject,
                            .wanted = {.thread = thread,
                                       .start = tl_capture_ticks(capture, start_ns),
                                       .duration = tl_capture_ticks(capture, duration_ns)}};
    enum tl_found found = look_up(&lookup, tl_capture_ticks(capture, 2),
                                  tl_capture_ticks(capture, DRIFT_NS + start_ns / DRIFT_DIVISOR));
    *call = lookup.found;
    return found;
}
