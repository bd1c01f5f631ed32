#include "output/report/cost.h"

#include "core/base/text.h"
#include "core/base/units.h"

enum { COSTLY_PERCENT = 10, COSTLY_NS = 10000000 };

static bool says_nothing(const struct tl_measuring_cost *cost) {
    return cost->basis == TL_COST_UNKNOWN && !cost->ns;
}

char *tl_describe_cost(const struct tl_measuring_cost *cost) {
    struct tl_shown time = tl_show_time(cost->ns);
    if (says_nothing(cost)) return tl_strdup("");
    if (cost->basis == TL_COST_MEASURED) return tl_format("; measuring cost about %s", time.text);
    if (cost->basis == TL_COST_SMALL)
        return tl_format("; measuring cost under %s", tl_show_time(cost->most_ns).text);
    return tl_format("; measuring cost unknown, at least %s", time.text);
}

void tl_json_write_cost(struct tl_json *json, const struct tl_measuring_cost *cost) {
    if (says_nothing(cost)) return;
    tl_json_count(json, "measuring_cost_ns", cost->ns);
    tl_json_flag(json, "measuring_cost_is_lower_bound", cost->basis != TL_COST_MEASURED);
    if (cost->basis == TL_COST_SMALL) tl_json_count(json, "measuring_cost_max_ns", cost->most_ns);
}

void tl_warn_about_cost(struct tl_report *report, const struct tl_span_stats *stats,
                        const struct tl_measuring_cost *cost) {
    uint64_t run_ns = TL_MAX(tl_report_length_ns(report), stats->self_ns);
    uint64_t taken_ns = cost->ns + stats->paused_ns - TL_MIN(cost->meters_ns, stats->paused_ns);
    if (cost->ns < COSTLY_NS || taken_ns < run_ns / 100 * COSTLY_PERCENT || !stats->calls) return;
    const struct tl_site_stats *busiest = stats->sites.items;
    TL_EACH (site, &stats->sites)
        if (site->calls > busiest->calls) busiest = site;
    const struct tl_site *site = tl_capture_site(report->capture, busiest->site);
    tl_warn(&report->warnings,
            "measuring took %s %.0f%% of the time, or %s a call, which inflates short functions and their "
            "callers; %sleave out the busiest, such as %s (%s calls)",
            cost->basis == TL_COST_MEASURED ? "about" : "at least",
            TL_MIN(100 * (double)taken_ns / (double)run_ns, 100.0),
            tl_show_time(cost->ns / stats->calls).text,
            site->kind == TL_SITE_HOOK ? "record with --budget 10, or " : "", site->name,
            tl_show_count(busiest->calls).text);
}
