/* Each series of frames, and its slowest. */
#include "code/symbols/nearest.h"
#include "core/base/units.h"
#include "output/report/section.h"
#include "reader/analysis/spans/frame_series.h"

static void check_frame_name(struct tl_report *report, const char *pattern) {
    struct tl_nearest nearest = {.wanted = pattern};
    bool found = false;
    TL_EACH (site, &tl_capture_catalog(report->capture)->sites) {
        found |= tl_is_frame_name(pattern, site->name);
        tl_nearest_offer(&nearest, site->name);
    }
    char *hint = tl_nearest_finish(&nearest);
    if (!found)
        tl_warn(&report->warnings, "--frame '%s' gave no frames, as nothing of that name ran%s", pattern,
                hint);
    tl_free(hint);
}

static void *gather(struct tl_report *report) {
    TL_EACH (entry, &tl_capture_catalog(report->capture)->metadata)
        if (strcmp(entry->key, "frame") == 0) check_frame_name(report, entry->value);
    struct tl_frame_stats stats = tl_frame_stats_of(report->capture, report->selection);
    return stats.series.count ? TL_FIGURES(stats) : NULL;
}

static void release(void *figures) {
    tl_frame_stats_release(figures);
    tl_free(figures);
}

/* The next slowest frames get a line each, under the worst. */
static void add_rows(struct tl_table *table, const struct tl_capture *capture,
                     const struct tl_frame_series *series) {
    uint64_t count = series->durations.count;
    tl_table_count(table, count);
    tl_table_time(table, tl_capture_ns(capture, series->total / count));
    tl_table_time(table, tl_capture_ns(capture, series->p50));
    tl_table_time(table, tl_capture_ns(capture, series->p99));
    for (size_t rank = 0; rank < series->slowest_count; rank++) {
        for (int i = 0; rank && i < 4; i++) tl_table_blank(table);
        tl_table_time(table, tl_capture_ns(capture, series->slowest[rank].duration));
        tl_table_cell(table, "%s", tl_show_moment(tl_capture_ns(capture, series->slowest[rank].start)).text);
        tl_table_thread(table, capture, rank ? 0 : series->thread);
        tl_table_cell(table, "%s", rank ? "" : tl_capture_site(capture, series->site)->name);
    }
}

static void print(const struct tl_report *report, const void *figures) {
    static const struct tl_column columns[] = {{.title = "frames"},
                                               {.title = "mean"},
                                               {.title = "median"},
                                               {.title = "p99"},
                                               {.title = "slowest"},
                                               {"at", false, TL_STYLE_DIM},
                                               {"on", true, TL_STYLE_DIM},
                                               {.title = "name", .left = true},
                                               {0}};
    const struct tl_frame_stats *stats = figures;
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(stats->series.count, report->rows); i++)
        add_rows(&table, report->capture, &stats->series.items[i]);
    tl_report_table(report, "Frames", &table, stats->series.count);
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    const struct tl_capture *capture = report->capture;
    TL_JSON_EACH_IF_ANY (json, "frames", series, &((const struct tl_frame_stats *)figures)->series) {
        tl_json_text(json, "name", tl_capture_site(capture, series->site)->name);
        tl_json_count(json, "tid", tl_capture_thread(capture, series->thread)->tid);
        tl_json_count(json, "count", series->durations.count);
        tl_json_count(json, "total_ns", tl_capture_ns(capture, series->total));
        tl_json_count(json, "p50_ns", tl_capture_ns(capture, series->p50));
        tl_json_count(json, "p99_ns", tl_capture_ns(capture, series->p99));
        tl_json_count(json, "max_ns", tl_capture_ns(capture, series->slowest->duration));
        TL_JSON_ARRAY_IF_ANY (json, "slowest")
            for (size_t rank = 0; rank < series->slowest_count; rank++)
                TL_JSON_OBJECT (json, NULL) {
                    tl_json_count(json, "start_ns", tl_capture_ns(capture, series->slowest[rank].start));
                    tl_json_count(json, "duration_ns",
                                  tl_capture_ns(capture, series->slowest[rank].duration));
                }
    }
}

const struct tl_report_section tl_frames_section = {gather, print, write_json, release};
