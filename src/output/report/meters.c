/* What hooked functions cost by each meter of `record --meter`. */
#include "core/base/units.h"
#include "output/report/section.h"
#include "output/text/site_names.h"
#include "reader/analysis/spans/costs.h"

#include <stdlib.h>

static const struct meter {
    const char *title, *unit;
    struct tl_shown (*show)(uint64_t cost);
} meters[TL_SPAN_METERS] = {
    [TL_BY_CYCLES] = {"Cycles", "cycles", tl_show_count},
    [TL_BY_CPU] = {"CPU time", "ns", tl_show_time},
    [TL_BY_USER] = {"User time", "ns", tl_show_time},
    [TL_BY_MALLOCS] = {"Allocations", "allocations", tl_show_count},
};

struct group {
    const struct tl_thread_record *thread;
    struct tl_cost_stats stats;
};

/* The first group covers all selected threads. Under --by-thread, one for each thread follows. */
typedef TL_ARRAY(struct group) group_list;

static uint64_t sort_value(const struct tl_site_cost *cost, enum tl_sort_key key) {
    switch (key) {
    case TL_SORT_CALLS: return cost->calls;
    case TL_SORT_MAX: return cost->max;
    case TL_SORT_NAME: return 0;
    default: return cost->total;
    }
}

static int compare_costs(const void *left, const void *right, void *context) {
    const struct tl_report *report = context;
    const struct tl_site_cost *a = left;
    const struct tl_site_cost *b = right;
    int order = TL_COMPARE(sort_value(b, report->sort), sort_value(a, report->sort));
    return order ? order : tl_report_compare_names(report, a->site, b->site);
}

static void add_group(struct tl_report *report, const struct tl_report_group *group, group_list *groups) {
    struct tl_cost_stats stats = tl_cost_stats_of(report->capture, &group->selection);
    for (tl_site_costs *sites = stats.meters; sites < stats.meters + TL_SPAN_METERS; sites++)
        if (sites->count) qsort_r(sites->items, sites->count, sizeof *sites->items, compare_costs, report);
    if (stats.any) TL_PUSH(groups, (struct group){group->thread, stats});
}

static tl_group_writer write_group;

static void *gather(struct tl_report *report) {
    group_list groups = {0};
    struct tl_report_group group = {NULL, *report->selection};
    add_group(report, &group, &groups);
    if (!groups.count) return NULL;
    for (size_t position = 0; report->by_thread && tl_report_next_group(report, &position, &group);)
        add_group(report, &group, &groups);
    TL_EACH (each, &groups) tl_report_add_thread_group(report, each->thread, write_group, each);
    return TL_FIGURES(groups);
}

static void release(void *figures) {
    group_list *groups = figures;
    TL_EACH (group, groups) tl_cost_stats_release(&group->stats);
    TL_RELEASE(groups);
    tl_free(groups);
}

static void add_row(struct tl_table *table, const struct tl_site_names *names, const struct meter *meter,
                    const struct tl_site_cost *cost, bool with_thread) {
    tl_table_count(table, cost->calls);
    tl_table_cell(table, "%s%s", cost->unfinished ? "≥ " : "", meter->show(cost->total).text);
    tl_table_cell(table, "%s", cost->calls > cost->unfinished ? meter->show(cost->max).text : "-");
    tl_table_cell(table, "%s",
                  cost->max ? tl_show_moment(tl_capture_ns(names->capture, cost->max_start)).text : "");
    tl_table_thread(table, names->capture, with_thread && cost->max ? cost->max_thread : 0);
    char *name = tl_site_name(names, cost->site);
    tl_table_cell(table, "%s", name);
    tl_free(name);
}

static void print_table(const struct tl_report *report, const struct group *group, enum tl_span_meter meter) {
    static const struct tl_column columns[] = {{.title = "calls"},
                                               {.title = "total"},
                                               {.title = "worst"},
                                               {"at", false, TL_STYLE_DIM},
                                               {"on", true, TL_STYLE_DIM},
                                               {.title = "name", .left = true},
                                               {0}};
    const tl_site_costs *sites = &group->stats.meters[meter];
    struct tl_site_names names = {.capture = report->capture};
    TL_EACH (cost, sites) tl_site_names_add(&names, cost->site);
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(sites->count, report->rows); i++)
        add_row(&table, &names, &meters[meter], &sites->items[i], !group->thread);
    tl_report_group_heading(report, group->thread, meters[meter].title, "of each function with its callees");
    tl_table_print(&table);
    tl_report_note_rest(report, sites->count);
    if (meter != TL_BY_MALLOCS)
        tl_report_note(
            "each call includes a reading of the meter, which inflates short calls and their callers");
    tl_site_names_release(&names);
}

static void print(const struct tl_report *report, const void *figures) {
    const group_list *groups = figures;
    for (size_t i = groups->count > 1; i < groups->count; i++)
        for (enum tl_span_meter meter = 0; meter < TL_SPAN_METERS; meter++)
            if (groups->items[i].stats.meters[meter].count) print_table(report, &groups->items[i], meter);
}

static void write_meter(struct tl_json *json, const struct tl_capture *capture, const tl_site_costs *sites,
                        enum tl_span_meter meter) {
    tl_json_text(json, "name", tl_span_meter_name(meter));
    tl_json_text(json, "unit", meters[meter].unit);
    TL_JSON_EACH_IF_ANY (json, "functions", cost, sites) {
        tl_json_write_site(json, capture, cost->site);
        tl_json_count(json, "calls", cost->calls);
        tl_json_count(json, "unfinished", cost->unfinished);
        tl_json_count(json, "total", cost->total);
        tl_json_count(json, "max", cost->max);
        if (cost->calls == cost->unfinished) continue;
        tl_json_count(json, "max_start_ns", tl_capture_ns(capture, cost->max_start));
        tl_json_count(json, "max_tid", tl_capture_thread(capture, cost->max_thread)->tid);
    }
}

static void write_group(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct group *group = context;
    TL_JSON_ARRAY_IF_ANY (json, "meters")
        for (enum tl_span_meter meter = 0; meter < TL_SPAN_METERS; meter++)
            if (group->stats.meters[meter].count)
                TL_JSON_OBJECT (json, NULL)
                    write_meter(json, report->capture, &group->stats.meters[meter], meter);
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    write_group(report, ((const group_list *)figures)->items, json);
}

const struct tl_report_section tl_meters_section = {gather, print, write_json, release};
