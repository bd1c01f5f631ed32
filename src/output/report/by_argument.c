/* report --by-arg: each function's calls, grouped by a kept value. */
#include "reader/analysis/spans/by_argument.h"

#include "code/symbols/nearest.h"
#include "output/report/section.h"
#include "output/text/site_names.h"
#include "output/text/values.h"
#include "reader/analysis/spans/span_stats.h"

static void warn_of_none(struct tl_report *report) {
    struct tl_nearest nearest = {.wanted = report->by_argument};
    TL_EACH (site, &tl_capture_catalog(report->capture)->sites)
        if (site->use == TL_LABEL_VALUE) tl_nearest_offer(&nearest, site->name);
    char *hint = tl_nearest_finish(&nearest);
    tl_warn(&report->warnings, "no finished call has a value '%s' from record --arg%s", report->by_argument,
            hint);
    tl_free(hint);
}

static void *gather(struct tl_report *report) {
    if (!report->by_argument) return NULL;
    tl_argument_groups groups = tl_group_by_argument(report->capture, report->selection, report->by_argument);
    TL_EACH (group, &groups)
        if (!(group->flags & TL_VALUE_IS_MISSING)) return TL_FIGURES(groups);
    if (groups.count)
        tl_warn(&report->warnings, "the value '%s' is missing from every call", report->by_argument);
    else
        warn_of_none(report);
    tl_argument_groups_release(&groups);
    return NULL;
}

static void release(void *groups) {
    tl_argument_groups_release(groups);
    tl_free(groups);
}

static uint64_t percentile_ns(const struct tl_capture *capture, const struct tl_argument_group *group,
                              unsigned percent) {
    return tl_capture_ns(capture, tl_percentile(&group->durations, percent, group->max));
}

static void print(const struct tl_report *report, const void *figures) {
    const struct tl_column columns[] = {{.title = "calls"},
                                        {.title = "total"},
                                        {.title = "median"},
                                        {.title = "p99"},
                                        {.title = "worst"},
                                        {"at", false, TL_STYLE_DIM},
                                        {"name", true, TL_STYLE_DIM},
                                        {.title = "value", .left = true},
                                        {0}};
    const tl_argument_groups *groups = figures;
    const struct tl_capture *capture = report->capture;
    struct tl_table table = {.columns = columns};
    for (const struct tl_argument_group *group = groups->items;
         group < groups->items + TL_MIN(groups->count, report->rows); group++) {
        tl_table_count(&table, group->durations.count);
        tl_table_time(&table, tl_capture_ns(capture, group->total));
        tl_table_time(&table, percentile_ns(capture, group, 50));
        tl_table_time(&table, percentile_ns(capture, group, 99));
        tl_table_time(&table, tl_capture_ns(capture, group->max));
        tl_table_cell(&table, "%s", tl_show_moment(tl_capture_ns(capture, group->max_start)).text);
        tl_table_cell(&table, "%s", tl_capture_site(capture, group->site)->name);
        char *value = tl_show_whole_value(group->type, group->flags, group->value);
        tl_table_cell(&table, "%s", group->is_rest ? "(all later values)" : value);
        tl_free(value);
    }
    tl_report_heading("Calls by value", report->by_argument);
    tl_table_print(&table);
    tl_report_note_rest(report, groups->count);
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    const struct tl_capture *capture = report->capture;
    TL_JSON_EACH_IF_ANY (json, "by_arg", group, (const tl_argument_groups *)figures) {
        tl_json_write_site(json, capture, group->site);
        if (!group->is_rest) tl_json_value(json, "value", group->type, false, group->value);
        if (group->flags & TL_VALUE_IS_MISSING) tl_json_flag(json, "missing", true);
        if (group->flags & TL_VALUE_IS_CUT) tl_json_flag(json, "cut", true);
        tl_json_count(json, "calls", group->durations.count);
        tl_json_count(json, "total_ns", tl_capture_ns(capture, group->total));
        tl_json_count(json, "p50_ns", percentile_ns(capture, group, 50));
        tl_json_count(json, "p99_ns", percentile_ns(capture, group, 99));
        tl_json_count(json, "max_ns", tl_capture_ns(capture, group->max));
        tl_json_count(json, "max_start_ns", tl_capture_ns(capture, group->max_start));
    }
}

const struct tl_report_section tl_by_argument_section = {gather, print, write_json, release};
