#include "core/totals/run_totals.h"

#include "core/base/search.h"
#include "core/capture/chunk_reader.h"
#include "core/capture/compression.h"

enum { MAX_RANGES = 1 << 16, MAX_TRIGGERS = 1 << 10, MAX_ROWS = 1 << 21, MAX_SERIES = 1 << 20 };

// clang-format off
#define LAYOUT(name, ...) static const struct tl_field_list name = {{__VA_ARGS__}}
#define F(type, record, member) {TL_FIELD(type, struct record, member)}
#define FIGURE(member) F(U64, tl_site_sum, figures.member)
LAYOUT(range_layout, F(U64, tl_time_range, since), F(U64, tl_time_range, until));
LAYOUT(trigger_layout, F(TEXT, tl_trigger_count, text), F(U64, tl_trigger_count, fired),
       F(U64, tl_trigger_count, kept));
LAYOUT(row_layout, F(ID, tl_site_sum, site), FIGURE(calls), FIGURE(unfinished), FIGURE(total), FIGURE(self),
       FIGURE(unfinished_total), FIGURE(parked), FIGURE(max), FIGURE(max_start), F(ID, tl_site_sum, max_thread));
LAYOUT(series_layout, F(ID, tl_frame_series, site), F(ID, tl_frame_series, thread),
       F(U64, tl_frame_series, total));
LAYOUT(frame_layout, F(U64, tl_frame, start), F(U64, tl_frame, duration));
// clang-format on

const struct tl_time_range *tl_time_ranges_find(const struct tl_time_ranges *ranges, uint64_t first,
                                                uint64_t last) {
    size_t at = TL_FIRST_WHERE(i, ranges->count, ranges->items[i].until > first);
    return at < ranges->count && ranges->items[at].since <= last ? &ranges->items[at] : NULL;
}

static void put_histogram(struct tl_buffer *out, const struct tl_histogram *histogram) {
    tl_put_varint(out, histogram->counts.count);
    for (size_t i = 0; i < histogram->counts.capacity; i++) {
        struct tl_map_entry bucket = histogram->counts.entries[i];
        if (!bucket.value) continue;
        tl_put_varint(out, bucket.key);
        tl_put_varint(out, bucket.value);
    }
}

static void take_histogram(struct tl_cursor *in, struct tl_histogram *histogram) {
    for (uint32_t left = tl_take_below(in, TL_BUCKETS + 1); left && !in->failed; left--) {
        uint32_t bucket = tl_take_below(in, TL_BUCKETS);
        tl_histogram_add(histogram, bucket, tl_take_varint(in));
    }
}

static void put_rows(struct tl_buffer *out, const struct tl_span_sums *sums) {
    TL_EACH (row, &sums->rows) {
        tl_put_fields(out, &row_layout, row);
        tl_put_u8(out, row->figures.max_paused);
        put_histogram(out, &row->durations);
    }
}

static void take_row(struct tl_cursor *in, struct tl_span_sums *sums) {
    struct tl_site_sum row = {0};
    tl_take_fields(in, &row_layout, &row);
    row.figures.max_paused = tl_take_u8(in);
    take_histogram(in, &tl_span_sums_add(sums, row.site, &row.figures, row.max_thread)->durations);
}

static void put_series(struct tl_buffer *out, const struct tl_frame_series *series) {
    tl_put_fields(out, &series_layout, series);
    put_histogram(out, &series->durations);
    tl_put_varint(out, series->slowest_count);
    for (size_t i = 0; i < series->slowest_count; i++) tl_put_fields(out, &frame_layout, &series->slowest[i]);
}

static void take_series(struct tl_cursor *in, struct tl_frame_stats *frames) {
    struct tl_frame_series series = {0};
    tl_take_fields(in, &series_layout, &series);
    take_histogram(in, &series.durations);
    series.slowest_count = tl_take_below(in, TL_SLOWEST_FRAMES + 1);
    for (size_t i = 0; i < series.slowest_count; i++) {
        series.slowest[i] = (struct tl_frame){
            .series = (uint32_t)frames->series.count, .site = series.site, .thread = series.thread};
        tl_take_fields(in, &frame_layout, &series.slowest[i]);
    }
    if (!series.durations.count || !series.slowest_count) tl_cursor_fail(in);
    TL_PUSH(&frames->series, series);
}

void tl_put_run_totals(struct tl_buffer *out, const struct tl_run_totals *totals,
                       const struct tl_span_sums *more_spans) {
    tl_put_varint(out, totals->kept.count);
    TL_EACH (range, &totals->kept) tl_put_fields(out, &range_layout, range);
    tl_put_varint(out, totals->triggers.count);
    TL_EACH (trigger, &totals->triggers) tl_put_fields(out, &trigger_layout, trigger);
    tl_put_varint(out, totals->spans.paused);
    tl_put_varint(out, totals->spans.rows.count + more_spans->rows.count);
    put_rows(out, &totals->spans);
    put_rows(out, more_spans);
    tl_put_varint(out, totals->frames.series.count);
    TL_EACH (series, &totals->frames.series) put_series(out, series);
}

static void take_totals(struct tl_cursor *in, struct tl_run_totals *totals) {
    uint64_t reached = 0;
    for (uint32_t left = tl_take_below(in, MAX_RANGES); left && !in->failed; left--) {
        struct tl_time_range range = {0};
        tl_take_fields(in, &range_layout, &range);
        if (range.since < reached || range.until < range.since) tl_cursor_fail(in);
        reached = range.until;
        TL_PUSH(&totals->kept, range);
    }
    for (uint32_t left = tl_take_below(in, MAX_TRIGGERS); left && !in->failed; left--) {
        TL_PUSH(&totals->triggers, (struct tl_trigger_count){0});
        tl_take_fields(in, &trigger_layout, &TL_LAST(&totals->triggers));
    }
    totals->spans.paused = tl_take_varint(in);
    for (uint32_t left = tl_take_below(in, MAX_ROWS); left && !in->failed; left--)
        take_row(in, &totals->spans);
    for (uint32_t left = tl_take_below(in, MAX_SERIES); left && !in->failed; left--)
        take_series(in, &totals->frames);
}

bool tl_run_totals_read(const struct tl_capture *capture, struct tl_run_totals *totals) {
    struct tl_chunk_run run = tl_capture_chunks(capture, TL_CHUNK_TOTALS);
    if (run.begin == run.end) return false;
    *totals = (struct tl_run_totals){.spans.capture = capture};
    struct tl_codec decompress = {tl_decompress, tl_compressor_new()};
    struct tl_cursor payload = tl_capture_read_chunk(capture, run.begin, &totals->storage[0]);
    struct tl_cursor in = tl_take_block(&payload, TL_MAX_PAYLOAD, &totals->storage[1], decompress);
    tl_compressor_free(decompress.context);
    take_totals(&in, totals);
    if (!in.failed) return true;
    run.begin->damaged = true;
    tl_run_totals_release(totals);
    return false;
}

void tl_run_totals_release(struct tl_run_totals *totals) {
    TL_RELEASE(&totals->kept);
    TL_RELEASE(&totals->triggers);
    tl_span_sums_release(&totals->spans);
    tl_frame_stats_release(&totals->frames);
    for (size_t i = 0; i < TL_COUNT(totals->storage); i++) tl_buffer_release(&totals->storage[i]);
}
