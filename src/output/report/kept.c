/* The time ranges that a flight recording kept, and which figures cover the whole run. */
#include "core/base/units.h"
#include "core/totals/run_totals.h"
#include "output/report/section.h"

enum { LISTED_RANGES = 5 };

static void *gather(struct tl_report *report) {
    struct tl_run_totals totals;
    return tl_run_totals_read(report->capture, &totals) ? TL_FIGURES(totals) : NULL;
}

static void release(void *figures) {
    tl_run_totals_release(figures);
    tl_free(figures);
}

static void print_ranges(const struct tl_report *report, const struct tl_time_ranges *kept) {
    uint64_t ticks = 0;
    TL_EACH (range, kept) ticks += range->until - range->since;
    printf("kept %s", kept->count ? tl_show_time(tl_capture_ns(report->capture, ticks)).text : "nothing");
    size_t listed = TL_MIN(kept->count, tl_report_briefly(report, LISTED_RANGES).rows);
    for (size_t i = 0; i < listed; i++)
        printf("%s %s to %s", i ? "," : ":",
               tl_show_moment(tl_capture_ns(report->capture, kept->items[i].since)).text,
               tl_show_moment(tl_capture_ns(report->capture, kept->items[i].until)).text);
    if (listed < kept->count) printf(" and %zu more", kept->count - listed);
    putchar('\n');
}

static void print(const struct tl_report *report, const void *figures) {
    const struct tl_run_totals *totals = figures;
    print_ranges(report, &totals->kept);
    TL_EACH (trigger, &totals->triggers) {
        tl_print(TL_STYLE_BOLD, "%s", trigger->text);
        printf(" fired %s", tl_show_amount(trigger->fired, "time", "times").text);
        if (trigger->kept < trigger->fired)
            printf("; kept the slowest %s", tl_show_count(trigger->kept).text);
        putchar('\n');
    }
    if (!tl_selects_all(report->selection) || report->by_thread || report->tree)
        tl_report_note(
            "These figures cover only what was kept. A report without options covers the whole run.");
    else
        tl_report_note("Spans' calls and times, and frames, cover the whole run. All other figures cover "
                       "only what was kept.");
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    const struct tl_run_totals *totals = figures;
    TL_JSON_OBJECT (json, "flight") {
        TL_JSON_EACH (json, "kept", range, &totals->kept) {
            tl_json_count(json, "since_ns", tl_capture_ns(report->capture, range->since));
            tl_json_count(json, "until_ns", tl_capture_ns(report->capture, range->until));
        }
        TL_JSON_EACH (json, "triggers", trigger, &totals->triggers) {
            tl_json_text(json, "trigger", trigger->text);
            tl_json_count(json, "fired", trigger->fired);
            tl_json_count(json, "kept", trigger->kept);
        }
        TL_JSON_ARRAY (json, "whole_run")
            if (tl_selects_all(report->selection)) {
                tl_json_text(json, NULL, "spans");
                tl_json_text(json, NULL, "frames");
            }
    }
}

const struct tl_report_section tl_kept_section = {gather, print, write_json, release};
