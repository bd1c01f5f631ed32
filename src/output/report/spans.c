/* The table of functions and zones. */
#include "output/report/spans.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "output/report/cost.h"
#include "output/report/shares.h"
#include "output/text/site_names.h"
#include "reader/analysis/combined/remarks.h"

#include <stdlib.h>

struct group {
    const struct tl_thread_record *thread;
    struct tl_span_stats stats;
    struct tl_span_shares shares;
    struct tl_measuring_cost cost;
};

struct figures {
    struct tl_span_stats all;
    struct tl_span_shares shares;
    struct tl_measuring_cost cost;
    TL_ARRAY(struct group) threads; /* under --by-thread */
};

static uint64_t sort_value(const struct tl_site_stats *site, enum tl_sort_key key) {
    switch (key) {
    case TL_SORT_TOTAL: return site->total_ns;
    case TL_SORT_SELF: return site->self_ns;
    case TL_SORT_CALLS: return site->calls;
    case TL_SORT_P50: return site->p50_ns;
    case TL_SORT_P99: return site->p99_ns;
    case TL_SORT_MAX: return site->max_ns;
    case TL_SORT_NAME: break;
    }
    return 0;
}

static int compare_sites(const void *left, const void *right, void *context) {
    const struct tl_report *report = context;
    const struct tl_site_stats *a = left;
    const struct tl_site_stats *b = right;
    int order = TL_COMPARE(sort_value(b, report->sort), sort_value(a, report->sort));
    return order ? order : tl_report_compare_names(report, a->site, b->site);
}

static struct tl_span_stats sorted_stats(struct tl_report *report, const struct tl_selection *selection) {
    struct tl_span_stats stats = tl_span_stats_of(report->capture, selection);
    if (stats.sites.count)
        qsort_r(stats.sites.items, stats.sites.count, sizeof *stats.sites.items, compare_sites, report);
    return stats;
}

/* Warns of the hooks that --budget switched off, and returns whether there are any. */
static bool warn_about_budget(struct tl_report *report) {
    enum { NAMED = 5 };
    size_t count = 0;
    char *names = tl_strdup("");
    TL_EACH (site, &tl_capture_catalog(report->capture)->sites) {
        if (!site->switched_off || ++count > NAMED) continue;
        char *longer = tl_format("%s%s%s", names, count > 1 ? ", " : "", site->name);
        tl_free(names);
        names = longer;
    }
    if (count)
        tl_warn(&report->warnings,
                "the budget switched off %s of the busiest hooks, so their figures are partial and their "
                "later time counts as their callers' self time: %s%s",
                tl_show_count(count).text, names,
                count > NAMED ? " and others, which -n 0 shows as partial" : "");
    tl_free(names);
    return count;
}

struct tl_measuring_cost tl_warn_about_spans(struct tl_report *report, const struct tl_span_stats *stats) {
    struct tl_measuring_cost cost = tl_measuring_cost_of(report->capture, report->selection, stats->calls);
    if (stats->sites.count && !warn_about_budget(report)) tl_warn_about_cost(report, stats, &cost);
    return cost;
}

static tl_group_writer write_group;

static void *gather(struct tl_report *report) {
    struct tl_span_stats all = sorted_stats(report, report->selection);
    if (!all.sites.count) return NULL;
    struct figures *figures = TL_NEW(struct figures);
    figures->all = all;
    figures->cost = tl_warn_about_spans(report, &all);
    report->shows_cost = true;
    figures->shares = tl_span_shares_of(report->capture, report->selection, TL_ACTIVITY_WINDOW_SIZE);
    struct tl_report_group group;
    for (size_t position = 0; report->by_thread && tl_report_next_group(report, &position, &group);) {
        struct tl_span_stats stats = sorted_stats(report, &group.selection);
        if (!stats.sites.count) continue;
        struct tl_span_shares shares =
            tl_span_shares_of(report->capture, &group.selection, TL_ACTIVITY_WINDOW_SIZE);
        TL_PUSH(&figures->threads,
                (struct group){group.thread, stats, shares,
                               tl_measuring_cost_of(report->capture, &group.selection, stats.calls)});
    }
    TL_EACH (each, &figures->threads) tl_report_add_thread_group(report, each->thread, write_group, each);
    return figures;
}

static void release(void *context) {
    struct figures *figures = context;
    tl_span_stats_release(&figures->all);
    tl_span_shares_release(&figures->shares);
    TL_EACH (group, &figures->threads) {
        tl_span_stats_release(&group->stats);
        tl_span_shares_release(&group->shares);
    }
    TL_RELEASE(&figures->threads);
    tl_free(figures);
}

static void add_worst(struct tl_table *table, const struct tl_capture *capture,
                      const struct tl_site_stats *site, bool with_thread) {
    if (!site->durations.count) {
        for (int i = 0; i < 3; i++) tl_table_cell(table, "-");
        for (int i = 0; i < 2; i++) tl_table_blank(table);
        return;
    }
    tl_table_time(table, site->p50_ns);
    tl_table_time(table, site->p99_ns);
    tl_table_cell(table, "%s%s", site->max_paused ? "*" : "", tl_show_time(site->max_ns).text);
    tl_table_cell(table, "%s", tl_show_moment(site->max_start_ns).text);
    tl_table_thread(table, capture, with_thread ? site->max_thread : 0);
}

static void add_row(struct tl_table *table, const struct tl_site_names *names,
                    const struct tl_span_stats *stats, const struct tl_site_stats *site, bool with_thread) {
    const char *bound = site->unfinished ? "≥ " : "";
    tl_table_count(table, site->calls);
    tl_table_cell(table, "%s%s", bound, tl_show_time(site->total_ns).text);
    tl_table_cell(table, "%s%s", bound, tl_show_time(site->self_ns).text);
    tl_table_share(table, site->self_ns, stats->self_ns);
    add_worst(table, names->capture, site, with_thread);
    char *name = tl_name_with_site_twins(tl_site_name(names, site->site), names->capture, site->site);
    uint64_t off = tl_capture_site(names->capture, site->site)->switched_off;
    if (off)
        tl_table_cell(table, "%s  (partial: off from %s)", name,
                      tl_show_moment(tl_capture_ns(names->capture, off)).text);
    else if (site->unfinished)
        tl_table_cell(table, "%s  (%s unfinished)", name, tl_show_count(site->unfinished).text);
    else
        tl_table_cell(table, "%s", name);
    tl_free(name);
}

struct reason {
    const char *text;
    char *names; /* of the sites that are unfinished for this reason */
};

static void print_reasons(const struct tl_site_names *names, const struct tl_site_stats *sites,
                          size_t count) {
    TL_ARRAY(struct reason) all = {0};
    struct tl_intern numbers = {0};
    for (const struct tl_site_stats *site = sites; site < sites + count; site++) {
        if (!site->unfinished) continue;
        char *name = tl_site_name(names, site->site);
        tl_remarks texts = tl_unfinished_reasons(names->capture, site->site, site->partial);
        TL_EACH (text, &texts) {
            size_t number = tl_intern(&numbers, tl_text_key(*text));
            TL_EXTEND(&all, number);
            char *before = all.items[number - 1].names;
            all.items[number - 1] =
                (struct reason){*text, before ? tl_format("%s, %s", before, name) : tl_strdup(name)};
            tl_free(before);
        }
        TL_RELEASE(&texts);
        tl_free(name);
    }
    TL_EACH (reason, &all) {
        tl_report_note("unfinished in %s: %s", reason->names, reason->text);
        tl_free(reason->names);
    }
    TL_RELEASE(&all);
    tl_intern_release(&numbers);
}

static void print_notes(const struct tl_report *report, const struct tl_site_names *names,
                        const struct tl_span_stats *stats, size_t shown) {
    bool unfinished = false;
    bool paused = false;
    bool partial = false;
    for (const struct tl_site_stats *site = stats->sites.items; site < stats->sites.items + shown; site++) {
        unfinished |= site->unfinished != 0;
        paused |= site->max_paused;
        partial |= site->partial && !tl_capture_site(report->capture, site->site)->switched_off;
    }
    tl_report_note_rest(report, stats->sites.count);
    if (unfinished)
        tl_report_note(
            "≥ at least: a call whose end was not seen counts as far as it was, and not in median, "
            "p99 or worst");
    print_reasons(names, stats->sites.items, shown);
    if (paused || stats->paused_ns > stats->self_ns / 100)
        tl_report_note("%sthe profiler held threads up for %s in all, which counts in every time but self",
                       paused ? "* held up: " : "", tl_show_time(stats->paused_ns).text);
    if (partial) tl_report_note("these figures are partial: some events are missing");
}

static char *describe(const struct tl_span_stats *stats, const struct tl_measuring_cost *cost) {
    char *ending = tl_describe_cost(cost);
    char *text = tl_format("%s, %s of self time%s", tl_show_amount(stats->calls, "call", "calls").text,
                           tl_show_time(stats->self_ns).text, ending);
    tl_free(ending);
    return text;
}

static void print_table(const struct tl_report *report, const struct tl_thread_record *thread,
                        const struct tl_span_stats *stats, const struct tl_span_shares *shares,
                        const struct tl_measuring_cost *cost) {
    static const struct tl_column columns[] = {{.title = "calls"},
                                               {.title = "total"},
                                               {.title = "self"},
                                               {.title = "self%"},
                                               {.title = "median"},
                                               {.title = "p99"},
                                               {.title = "worst"},
                                               {"at", false, TL_STYLE_DIM},
                                               {"on", true, TL_STYLE_DIM},
                                               {.title = "name", .left = true},
                                               {0}};
    char *detail = describe(stats, cost);
    tl_report_group_heading(report, thread, "Spans", detail);
    tl_free(detail);

    struct tl_site_names names = {.capture = report->capture};
    TL_EACH (site, &stats->sites) tl_site_names_add(&names, site->site);
    size_t shown = TL_MIN(stats->sites.count, report->rows);
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++) add_row(&table, &names, stats, &stats->sites.items[i], !thread);
    tl_table_print(&table);
    print_notes(report, &names, stats, shown);
    tl_site_names_release(&names);
    tl_print_shares(report, thread, stats, shares);
}

static void print(const struct tl_report *report, const void *context) {
    const struct figures *figures = context;
    if (report->tree) return;
    if (!figures->threads.count) print_table(report, NULL, &figures->all, &figures->shares, &figures->cost);
    TL_EACH (group, &figures->threads)
        print_table(report, group->thread, &group->stats, &group->shares, &group->cost);
}

void tl_json_write_site_stats(struct tl_json *json, const struct tl_capture *capture,
                              const struct tl_site_stats *site) {
    tl_json_count(json, "calls", site->calls);
    tl_json_count(json, "unfinished", site->unfinished);
    tl_remarks reasons =
        site->unfinished ? tl_unfinished_reasons(capture, site->site, site->partial) : (tl_remarks){0};
    tl_json_texts(json, "unfinished_reasons", reasons.items, reasons.count);
    TL_RELEASE(&reasons);
    tl_json_flag(json, "partial", site->partial);
    uint64_t off = tl_capture_site(capture, site->site)->switched_off;
    if (off) tl_json_count(json, "switched_off_ns", tl_capture_ns(capture, off));
    tl_json_count(json, "total_ns", site->total_ns);
    tl_json_count(json, "self_ns", site->self_ns);
    tl_json_count(json, "unfinished_ns", site->unfinished_ns);
    tl_json_count(json, "p50_ns", site->p50_ns);
    tl_json_count(json, "p99_ns", site->p99_ns);
    tl_json_count(json, "max_ns", site->max_ns);
    if (!site->durations.count) return;
    tl_json_count(json, "max_start_ns", site->max_start_ns);
    tl_json_count(json, "max_tid", tl_capture_thread(capture, site->max_thread)->tid);
    tl_json_flag(json, "max_paused", site->max_paused);
}

static void write_sites(struct tl_json *json, const struct tl_capture *capture,
                        const struct tl_span_stats *stats, const struct tl_span_shares *shares) {
    TL_JSON_EACH_IF_ANY (json, "spans", site, &stats->sites) {
        tl_json_write_site(json, capture, site->site);
        tl_json_write_site_stats(json, capture, site);
        tl_json_write_share(json, capture, shares, site->site);
    }
}

static void write_group(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct group *group = context;
    write_sites(json, report->capture, &group->stats, &group->shares);
}

static void write_json(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct figures *figures = context;
    tl_json_write_cost(json, &figures->cost);
    tl_json_count(json, "paused_ns", figures->all.paused_ns);
    write_sites(json, report->capture, &figures->all, &figures->shares);
}

const struct tl_report_section tl_spans_section = {gather, print, write_json, release};
