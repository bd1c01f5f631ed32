/* How often each instant event happened. */
#include "reader/analysis/events/instants.h"
#include "core/base/units.h"
#include "output/report/section.h"

static void *gather(struct tl_report *report) {
    struct tl_instant_stats stats = tl_instant_stats_of(report->capture, report->selection);
    return stats.instants.count ? TL_FIGURES(stats) : NULL;
}

static void release(void *figures) {
    TL_RELEASE(&((struct tl_instant_stats *)figures)->instants);
    tl_free(figures);
}

static void print(const struct tl_report *report, const void *figures) {
    static const struct tl_column columns[] = {{.title = "count"},
                                               {"first", false, TL_STYLE_DIM},
                                               {"last", false, TL_STYLE_DIM},
                                               {.title = "name", .left = true},
                                               {0}};
    const struct tl_instant_stats *stats = figures;
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(stats->instants.count, report->rows); i++) {
        const struct tl_instant_summary *instant = &stats->instants.items[i];
        tl_table_count(&table, instant->count);
        tl_table_cell(&table, "%s", tl_show_moment(tl_capture_ns(report->capture, instant->first)).text);
        tl_table_cell(&table, "%s", tl_show_moment(tl_capture_ns(report->capture, instant->last)).text);
        tl_table_cell(&table, "%s", tl_capture_site(report->capture, instant->site)->name);
    }
    tl_report_table(report, "Instants", &table, stats->instants.count);
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    TL_JSON_EACH_IF_ANY (json, "instants", instant, &((const struct tl_instant_stats *)figures)->instants) {
        tl_json_text(json, "name", tl_capture_site(report->capture, instant->site)->name);
        tl_json_count(json, "count", instant->count);
        tl_json_count(json, "first_ns", tl_capture_ns(report->capture, instant->first));
        tl_json_count(json, "last_ns", tl_capture_ns(report->capture, instant->last));
    }
}

const struct tl_report_section tl_instants_section = {gather, print, write_json, release};
