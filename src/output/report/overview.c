/* What was recorded, for how long and on which threads. */
#include "core/base/map.h"
#include "core/base/units.h"
#include "core/capture/event_walk.h"
#include "output/report/cost.h"

static void print_threads(const struct tl_report *report) {
    struct tl_map tids = {0}; /* An exec adds a thread to the catalog, with the same pid and tid. */
    struct tl_map pids = {0};
    TL_EACH (thread, &tl_capture_catalog(report->capture)->threads) {
        if (!tl_selects_thread(report->selection, thread->id)) continue;
        uint64_t pid = tl_capture_process(report->capture, thread->process)->pid;
        tl_map_set(&pids, pid, 1);
        tl_map_set(&tids, pid << 32 | thread->tid, 1);
    }
    printf(", %s", tl_show_amount(tids.count, "thread", "threads").text);
    if (pids.count > 1) printf(" in %s processes", tl_show_count(pids.count).text);
    tl_map_release(&tids);
    tl_map_release(&pids);
}

/* Returns false if the table of spans shows the measuring cost, or if only samples were recorded. */
static bool find_cost(const struct tl_report *report, struct tl_measuring_cost *cost) {
    uint32_t kinds =
        TL_EVENT_BIT(TL_EVENT_ALLOCATION) | TL_EVENT_BIT(TL_EVENT_IO) | TL_EVENT_BIT(TL_EVENT_GC_PHASE);
    bool is_instrumented = tl_capture_has_events(report->capture, kinds);
    TL_EACH (counter, &tl_capture_catalog(report->capture)->counters)
        is_instrumented |= tl_is_cost_counter(counter);
    if (report->shows_cost || !is_instrumented || !tl_measuring_cost_ns(report->capture, 1)) return false;
    *cost = tl_measuring_cost_of(report->capture, report->selection, 0);
    return true;
}

static void print_cost(const struct tl_report *report) {
    struct tl_measuring_cost cost;
    if (!find_cost(report, &cost)) return;
    char *text = tl_describe_cost(&cost);
    fputs(*text ? text : "; measuring cost unknown", stdout);
    tl_free(text);
}

static void print(const struct tl_report *report, const void *figures) {
    (void)figures;
    const struct tl_capture *capture = report->capture;
    const struct tl_selection *selection = report->selection;
    const char *command = tl_capture_metadata(capture, "command");
    if (command) {
        tl_print(TL_STYLE_BOLD, "%s", command);
        putchar('\n');
    }
    if (selection->since || selection->until < tl_capture_length(capture))
        printf("%s from %s, of ", tl_show_time(tl_report_length_ns(report)).text,
               tl_show_moment(tl_capture_ns(capture, selection->since)).text);
    printf("%s recorded", tl_show_time(tl_capture_ns(capture, tl_capture_length(capture))).text);
    print_threads(report);
    if (!tl_capture_is_complete(capture)) tl_print(TL_STYLE_WARNING, ", incomplete");
    if (tl_lost_events(capture))
        tl_print(TL_STYLE_WARNING, ", %s lost",
                 tl_show_amount(tl_lost_events(capture), "event", "events").text);
    print_cost(report);
    putchar('\n');
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    (void)figures;
    const struct tl_capture *capture = report->capture;
    tl_json_count(json, "schema", 1);
    tl_json_flag(json, "complete", tl_capture_is_complete(capture));
    tl_json_count(json, "lost_events", tl_lost_events(capture));
    tl_json_write_warnings(json, &report->warnings);

    const char *command = tl_capture_metadata(capture, "command");
    if (command) tl_json_text(json, "command", command);
    tl_json_count(json, "duration_ns", tl_capture_ns(capture, tl_capture_length(capture)));
    struct tl_measuring_cost cost;
    if (find_cost(report, &cost)) tl_json_write_cost(json, &cost);
    TL_JSON_ARRAY_IF_ANY (json, "threads")
        TL_EACH (thread, &tl_capture_catalog(capture)->threads)
            if (tl_selects_thread(report->selection, thread->id))
                TL_JSON_OBJECT (json, NULL) tl_json_write_thread(json, capture, thread);
}

const struct tl_report_section tl_overview_section = {.print = print, .write_json = write_json};
