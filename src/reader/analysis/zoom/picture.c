#include "reader/analysis/zoom/picture.h"

#include "core/capture/event_walk.h"
#include "reader/analysis/zoom/cover.h"
#include "reader/analysis/zoom/flags.h"

enum {
    MOST_MARK_ROWS = 16,
    DECODED_RUNS = 5, /* about how many runs a picture decodes, or two for each busy thread */
};

struct painter {
    const struct tl_capture *capture;
    struct tl_selection range;
    uint64_t length, grain;
    size_t most_rows, boxes;
    struct tl_picture picture;
    struct tl_map places;                    /* from a thread's id to 1 more than its index */
    struct tl_map matching;                  /* site ids */
    struct tl_box_rows rows;                 /* the current thread's */
    TL_ARRAY(struct tl_placed_call) matches; /* the matching calls that its digests list */
};

static struct tl_thread_picture *thread_of(struct painter *painter, uint32_t thread) {
    if (!tl_map_get(&painter->places, thread)) {
        TL_PUSH(&painter->picture.threads, (struct tl_thread_picture){thread, .marks.grain = painter->grain});
        tl_map_set(&painter->places, thread, painter->picture.threads.count);
    }
    return &painter->picture.threads.items[tl_map_get(&painter->places, thread) - 1];
}

/* Lowers the resolution until the boxes are few enough, and past a limit drops rows instead. */
static void keep_within_bounds(struct painter *painter) {
    while (painter->boxes > TL_MOST_BOXES && painter->most_rows > 1) {
        if (painter->grain <= painter->length / 32)
            painter->grain *= 2;
        else
            painter->most_rows /= 2;
        painter->boxes = 0;
        TL_EACH (thread, &painter->picture.threads) {
            tl_box_rows_trim(&thread->spans, painter->most_rows);
            tl_box_rows_coarsen(&thread->spans, painter->grain);
            tl_box_rows_coarsen(&thread->marks, painter->grain);
            painter->boxes += thread->spans.boxes + thread->marks.boxes;
        }
    }
}

static uint32_t match_flag(const struct painter *painter, uint32_t site) {
    return painter->matching.count && tl_map_get(&painter->matching, site) ? TL_BOX_MATCHES : 0;
}

static void add_box(struct painter *painter, size_t depth, struct tl_box box) {
    box.flags |= match_flag(painter, box.site);
    if (depth < painter->most_rows)
        tl_box_rows_add(&painter->rows, depth, box);
    else
        painter->rows.deeper = true;
}

static void add_stay(void *painter, const struct tl_stay *stay) {
    uint32_t flags = stay->ending == TL_OP_ABANDON ? TL_BOX_UNFINISHED : 0;
    add_box(painter, stay->depth, tl_box_of(stay->site, stay->entered, stay->end, flags));
}

static bool is_in_range(const struct painter *painter, uint64_t start, uint64_t duration) {
    return tl_selects_interval(&painter->range, start, duration);
}

static void add_digest(void *context, const struct tl_digest *digest) {
    struct painter *painter = context;
    painter->rows.deeper |= digest->rows.deeper;
    for (size_t depth = 0; depth < digest->rows.rows.count; depth++)
        TL_EACH (box, &digest->rows.rows.items[depth])
            if (is_in_range(painter, box->start, box->end - box->start)) add_box(painter, depth, *box);
    TL_EACH (site, &digest->sites)
        for (uint32_t i = 0; i < site->kept && match_flag(painter, site->site); i++)
            TL_PUSH(&painter->matches, site->longest[i]);
}

static void end_thread(void *context, uint32_t thread) {
    struct painter *painter = context;
    TL_EACH (call, &painter->matches) {
        struct tl_box *box = tl_box_holding(&painter->rows, call->depth, call);
        if (box) box->flags |= TL_BOX_MATCHES;
    }
    painter->matches.count = 0;
    if (painter->rows.boxes) thread_of(painter, thread)->spans = painter->rows;
    painter->boxes += painter->rows.boxes;
    keep_within_bounds(painter);
    painter->rows = (struct tl_box_rows){.grain = painter->grain};
}

/* A digest will do if its cells are about as narrow as pixels, or if there is too much to decode. */
static uint64_t digest_limit(const struct painter *painter) {
    size_t runs = 0;
    size_t threads = 0;
    uint32_t latest = 0;
    struct tl_chunk_run digests = tl_capture_chunks(painter->capture, TL_CHUNK_DIGEST);
    for (const struct tl_chunk *digest = digests.begin; digest != digests.end; digest++) {
        const struct tl_chunk_entry *entry = &digest->entry;
        if (entry->flags || !is_in_range(painter, entry->first, entry->last - entry->first) ||
            !tl_selects_thread(&painter->range, entry->thread))
            continue;
        runs++;
        threads += entry->thread != latest;
        latest = entry->thread;
    }
    if (runs <= DECODED_RUNS) return 0;
    uint64_t affordable = painter->length / (DECODED_RUNS - 1) * TL_MIN(threads, DECODED_RUNS - 1U);
    uint64_t fine = TL_MIN(painter->grain, UINT64_MAX / TL_DIGEST_CELLS) * TL_DIGEST_CELLS;
    return TL_MAX(affordable, fine);
}

/* Puts the mark in the first row that has room. If none has, it joins the last box of the last row. */
static void pack_mark(struct tl_box_rows *marks, struct tl_box box) {
    size_t depth = 0;
    while (depth < marks->rows.count && TL_LAST(&marks->rows.items[depth]).end > box.start) depth++;
    if (depth < MOST_MARK_ROWS)
        tl_box_rows_add(marks, depth, box);
    else
        tl_box_merge(&TL_LAST(&TL_LAST(&marks->rows)), &box);
}

static void paint_marks(struct painter *painter) {
    struct tl_event_walk *walk =
        tl_event_walk_new(painter->capture, &painter->range, TL_EVENT_BIT(TL_EVENT_MARK));
    for (const struct tl_event *mark; (mark = tl_event_walk_next(walk));) {
        uint32_t site = mark->note.site;
        uint64_t end = mark->time + TL_MIN(mark->duration, UINT64_MAX - mark->time);
        struct tl_box_rows *marks = &thread_of(painter, mark->thread)->marks;
        painter->boxes -= marks->boxes;
        pack_mark(marks, tl_box_of(site, mark->time, end, match_flag(painter, site)));
        painter->boxes += marks->boxes;
        keep_within_bounds(painter);
    }
    tl_event_walk_free(walk);
}

static void flag_slow_call(struct painter *painter, const struct tl_slow_call *slow) {
    const struct tl_placed_call *call = &slow->call;
    if (!is_in_range(painter, call->start, call->duration) || !tl_map_get(&painter->places, call->thread))
        return;
    struct tl_thread_picture *thread = thread_of(painter, call->thread);
    if (call->depth == TL_MARK_DEPTH)
        tl_flag_slow_mark(&thread->marks, slow);
    else if (call->depth < painter->most_rows)
        tl_flag_slow_span(&thread->spans, slow);
    else
        tl_add_deep_slow_span(&thread->spans, painter->most_rows, slow, match_flag(painter, slow->site));
}

struct tl_picture tl_picture_of(const struct tl_capture *capture, const struct tl_picture_request *request) {
    struct painter painter = {capture, request->selection, .most_rows = TL_MOST_ROWS};
    painter.range.overlapping = true;
    uint64_t until = painter.range.until == UINT64_MAX ? tl_capture_length(capture) : painter.range.until;
    painter.length = until - TL_MIN(painter.range.since, until);
    painter.rows.grain = painter.grain = TL_MAX(painter.length / request->width, 1U);
    for (size_t i = 0; i < request->site_count; i++) tl_map_set(&painter.matching, request->sites[i], 1);

    tl_cover_spans(capture, &(struct tl_cover){&painter.range, digest_limit(&painter), &painter, add_stay,
                                               add_digest, end_thread});
    paint_marks(&painter);
    TL_EACH (slow, request->slow) flag_slow_call(&painter, slow);
    TL_RELEASE(&painter.matches);
    tl_map_release(&painter.places);
    tl_map_release(&painter.matching);
    return painter.picture;
}

void tl_picture_release(struct tl_picture *picture) {
    TL_EACH (thread, &picture->threads) {
        tl_box_rows_release(&thread->spans);
        tl_box_rows_release(&thread->marks);
    }
    TL_RELEASE(&picture->threads);
}
