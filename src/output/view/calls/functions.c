/* The report's tables of spans and of sampled functions, without its other sections. */
#include "core/totals/run_totals.h"
#include "output/report/cost.h"
#include "output/report/spans.h"
#include "output/text/site_names.h"
#include "output/view/calls/replies.h"

static void finish(json_t *root, struct tl_report *report) {
    tl_warn_about_capture(&report->warnings, report->capture);
    tl_json_set_warnings(root, &report->warnings);
    tl_warnings_release(&report->warnings);
}

static void add_rows(json_t *root, const struct tl_capture *capture, const struct tl_span_stats *stats) {
    struct tl_site_names names = {.capture = capture};
    TL_EACH (site, &stats->sites) tl_site_names_add(&names, site->site);
    json_object_set_new(root, "spans", json_array());
    TL_EACH (site, &stats->sites) {
        json_t *item = tl_json_add_item(root, "spans");
        tl_json_set_count(item, "site", site->site);
        char *label = tl_site_name(&names, site->site);
        if (strcmp(label, tl_capture_site(capture, site->site)->name) != 0)
            tl_json_set_text(item, "label", label);
        tl_free(label);
        tl_json_set_site_stats(item, capture, site);
        if (site->durations.count) tl_json_set_count(item, "max_thread", site->max_thread);
    }
    tl_site_names_release(&names);
}

static void add_coverage(json_t *root, const struct tl_query *query) {
    struct tl_run_totals totals;
    if (!tl_run_totals_read(query->capture, &totals)) return;
    tl_json_set_flag(root, "whole_run", tl_selects_all(&query->selection));
    tl_run_totals_release(&totals);
}

json_t *tl_route_functions(struct tl_query *query) {
    struct tl_report report = {.capture = query->capture, .selection = &query->selection};
    struct tl_span_stats stats = tl_span_stats_of(query->capture, &query->selection);
    json_t *root = json_object();
    tl_json_set_count(root, "calls", stats.calls);
    tl_json_set_count(root, "self_ns", stats.self_ns);
    tl_json_set_count(root, "paused_ns", stats.paused_ns);
    add_coverage(root, query);
    add_rows(root, query->capture, &stats);
    struct tl_measuring_cost cost = tl_warn_about_spans(&report, &stats);
    tl_json_set_cost(root, &cost);
    tl_span_stats_release(&stats);
    finish(root, &report);
    return root;
}

json_t *tl_route_sampled(struct tl_query *query) {
    struct tl_report report = {.capture = query->capture, .selection = &query->selection, .json = true};
    json_t *root = json_object();
    void *figures = tl_samples_section.gather(&report);
    if (figures) {
        tl_samples_section.add_json(&report, figures, root);
        tl_samples_section.release(figures);
        json_object_del(json_object_get(root, "samples"), "lines");
    }
    finish(root, &report);
    return root;
}
