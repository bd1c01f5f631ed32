#include "core/totals/span_sums.h"

enum { MAX_UNKNOWN_SITES = 1 << 16 };

static size_t find_row(struct tl_span_sums *sums, uint32_t site) {
    size_t place = tl_map_get(&sums->places, site);
    if (place) return place - 1;
    if (site && sums->capture && !tl_capture_site(sums->capture, site)->id &&
        sums->unknown_sites++ >= MAX_UNKNOWN_SITES)
        return find_row(sums, 0);
    TL_PUSH(&sums->rows, (struct tl_site_sum){.site = site});
    tl_map_set(&sums->places, site, sums->rows.count);
    return sums->rows.count - 1;
}

struct tl_site_sum *tl_span_sums_add(struct tl_span_sums *sums, uint32_t site,
                                     const struct tl_span_figures *figures, uint32_t thread) {
    size_t index = find_row(sums, site);
    struct tl_site_sum *row = &sums->rows.items[index];
    struct tl_span_figures *sum = &row->figures;
    sum->calls += figures->calls;
    sum->unfinished += figures->unfinished;
    sum->total += figures->total;
    sum->self += figures->self;
    sum->unfinished_total += figures->unfinished_total;
    sum->parked += figures->parked;
    /* Of equal calls the latest is kept, whichever chunk comes first. */
    if (figures->max < sum->max ||
        (figures->max == sum->max && figures->max_start <= sum->max_start && row->max_thread))
        return row;
    sum->max = figures->max;
    sum->max_start = figures->max_start;
    sum->max_paused = figures->max_paused;
    row->max_thread = thread;
    return row;
}

void tl_span_sums_add_sites(struct tl_span_sums *sums, const struct tl_span_tally *tally, uint32_t thread) {
    sums->paused += tally->paused;
    sums->row_of_number.count = 0;
    TL_EACH (site, &tally->sites) {
        const struct tl_site_sum *row = tl_span_sums_add(sums, site->id, &site->figures, thread);
        TL_PUSH(&sums->row_of_number, (size_t)(row - sums->rows.items));
    }
    TL_EACH (duration, &tally->durations) {
        struct tl_site_sum *row = &sums->rows.items[sums->row_of_number.items[duration->site]];
        tl_histogram_add(&row->durations, duration->bucket, duration->count);
    }
}

void tl_span_sums_add_piece(struct tl_span_sums *sums, const struct tl_selection *selection, uint32_t site,
                            const struct tl_span_piece *piece, uint32_t thread) {
    if (!tl_selects_time(selection, piece->span.start)) return;
    struct tl_span_figures figures = {0};
    tl_figures_add_piece(&figures, piece, selection->since);
    struct tl_site_sum *row = tl_span_sums_add(sums, site, &figures, thread);
    if (tl_piece_is_finished(piece)) tl_histogram_add(&row->durations, tl_bucket_of(piece->duration), 1);
}

/* A mark is on no stack, so all its time is its own. */
void tl_span_sums_add_mark(struct tl_span_sums *sums, const struct tl_selection *selection,
                           const struct tl_event *mark) {
    struct tl_span_piece piece = {{.start = mark->time}, TL_PIECE_FINISHED, mark->duration, mark->duration};
    tl_span_sums_add_piece(sums, selection, mark->note.site, &piece, mark->thread);
}

void tl_span_sums_release(struct tl_span_sums *sums) {
    TL_EACH (row, &sums->rows) tl_histogram_release(&row->durations);
    TL_RELEASE(&sums->rows);
    TL_RELEASE(&sums->row_of_number);
    tl_map_release(&sums->places);
}
