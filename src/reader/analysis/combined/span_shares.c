#include "reader/analysis/combined/span_shares.h"

#include "core/capture/chunk_reader.h"
#include "core/capture/span_walk.h"

struct merge {
    const struct tl_capture *capture;
    const struct tl_selection *selection;
    struct tl_activity_window *window;
    struct tl_span_shares result;
    TL_ARRAY(uint32_t) open; /* how many spans of each site are on the stack */
    bool clipped, parked;    /* some span goes on after this part, or may */
};

static size_t place_of(struct merge *merge, uint32_t site) {
    struct tl_span_shares *result = &merge->result;
    size_t place = tl_map_get(&result->places, site);
    if (place || !tl_capture_site(merge->capture, site)->id) return place;
    TL_PUSH(&result->shares, (struct tl_span_share){0});
    TL_PUSH(&merge->open, 0);
    tl_map_set(&result->places, site, result->shares.count);
    return result->shares.count;
}

static void enter(void *context, struct tl_walked_span *span) {
    struct merge *merge = context;
    span->tag = tl_selects_time(merge->selection, span->start) ? place_of(merge, span->site) : 0;
    if (span->tag) merge->open.items[span->tag - 1]++;
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct merge *merge = context;
    const struct tl_walked_span *parent = tl_span_parent(span);
    struct tl_span_share *shares = merge->result.shares.items;
    struct tl_activity within = tl_activity_window_sum(merge->window, span->thread, span->entered, span->end);
    if (parent && parent->tag) tl_activity_subtract(&shares[parent->tag - 1].self, &within);
    if (!span->tag) return;
    tl_activity_add(&shares[span->tag - 1].self, &within);
    if (!--merge->open.items[span->tag - 1]) tl_activity_add(&shares[span->tag - 1].total, &within);
    merge->clipped |= span->ending == TL_SPAN_CLIPPED;
    merge->parked |= span->ending == TL_SPAN_PARKED;
}

/* From the start of the selection on, while its threads have spans. Otherwise a short-lived thread would read
 * every collection of its process. */
static struct tl_selection while_threads_have_spans(const struct tl_capture *capture,
                                                    const struct tl_selection *selection) {
    struct tl_selection range = *selection;
    range.until = UINT64_MAX;
    if (!selection->threads) return range;
    uint64_t first = UINT64_MAX, last = 0;
    for (size_t i = 0; i < selection->thread_count; i++) {
        struct tl_chunk_run run = tl_capture_thread_chunks(capture, TL_CHUNK_SPANS, selection->threads[i]);
        for (const struct tl_chunk *chunk = run.begin; chunk < run.end; chunk++) {
            first = TL_MIN(first, chunk->entry.first);
            last = TL_MAX(last, chunk->entry.last);
        }
    }
    range.since = TL_MAX(range.since, first);
    range.until = last + (last < UINT64_MAX);
    return range;
}

/* Events come in the order of time and spans a thread at a time, so the spans are walked part by part. */
struct tl_span_shares tl_span_shares_of(const struct tl_capture *capture,
                                        const struct tl_selection *selection, size_t window_size) {
    struct merge merge = {capture, selection, .result.kinds = tl_activity_kinds(capture)};
    if (!merge.result.kinds) return merge.result;
    struct tl_selection part = while_threads_have_spans(capture, selection);
    merge.window = tl_activity_window_new(capture, &part, window_size);
    part.overlapping = true;
    part.progress = NULL;
    for (bool more = true; more && tl_activity_window_next(merge.window, &part);) {
        merge.clipped = false;
        tl_capture_walk_spans(capture, &part, &(struct tl_span_visitor){&merge, enter, .leave = leave});
        more = part.until < selection->until || merge.clipped || merge.parked;
    }
    tl_activity_window_free(merge.window);
    TL_RELEASE(&merge.open);
    return merge.result;
}

const struct tl_span_share *tl_span_share(const struct tl_span_shares *shares, uint32_t site) {
    static const struct tl_span_share none;
    size_t place = tl_map_get(&shares->places, site);
    return place ? &shares->shares.items[place - 1] : &none;
}

void tl_span_shares_release(struct tl_span_shares *shares) {
    TL_RELEASE(&shares->shares);
    tl_map_release(&shares->places);
}
