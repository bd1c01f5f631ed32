#include "output/report/section.h"

#include "core/base/text.h"
#include "core/base/units.h"

struct tl_report tl_report_briefly(const struct tl_report *report, size_t rows) {
    struct tl_report brief = *report;
    if (!report->rows_are_given) brief.rows = rows;
    return brief;
}

void tl_report_heading(const char *title, const char *detail) {
    putchar('\n');
    tl_print(TL_STYLE_BOLD, "%s", title);
    if (detail) tl_print(TL_STYLE_PLAIN, ": %s", detail);
    putchar('\n');
}

void tl_report_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tl_vformat(format, arguments);
    va_end(arguments);
    tl_print(TL_STYLE_DIM, "  %s", text);
    putchar('\n');
    tl_free(text);
}

void tl_report_note_rest(const struct tl_report *report, size_t count) {
    if (count > report->rows)
        tl_report_note("and %s more; -n 0 shows all", tl_show_count(count - report->rows).text);
}

void tl_report_table(const struct tl_report *report, const char *title, struct tl_table *table,
                     size_t count) {
    tl_report_heading(title, NULL);
    tl_table_print(table);
    tl_report_note_rest(report, count);
}

void tl_table_thread(struct tl_table *table, const struct tl_capture *capture, uint32_t id) {
    const struct tl_thread_record *thread = tl_capture_thread(capture, id);
    if (id && tl_capture_catalog(capture)->threads.count > 1)
        tl_table_cell(table, "%.15s%s%u", thread->name, *thread->name ? "/" : "", thread->tid);
    else
        tl_table_blank(table);
}

uint64_t tl_report_length_ns(const struct tl_report *report) {
    uint64_t until = TL_MIN(report->selection->until, tl_capture_length(report->capture));
    return tl_capture_ns(report->capture, until - TL_MIN(report->selection->since, until));
}

bool tl_report_next_group(const struct tl_report *report, size_t *position, struct tl_report_group *group) {
    *group = (struct tl_report_group){.selection = *report->selection};
    if (!report->by_thread) return (*position)++ == 0;
    const struct tl_catalog *catalog = tl_capture_catalog(report->capture);
    while (*position < catalog->threads.count) {
        group->thread = &catalog->threads.items[(*position)++];
        group->selection.threads = &group->thread->id;
        group->selection.thread_count = 1;
        if (tl_selects_thread(report->selection, group->thread->id)) return true;
    }
    return false;
}

void tl_report_group_heading(const struct tl_report *report, const struct tl_thread_record *thread,
                             const char *title, const char *detail) {
    if (!thread) {
        tl_report_heading(title, detail);
        return;
    }
    char *full = tl_format("%s on thread %s%s(tid %u, pid %u)", title, thread->name, *thread->name ? " " : "",
                           thread->tid, tl_capture_process(report->capture, thread->process)->pid);
    tl_report_heading(full, detail);
    tl_free(full);
}

void tl_json_write_thread(struct tl_json *json, const struct tl_capture *capture,
                          const struct tl_thread_record *thread) {
    tl_json_count(json, "pid", tl_capture_process(capture, thread->process)->pid);
    tl_json_count(json, "tid", thread->tid);
    tl_json_text(json, "name", thread->name);
}

void tl_report_add_thread_group(struct tl_report *report, const struct tl_thread_record *thread,
                                tl_group_writer *write, const void *group) {
    if (!thread || !report->json) return;
    size_t place = tl_map_get(&report->thread_places, thread->id);
    if (!place) {
        TL_PUSH(&report->thread_items, (struct tl_thread_item){.thread = thread});
        place = report->thread_items.count;
        tl_map_set(&report->thread_places, thread->id, place);
    }
    TL_PUSH(&report->thread_items.items[place - 1].groups, (struct tl_thread_group){write, group});
}

int tl_report_compare_names(const struct tl_report *report, uint32_t site, uint32_t other) {
    int order =
        strcmp(tl_capture_site(report->capture, site)->name, tl_capture_site(report->capture, other)->name);
    return order ? order : TL_COMPARE(site, other);
}
