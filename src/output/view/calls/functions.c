/* The report's tables of spans and of sampled functions, without its other sections. */
#include "core/totals/run_totals.h"
#include "output/report/cost.h"
#include "output/report/spans.h"
#include "output/text/site_names.h"
#include "output/view/calls/replies.h"

static void finish(struct tl_json *json, struct tl_report *report) {
    tl_warn_about_capture(&report->warnings, report->capture);
    tl_json_write_warnings(json, &report->warnings);
    tl_warnings_release(&report->warnings);
}

static void write_rows(struct tl_json *json, const struct tl_capture *capture,
                       const struct tl_span_stats *stats) {
    struct tl_site_names names = {.capture = capture};
    TL_EACH (site, &stats->sites) tl_site_names_add(&names, site->site);
    TL_JSON_EACH (json, "spans", site, &stats->sites) {
        tl_json_count(json, "site", site->site);
        char *label = tl_site_name(&names, site->site);
        if (strcmp(label, tl_capture_site(capture, site->site)->name) != 0)
            tl_json_text(json, "label", label);
        tl_free(label);
        tl_json_write_site_stats(json, capture, site);
        if (site->durations.count) tl_json_count(json, "max_thread", site->max_thread);
    }
    tl_site_names_release(&names);
}

static void write_coverage(struct tl_json *json, const struct tl_query *query) {
    struct tl_run_totals totals;
    if (!tl_run_totals_read(query->capture, &totals)) return;
    tl_json_flag(json, "whole_run", tl_selects_all(&query->selection));
    tl_run_totals_release(&totals);
}

void tl_route_functions(struct tl_query *query, struct tl_json *json) {
    struct tl_report report = {.capture = query->capture, .selection = &query->selection};
    struct tl_span_stats stats = tl_span_stats_of(query->capture, &query->selection);
    tl_json_count(json, "calls", stats.calls);
    tl_json_count(json, "self_ns", stats.self_ns);
    tl_json_count(json, "paused_ns", stats.paused_ns);
    write_coverage(json, query);
    write_rows(json, query->capture, &stats);
    struct tl_measuring_cost cost = tl_warn_about_spans(&report, &stats);
    tl_json_write_cost(json, &cost);
    if (query->files->kept)
        query->files->kept->stats = stats;
    else
        tl_span_stats_release(&stats);
    finish(json, &report);
}

void tl_route_sampled(struct tl_query *query, struct tl_json *json) {
    struct tl_report report = {
        .capture = query->capture, .selection = &query->selection, .json = true, .omits_lines = true};
    void *figures = tl_samples_section.gather(&report);
    if (figures) {
        tl_samples_section.write_json(&report, figures, json);
        tl_samples_section.release(figures);
    }
    finish(json, &report);
}
