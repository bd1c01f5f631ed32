#include "reader/analysis/spans/span_stats.h"

#include "core/capture/event_walk.h"
#include "core/capture/span_reader.h"
#include "core/totals/run_totals.h"

struct counting {
    const struct tl_capture *capture;
    struct tl_selection selection;
    struct tl_span_sums sums;
    struct tl_span_tally tally;
};

static void add_piece(struct counting *counting, const struct tl_span_piece *piece, uint32_t thread) {
    uint32_t site = counting->tally.sites.items[piece->span.site].id;
    tl_span_sums_add_piece(&counting->sums, &counting->selection, site, piece, thread);
}

static void add_chunk(struct counting *counting, struct tl_span_reader *reader) {
    const struct tl_selection *selection = &counting->selection;
    const struct tl_chunk_entry *entry = &reader->chunk->entry;
    bool inside = entry->first >= selection->since && entry->last < selection->until;
    bool after = entry->first >= selection->until;
    bool summarised = (inside || after) && tl_span_decoder_summary(&reader->decoder, &counting->tally);
    if (!summarised && !tl_span_decoder_replay(&reader->decoder, &counting->tally)) return;
    if (inside || !summarised) tl_span_sums_add_sites(&counting->sums, &counting->tally, entry->thread);
    TL_EACH (piece, &counting->tally.pieces) add_piece(counting, piece, entry->thread);
}

/* Counts as unfinished the spans whose ends were in chunks that are missing. */
static void add_broken_spans(struct counting *counting, const struct tl_span_reader *reader) {
    struct tl_span_tally *tally = &counting->tally;
    uint32_t thread = reader->broken_off->entry.thread;
    struct tl_span_reader again;
    tl_span_reader_init(&again, counting->capture, &counting->selection);
    if (tl_span_reader_open(&again, reader->broken_off) && tl_span_decoder_replay(&again.decoder, tally)) {
        for (size_t depth = 0; depth < tally->stack.count; depth++) {
            struct tl_span span = tally->stack.items[depth].span;
            if (tl_span_reader_continues(reader, thread, depth, tally->sites.items[span.site].id, span.start))
                continue;
            struct tl_span_piece piece = {span, TL_PIECE_UNFINISHED, 0, tally->now - span.start};
            add_piece(counting, &piece, thread);
        }
    }
    tl_span_reader_release(&again);
}

static void add_marks(struct counting *counting) {
    struct tl_event_walk *walk =
        tl_event_walk_new(counting->capture, &counting->selection, TL_EVENT_BIT(TL_EVENT_MARK));
    for (const struct tl_event *mark; (mark = tl_event_walk_next(walk));)
        tl_span_sums_add_mark(&counting->sums, &counting->selection, mark);
    tl_event_walk_free(walk);
}

static bool has_lost_events(const struct tl_capture *capture, const struct tl_selection *selection) {
    TL_EACH (loss, &tl_capture_catalog(capture)->losses)
        if (loss->events && tl_selects_thread(selection, loss->thread)) return true;
    return false;
}

uint64_t tl_percentile(const struct tl_histogram *durations, unsigned percent, uint64_t max) {
    if ((durations->count * percent + 99) / 100 == durations->count) return max;
    return TL_MIN(tl_histogram_percentile(durations, percent), max);
}

static struct tl_site_stats finish_row(const struct tl_capture *capture, const struct tl_site_sum *row,
                                       bool complete) {
    const struct tl_span_figures *figures = &row->figures;
    /* In a whole capture, a span that stays parked was taken up by a thread that is not selected. */
    uint64_t never_settled = !complete && (int64_t)figures->parked > 0 ? figures->parked : 0;
    return (struct tl_site_stats){
        .site = row->site,
        .calls = figures->calls + never_settled,
        .unfinished = figures->unfinished + never_settled,
        .total_ns = tl_capture_ns(capture, TL_MAX(figures->total, figures->self)),
        .self_ns = tl_capture_ns(capture, figures->self),
        .unfinished_ns = tl_capture_ns(capture, figures->unfinished_total),
        .durations = row->durations,
        .p50_ns = tl_capture_ns(capture, tl_percentile(&row->durations, 50, figures->max)),
        .p99_ns = tl_capture_ns(capture, tl_percentile(&row->durations, 99, figures->max)),
        .max_ns = tl_capture_ns(capture, figures->max),
        .max_start_ns = tl_capture_ns(capture, figures->max_start),
        .max_thread = row->durations.count ? row->max_thread : 0,
        .max_paused = figures->max_paused,
    };
}

/* Takes ownership of the sums' histograms. */
static struct tl_span_stats finish(const struct tl_capture *capture, const struct tl_selection *selection,
                                   struct tl_span_sums *sums, bool all_settled) {
    struct tl_span_stats stats = {.paused_ns = tl_capture_ns(capture, sums->paused)};
    bool complete = tl_capture_is_complete(capture);
    bool partial = !complete || has_lost_events(capture, selection);
    TL_EACH (row, &sums->rows) {
        struct tl_site_stats site = finish_row(capture, row, complete && all_settled);
        site.partial = partial || tl_capture_site(capture, site.site)->switched_off;
        stats.calls += site.calls;
        stats.self_ns += site.self_ns;
        if (!site.calls && !site.self_ns) continue;
        TL_PUSH(&stats.sites, site);
        row->durations = (struct tl_histogram){0};
    }
    return stats;
}

struct tl_span_stats tl_span_stats_of(const struct tl_capture *capture,
                                      const struct tl_selection *selection) {
    struct tl_run_totals totals;
    if (tl_selects_all(selection) && tl_run_totals_read(capture, &totals)) {
        struct tl_span_stats stats = finish(capture, selection, &totals.spans, false);
        tl_run_totals_release(&totals);
        return stats;
    }
    struct counting counting = {.capture = capture, .selection = *selection, .sums.capture = capture};
    counting.selection.overlapping = false;
    counting.tally.since = selection->since;
    counting.tally.until = selection->until;

    struct tl_span_reader reader;
    tl_span_reader_init(&reader, capture, &counting.selection);
    for (bool more = true; more;) {
        more = tl_span_reader_next(&reader);
        if (reader.broken_off) add_broken_spans(&counting, &reader);
        if (more) add_chunk(&counting, &reader);
    }
    tl_span_reader_release(&reader);
    add_marks(&counting);

    struct tl_span_stats stats = finish(capture, selection, &counting.sums, true);
    tl_span_sums_release(&counting.sums);
    tl_tally_release(&counting.tally);
    return stats;
}

void tl_span_stats_release(struct tl_span_stats *stats) {
    TL_EACH (site, &stats->sites) tl_histogram_release(&site->durations);
    TL_RELEASE(&stats->sites);
}
