#include "core/format/tick/span_tally.h"

void tl_tally_reset(struct tl_span_tally *tally) {
    tally->stack.count = tally->sites.count = tally->durations.count = tally->pieces.count = 0;
    tally->paused = 0;
}

void tl_tally_release(struct tl_span_tally *tally) {
    TL_RELEASE(&tally->stack);
    TL_RELEASE(&tally->sites);
    TL_RELEASE(&tally->durations);
    TL_RELEASE(&tally->pieces);
}

uint32_t tl_tally_add_site(struct tl_span_tally *tally, uint32_t id) {
    TL_PUSH(&tally->sites, (struct tl_site_tally){.id = id});
    return (uint32_t)tally->sites.count - 1;
}

void tl_tally_note_recursion(struct tl_span_tally *tally, struct tl_span span, uint64_t duration) {
    size_t *latest = &tally->sites.items[span.site].recursion;
    if (!*latest || tally->pieces.items[*latest - 1].span.outer != span.outer) {
        TL_PUSH(&tally->pieces, (struct tl_span_piece){.span = span, .kind = TL_PIECE_RECURSION});
        *latest = tally->pieces.count;
    }
    tally->pieces.items[*latest - 1].duration += duration;
}

void tl_tally_repeat(struct tl_span_tally *tally, uint32_t site) {
    if (tally->now >= tally->since && tally->now < tally->until) tally->sites.items[site].figures.calls++;
}

static void unpark(struct tl_span_tally *tally, struct tl_span span) {
    tl_tally_count(tally, (struct tl_span_piece){.span = span, .kind = TL_PIECE_UNPARKED});
}

void tl_tally_resume(struct tl_span_tally *tally, struct tl_span span) {
    unpark(tally, span);
    tl_tally_push(tally, span);
}

void tl_tally_settle(struct tl_span_tally *tally, struct tl_span span, uint64_t duration, bool finished) {
    bool paused = tally->pause_end > span.start && tally->pause_end - span.start <= duration;
    enum tl_piece_kind kind = paused ? TL_PIECE_FINISHED_PAUSED : TL_PIECE_FINISHED;
    unpark(tally, span);
    tl_tally_count(tally, (struct tl_span_piece){span, finished ? kind : TL_PIECE_UNFINISHED, 0, duration});
}

void tl_tally_pause(struct tl_span_tally *tally, uint64_t duration) {
    if (tally->now >= tally->since && tally->now < tally->until) tally->paused += duration;
    tally->now += duration;
    tally->pause_end = tally->now;
}

enum { MERGE_BITS = 11, MERGE_BATCH = 8, BUCKET_BITS = 12 };

struct merged {
    uint32_t key, count;
};

static struct tl_bucket_count *put_merged(struct tl_bucket_count *to, struct merged merged) {
    if (merged.count)
        *to++ = (struct tl_bucket_count){merged.key >> BUCKET_BITS, merged.key % (1 << BUCKET_BITS),
                                         merged.count};
    return to;
}

/* Merges durations of the same site and bucket. Each comes in with a count of 1. */
static void merge_durations(struct tl_span_tally *tally) {
    if (tally->durations.count < 1 << MERGE_BITS) return;
    struct merged *cache = tl_alloc(1 << MERGE_BITS, sizeof *cache);
    struct tl_bucket_count *to = tally->durations.items;
    const struct tl_bucket_count *from = to;
    const struct tl_bucket_count *end = from + tally->durations.count;
    for (; end - from >= MERGE_BATCH; from += MERGE_BATCH) {
        /* All loads come first, since some processors hold a load until earlier stores have addresses. */
        uint32_t keys[MERGE_BATCH];
#pragma GCC unroll 8
        for (size_t i = 0; i < MERGE_BATCH; i++) keys[i] = from[i].site << BUCKET_BITS | from[i].bucket;
#pragma GCC unroll 8
        for (size_t i = 0; i < MERGE_BATCH; i++) {
            struct merged *slot = &cache[keys[i] * 0x9e3779b1U >> (32 - MERGE_BITS)];
            if (TL_UNLIKELY(slot->key != keys[i])) {
                to = put_merged(to, *slot);
                *slot = (struct merged){keys[i], 0};
            }
            slot->count++;
        }
    }
    while (from < end) *to++ = *from++;
    for (size_t i = 0; i < 1 << MERGE_BITS; i++) to = put_merged(to, cache[i]);
    tally->durations.count = (size_t)(to - tally->durations.items);
    tl_free(cache);
}

void tl_tally_finish(struct tl_span_tally *tally) {
    TL_EACH (open, &tally->stack)
        if (open->self)
            tl_tally_count(tally, (struct tl_span_piece){open->span, TL_PIECE_OPEN, open->self, 0});
    merge_durations(tally);
}
