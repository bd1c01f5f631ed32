/* What was recorded, for how long and on which threads. */
#include "base/map.h"
#include "cli/report/section.h"
#include "cli/units.h"

static void print_threads(const struct tl_report *report) {
    struct tl_map tids = {0}; /* an exec keeps both ids */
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
    putchar('\n');
}

static void add_json(const struct tl_report *report, const void *figures, json_t *root) {
    (void)figures;
    const struct tl_capture *capture = report->capture;
    tl_json_set_count(root, "schema", 1);
    tl_json_set_flag(root, "complete", tl_capture_is_complete(capture));
    tl_json_set_count(root, "lost_events", tl_lost_events(capture));
    tl_json_set_warnings(root, &report->warnings);

    const char *command = tl_capture_metadata(capture, "command");
    if (command) tl_json_set_text(root, "command", command);
    tl_json_set_count(root, "duration_ns", tl_capture_ns(capture, tl_capture_length(capture)));
    TL_EACH (thread, &tl_capture_catalog(capture)->threads)
        if (tl_selects_thread(report->selection, thread->id))
            tl_json_set_thread(tl_json_add_item(root, "threads"), capture, thread);
}

const struct tl_report_section tl_overview_section = {.print = print, .add_json = add_json};
