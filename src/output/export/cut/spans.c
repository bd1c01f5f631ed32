/* Encodes anew the spans that start in the range, each to its end. They keep their ids, for their values. */
#include "core/capture/span_walk.h"
#include "output/export/cut/job.h"

struct cutting {
    struct tl_cut *cut;
    struct tl_span_visitor visitor;
    struct tl_span_encoder *encoder;
    uint32_t thread;
    uint32_t filler;           /* the site of the spans that fill_gap makes, once it is needed */
    uint64_t now;              /* of the last op */
    TL_ARRAY(uint64_t) selves; /* the self time that each open span has been given */
};

static void turn_to(struct cutting *cutting, uint32_t thread) {
    if (cutting->encoder && cutting->thread == thread) return;
    tl_span_encoder_close(cutting->encoder);
    cutting->encoder = tl_span_encoder_new(cutting->cut->writer, tl_cut_thread(cutting->cut, thread));
    cutting->thread = thread;
    cutting->now = cutting->cut->selection->since;
}

/* Returns the new capture's time. */
static uint64_t advance(struct cutting *cutting, uint64_t time, bool is_self) {
    time = TL_MAX(time, cutting->now);
    if (is_self && cutting->selves.count) TL_LAST(&cutting->selves) += time - cutting->now;
    cutting->now = time;
    cutting->cut->length = TL_MAX(cutting->cut->length, tl_cut_time(cutting->cut, time));
    return tl_cut_time(cutting->cut, time);
}

static uint32_t filler_site(struct cutting *cutting) {
    if (cutting->filler) return cutting->filler;
    static const char name[] = "[calls outside the cut]";
    const struct tl_capture *capture = cutting->cut->capture;
    TL_EACH (site, &tl_capture_catalog(capture)->sites)
        if (strcmp(site->name, name) == 0) return cutting->filler = site->id;
    uint32_t id = 1;
    while (id < TL_MAX_ID - 1 && tl_capture_site(capture, id)->id) id++;
    tl_write_site(cutting->cut->writer, &(struct tl_site){id, TL_SITE_ZONE, .name = name});
    return cutting->filler = id;
}

/* Callees that are left out must not become the top span's self time, which is `self` by `time`. One span
 * stands in for them all. */
static void fill_gap(struct cutting *cutting, uint64_t self, uint64_t time) {
    uint64_t own = self - TL_MIN(self, TL_LAST(&cutting->selves));
    if (time <= cutting->now || time - cutting->now <= own) return;
    uint64_t gap = time - cutting->now - own;
    uint64_t start = TL_MAX(cutting->now, TL_MIN(cutting->cut->selection->until, time - gap));
    uint32_t site = filler_site(cutting);
    tl_span_begin_as(cutting->encoder, 0, site, advance(cutting, start, true));
    tl_span_end(cutting->encoder, advance(cutting, start + gap, false));
}

static void enter(void *context, struct tl_walked_span *span) {
    struct cutting *cutting = context;
    turn_to(cutting, span->thread);
    const struct tl_walked_span *parent = tl_span_parent(span);
    if (parent && parent->selected) fill_gap(cutting, parent->self, span->entered);
    uint64_t time = advance(cutting, span->entered, true);
    if (span->resumed)
        tl_span_resume(cutting->encoder, tl_stored_span_id(span->id), span->site,
                       tl_cut_time(cutting->cut, span->start), time);
    else
        tl_span_begin_as(cutting->encoder, tl_stored_span_id(span->id), span->site, time);
    TL_PUSH(&cutting->selves, 0);
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct cutting *cutting = context;
    fill_gap(cutting, span->self, span->end);
    uint64_t time = advance(cutting, span->end, true);
    cutting->selves.count--;
    if (span->ending == TL_SPAN_FINISHED)
        tl_span_end(cutting->encoder, time);
    else if (span->ending == TL_SPAN_PARKED)
        tl_span_park(cutting->encoder, time);
    else
        tl_span_abandon(cutting->encoder, time);
    cutting->visitor.stop = tl_writer_error(cutting->cut->writer);
}

static void settle(void *context, const struct tl_walked_span *span) {
    struct cutting *cutting = context;
    turn_to(cutting, span->thread);
    tl_span_settle(cutting->encoder, tl_stored_span_id(span->id), span->site,
                   tl_cut_time(cutting->cut, span->start), tl_cut_time(cutting->cut, span->end),
                   span->ending == TL_SPAN_FINISHED);
}

static void repeat(void *context, uint32_t site, const struct tl_walked_span *top) {
    struct cutting *cutting = context;
    if (top) turn_to(cutting, top->thread);
    if (cutting->encoder) tl_span_repeat(cutting->encoder, site);
}

static void hold_up(void *context, uint32_t thread, enum tl_pause_reason reason, uint64_t start,
                    uint64_t end) {
    struct cutting *cutting = context;
    if (!tl_selects_time(cutting->cut->selection, start)) return;
    turn_to(cutting, thread);
    uint64_t from = advance(cutting, start, true);
    tl_span_pause(cutting->encoder, reason, from, advance(cutting, end, false));
}

void tl_cut_spans(struct tl_cut *cut) {
    struct cutting cutting = {.cut = cut};
    cutting.visitor = (struct tl_span_visitor){&cutting, enter, leave, settle, repeat, .pause = hold_up};
    tl_capture_walk_spans(cut->capture, cut->selection, &cutting.visitor);
    for (; cutting.selves.count; cutting.selves.count--)
        tl_span_abandon(cutting.encoder, tl_cut_time(cut, cutting.now));
    tl_span_encoder_close(cutting.encoder);
    TL_RELEASE(&cutting.selves);
}
