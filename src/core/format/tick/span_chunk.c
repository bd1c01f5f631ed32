#include "core/format/tick/span_chunk.h"

void tl_put_span(struct tl_buffer *out, struct tl_span span, uint64_t now) {
    tl_put_varint(out, span.site);
    tl_put_signed(out, now - span.start);
    tl_put_varint(out, span.outer ? span.start + 2 - TL_MIN(span.outer, span.start + 1) : 0);
}

struct tl_span tl_take_span(struct tl_cursor *in, size_t sites, uint64_t now) {
    struct tl_span span = {.site = tl_take_below(in, sites)};
    span.start = now - tl_take_signed(in);
    uint64_t distance = tl_take_varint(in);
    span.outer = distance ? span.start + 2 - distance : 0;
    return span;
}

static void put_figures(struct tl_buffer *out, const struct tl_span_figures *figures, uint64_t first) {
    tl_put_varint(out, figures->calls);
    tl_put_varint(out, figures->unfinished);
    tl_put_varint(out, figures->self);
    tl_put_signed(out, figures->total - figures->self);
    tl_put_varint(out, figures->unfinished_total);
    tl_put_signed(out, figures->parked);
    tl_put_varint(out, figures->max);
    tl_put_varint(out, figures->max_start > first ? figures->max_start - first : 0);
    tl_put_u8(out, figures->max_paused);
}

static void take_figures(struct tl_cursor *in, struct tl_span_figures *figures, uint64_t first) {
    figures->calls = tl_take_below(in, TL_CHUNK_OPS + 1);
    figures->unfinished = tl_take_below(in, figures->calls + 1);
    figures->self = tl_take_varint(in);
    figures->total = figures->self + tl_take_signed(in);
    figures->unfinished_total = tl_take_varint(in);
    figures->parked = tl_take_signed(in);
    figures->max = tl_take_varint(in);
    figures->max_start = first + tl_take_varint(in);
    figures->max_paused = tl_take_u8(in);
}

/* Appends each bucket in use as its distance from the one before and its count, then 0. Leaves `counts`
 * zero. */
static void put_histogram(struct tl_buffer *out, const struct tl_bucket_count *durations, size_t size,
                          uint32_t *counts) {
    uint64_t used[TL_BUCKETS / 64] = {0};
    for (const struct tl_bucket_count *duration = durations; duration < durations + size; duration++) {
        counts[duration->bucket] += duration->count;
        used[duration->bucket / 64] |= (uint64_t)1 << (duration->bucket % 64);
    }
    uint32_t next = 0;
    for (uint32_t word = 0; word < TL_COUNT(used); word++) {
        for (uint64_t bits = used[word]; bits; bits &= bits - 1) {
            uint32_t bucket = word * 64 + (uint32_t)__builtin_ctzll(bits);
            tl_put_varint(out, bucket + 1 - next);
            tl_put_varint(out, counts[bucket]);
            counts[bucket] = 0;
            next = bucket + 1;
        }
    }
    tl_put_u8(out, 0);
}

static void put_histograms(struct tl_buffer *out, const struct tl_span_tally *tally,
                           struct tl_buffer *scratch) {
    size_t sites = tally->sites.count;
    size_t tables = (TL_BUCKETS + sites + 1) * sizeof(uint32_t);
    scratch->size = 0;
    uint32_t *counts =
        memset(tl_buffer_reserve(scratch, tables + tally->durations.count * sizeof(struct tl_bucket_count)),
               0, tables);

    /* A counting sort by site, in which each place goes from its site's start to its end. */
    uint32_t *places = counts + TL_BUCKETS;
    struct tl_bucket_count *sorted = (struct tl_bucket_count *)(places + sites + 1);
    TL_EACH (duration, &tally->durations) places[duration->site + 1]++;
    for (size_t site = 1; site < sites; site++) places[site] += places[site - 1];
    TL_EACH (duration, &tally->durations) sorted[places[duration->site]++] = *duration;

    for (size_t site = 0, start = 0; site < sites; start = places[site++])
        put_histogram(out, sorted + start, places[site] - start, counts);
}

static void take_histogram(struct tl_cursor *in, struct tl_span_tally *tally, uint32_t site) {
    for (uint32_t next = 0, distance; (distance = tl_take_below(in, TL_BUCKETS + 1 - next));) {
        next += distance;
        uint32_t count = tl_take_below(in, TL_CHUNK_OPS + 1);
        TL_PUSH(&tally->durations, (struct tl_bucket_count){site, next - 1, count});
        if (tally->durations.count > TL_CHUNK_OPS) tl_cursor_fail(in);
    }
}

void tl_put_summary(struct tl_buffer *out, const struct tl_span_tally *tally, struct tl_buffer *scratch) {
    TL_EACH (site, &tally->sites) put_figures(out, &site->figures, tally->first);
    put_histograms(out, tally, scratch);
    tl_put_varint(out, tally->pieces.count);
    TL_EACH (piece, &tally->pieces) {
        tl_put_span(out, piece->span, tally->first);
        tl_put_varint(out, piece->kind);
        tl_put_varint(out, piece->self);
        tl_put_varint(out, piece->duration);
    }
    tl_put_varint(out, tally->paused);
}

void tl_take_summary(struct tl_cursor *in, struct tl_span_tally *tally, uint64_t first) {
    TL_EACH (site, &tally->sites) take_figures(in, &site->figures, first);
    for (uint32_t site = 0; site < tally->sites.count; site++) take_histogram(in, tally, site);
    for (uint32_t left = tl_take_below(in, TL_CHUNK_OPS); left && !in->failed; left--) {
        struct tl_span_piece piece = {.span = tl_take_span(in, tally->sites.count, first)};
        piece.kind = tl_take_below(in, TL_PIECE_KINDS);
        piece.self = tl_take_varint(in);
        piece.duration = tl_take_varint(in);
        TL_PUSH(&tally->pieces, piece);
    }
    tally->paused = tl_take_varint(in);
}
