/* The typed values that the program set or --arg kept, by name and id. */
#include "output/text/values.h"
#include "output/report/section.h"
#include "reader/analysis/events/readings.h"

#include <inttypes.h>

static void *gather(struct tl_report *report) {
    struct tl_value_stats stats = tl_value_stats_of(report->capture, report->selection);
    return stats.values.count ? TL_FIGURES(stats) : NULL;
}

static void release(void *figures) {
    tl_value_stats_release(figures);
    tl_free(figures);
}

static struct tl_bytes last_of(const struct tl_value_summary *value) {
    return (struct tl_bytes){value->last.bytes, value->last.size};
}

static void add_row(struct tl_table *table, const struct tl_capture *capture,
                    const struct tl_value_summary *value) {
    const struct tl_extremes *extremes = &value->extremes;
    tl_table_count(table, value->count);
    tl_table_cell(table, "%s%s", tl_show_type(value->type, value->last_flags), value->is_array ? "[]" : "");
    tl_table_cell(table, "%s", extremes->known ? tl_show_rounded(value->type, extremes->min).text : "");
    tl_table_cell(table, "%s", extremes->known ? tl_show_rounded(value->type, extremes->max).text : "");
    char *last = tl_show_value(value->type, value->last_flags | value->is_array, last_of(value));
    tl_table_cell(table, "%s", value->type == TL_VALUE_UNREADABLE ? "-" : last);
    tl_free(last);
    if (value->id)
        tl_table_cell(table, "%#" PRIx64, value->id);
    else
        tl_table_blank(table);
    tl_table_cell(table, "%s", value->function ? tl_capture_site(capture, value->function)->name : "");
    tl_table_cell(table, "%s", tl_capture_site(capture, value->site)->name);
}

static void print(const struct tl_report *report, const void *figures) {
    static const struct tl_column columns[] = {{.title = "count"},
                                               {"type", true, TL_STYLE_DIM},
                                               {.title = "min"},
                                               {.title = "max"},
                                               {.title = "last", .left = true},
                                               {"id", false, TL_STYLE_DIM},
                                               {.title = "function", .left = true},
                                               {.title = "name", .left = true},
                                               {0}};
    const struct tl_value_stats *stats = figures;
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(stats->values.count, report->rows); i++)
        add_row(&table, report->capture, &stats->values.items[i]);
    tl_report_table(report, "Values", &table, stats->values.count);
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    TL_JSON_EACH_IF_ANY (json, "values", value, &((const struct tl_value_stats *)figures)->values) {
        tl_json_text(json, "name", tl_capture_site(report->capture, value->site)->name);
        if (value->function)
            tl_json_text(json, "function", tl_capture_site(report->capture, value->function)->name);
        tl_json_count(json, "id", value->id);
        tl_json_text(json, "type", tl_show_type(value->type, value->last_flags));
        tl_json_flag(json, "array", value->is_array);
        tl_json_count(json, "count", value->count);
        if (value->extremes.known) {
            tl_json_number(json, "min", value->type, value->extremes.min);
            tl_json_number(json, "max", value->type, value->extremes.max);
        }
        tl_json_value(json, "last", value->type, value->is_array, last_of(value));
        if (value->last_flags & TL_VALUE_IS_CUT) tl_json_flag(json, "cut", true);
    }
}

const struct tl_report_section tl_values_section = {gather, print, write_json, release};
