#include "reader/analysis/why/outliers.h"

#include "core/totals/run_totals.h"
#include "reader/analysis/spans/frame_series.h"
#include "reader/analysis/spans/span_stats.h"

#include <stdlib.h>

/* Finding more than a site's worst call takes a search for each site, so it is done only if they are few. */
enum { FEW_SITES = 4, CALLS_OF_EACH = 5 };

static void add_calls(tl_outliers *outliers, const struct tl_capture *capture,
                      const struct tl_selection *selection, const struct tl_site_stats *site) {
    struct tl_subject subject = tl_subject_of(capture, site->site, false);
    struct tl_ranking ranking = tl_ranking_of(capture, selection, &subject, CALLS_OF_EACH);
    TL_EACH (call, &ranking.slowest)
        TL_PUSH(outliers,
                (struct tl_outlier){call->site, call->thread, false, tl_capture_ns(capture, call->start),
                                    tl_capture_ns(capture, call->duration), site->p50_ns});
    tl_ranking_release(&ranking);
    tl_map_release(&subject.sites);
}

static void add_spans(tl_outliers *outliers, const struct tl_capture *capture,
                      const struct tl_selection *selection) {
    struct tl_span_stats stats = tl_span_stats_of(capture, selection);
    TL_EACH (site, &stats.sites) {
        if (stats.sites.count <= FEW_SITES)
            add_calls(outliers, capture, selection, site);
        else if (site->durations.count)
            TL_PUSH(outliers, (struct tl_outlier){site->site, site->max_thread, false, site->max_start_ns,
                                                  site->max_ns, site->p50_ns});
    }
    tl_span_stats_release(&stats);
}

static void add_frames(tl_outliers *outliers, const struct tl_capture *capture,
                       const struct tl_selection *selection) {
    struct tl_frame_stats stats = tl_frame_stats_of(capture, selection);
    TL_EACH (series, &stats.series)
        for (const struct tl_frame *frame = series->slowest; frame < series->slowest + series->slowest_count;
             frame++)
            TL_PUSH(outliers, (struct tl_outlier){series->site, series->thread, true,
                                                  tl_capture_ns(capture, frame->start),
                                                  tl_capture_ns(capture, frame->duration),
                                                  tl_capture_ns(capture, series->p50)});
    tl_frame_stats_release(&stats);
}

static bool is_kept(const struct tl_capture *capture, const struct tl_time_ranges *kept, uint64_t ns) {
    TL_EACH (range, kept)
        if (ns >= tl_capture_ns(capture, range->since) && ns < tl_capture_ns(capture, range->until))
            return true;
    return false;
}

/* A flight recording's figures tell of calls that it no longer has. */
static void drop_unkept(tl_outliers *outliers, const struct tl_capture *capture) {
    struct tl_run_totals totals;
    if (!tl_run_totals_read(capture, &totals)) return;
    size_t count = 0;
    TL_EACH (outlier, outliers)
        if (is_kept(capture, &totals.kept, outlier->start_ns)) outliers->items[count++] = *outlier;
    outliers->count = count;
    tl_run_totals_release(&totals);
}

static uint64_t excess(const struct tl_outlier *outlier) {
    return outlier->duration_ns - TL_MIN(outlier->duration_ns, outlier->p50_ns);
}

static int by_falling_excess(const void *left, const void *right) {
    const struct tl_outlier *a = left;
    const struct tl_outlier *b = right;
    int order = TL_COMPARE(excess(b), excess(a));
    if (!order) order = TL_COMPARE(b->duration_ns, a->duration_ns);
    return order ? order : TL_COMPARE(a->start_ns, b->start_ns);
}

/* One stall makes every call around it slow. */
static bool are_one_stall(const struct tl_outlier *a, const struct tl_outlier *b) {
    uint64_t start_ns = TL_MAX(a->start_ns, b->start_ns);
    uint64_t end_ns = TL_MIN(a->start_ns + a->duration_ns, b->start_ns + b->duration_ns);
    uint64_t longer_ns = TL_MAX(a->duration_ns, b->duration_ns);
    return a->thread == b->thread && a->is_frame == b->is_frame && start_ns < end_ns &&
           end_ns - start_ns >= longer_ns - longer_ns / 10;
}

static void keep_distinct(tl_outliers *outliers, size_t wanted) {
    size_t count = 0;
    for (size_t i = 0; i < outliers->count && count < wanted; i++) {
        bool is_known = false;
        for (size_t k = 0; k < count; k++)
            is_known |= are_one_stall(&outliers->items[k], &outliers->items[i]);
        if (!is_known) outliers->items[count++] = outliers->items[i];
    }
    outliers->count = count;
}

tl_outliers tl_outliers_of(const struct tl_capture *capture, const struct tl_selection *selection,
                           size_t wanted) {
    tl_outliers outliers = {0};
    add_spans(&outliers, capture, selection);
    add_frames(&outliers, capture, selection);
    drop_unkept(&outliers, capture);
    TL_SORT(&outliers, by_falling_excess);
    keep_distinct(&outliers, wanted);
    return outliers;
}
