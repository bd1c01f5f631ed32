/* Reads, writes and syncs, by path. */
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/capture/event_walk.h"
#include "output/report/section.h"
#include "reader/analysis/events/io_unseen.h"

enum { USUAL_ROWS = 15 };

struct group {
    const struct tl_thread_record *thread;
    struct tl_io_stats stats;
};

struct figures {
    struct tl_io_stats all;
    struct tl_io_bytes unseen;
    TL_ARRAY(struct group) threads; /* under --by-thread */
};

static tl_group_writer write_group;

static void *gather(struct tl_report *report) {
    struct figures figures = {.all = tl_io_stats_of(report->capture, report->selection)};
    if (tl_selects_all(report->selection)) figures.unseen = tl_io_unseen(report->capture, &figures.all);
    if (figures.unseen.read || figures.unseen.written) {
        tl_warn(&report->warnings,
                "IO is incomplete: the kernel counted at least %s more read and %s more written, as happens "
                "with Go, "
                "inline system calls and programs that ran without hooks",
                tl_show_size(figures.unseen.read).text, tl_show_size(figures.unseen.written).text);
    } else if (!figures.all.paths.count) {
        tl_io_stats_release(&figures.all);
        return NULL;
    }
    struct tl_report_group group;
    for (size_t position = 0; report->by_thread && tl_report_next_group(report, &position, &group);) {
        struct tl_io_stats stats = tl_io_stats_of(report->capture, &group.selection);
        if (stats.paths.count)
            TL_PUSH(&figures.threads, (struct group){group.thread, stats});
        else
            tl_io_stats_release(&stats);
    }
    TL_EACH (each, &figures.threads) tl_report_add_thread_group(report, each->thread, write_group, each);
    return TL_FIGURES(figures);
}

static void release(void *context) {
    struct figures *figures = context;
    tl_io_stats_release(&figures->all);
    TL_EACH (group, &figures->threads) tl_io_stats_release(&group->stats);
    TL_RELEASE(&figures->threads);
    tl_free(figures);
}

static void add_transfers(struct tl_table *table, uint64_t count, uint64_t bytes) {
    tl_table_cell(table, "%s", count ? tl_show_count(count).text : "");
    tl_table_cell(table, "%s", count ? tl_show_size(bytes).text : "");
}

static void add_row(struct tl_table *table, const struct tl_capture *capture, const struct tl_io_figures *row,
                    bool with_thread) {
    bool has_times = row->reads || row->writes || row->syncs;
    if (has_times)
        tl_table_time(table, tl_capture_ns(capture, row->time));
    else
        tl_table_cell(table, "?");
    add_transfers(table, row->reads, row->read_bytes);
    add_transfers(table, row->writes, row->written_bytes);
    tl_table_cell(table, "%s", row->syncs ? tl_show_count(row->syncs).text : "");
    if (has_times) {
        tl_table_cell(table, "%s %s", tl_show_time(tl_capture_ns(capture, row->slowest)).text,
                      tl_io_operation_name(row->slowest_operation));
        tl_table_cell(table, "%s", tl_show_moment(tl_capture_ns(capture, row->slowest_start)).text);
    } else {
        tl_table_blank(table);
        tl_table_blank(table);
    }
    tl_table_thread(table, capture, with_thread ? row->slowest_thread : 0);
    char *failed =
        tl_format("  (%s failed: %s)", tl_show_count(row->errors).text, strerror((int)row->last_error));
    char *unfinished = tl_format("  (%s never returned)", tl_show_count(row->unfinished).text);
    tl_table_cell(table, "%s%s%s", *row->path ? row->path : "[no path]", row->errors ? failed : "",
                  row->unfinished ? unfinished : "");
    tl_free(failed);
    tl_free(unfinished);
}

static void print_table(const struct tl_report *report, const struct tl_thread_record *thread,
                        const struct tl_io_stats *stats) {
    static const struct tl_column columns[] = {{.title = "time"},
                                               {.title = "reads"},
                                               {.title = "read"},
                                               {.title = "writes"},
                                               {.title = "written"},
                                               {.title = "syncs"},
                                               {.title = "slowest"},
                                               {"at", false, TL_STYLE_DIM},
                                               {"on", true, TL_STYLE_DIM},
                                               {.title = "path", .left = true},
                                               {0}};
    const struct tl_io_figures *all = &stats->all;
    char *detail =
        tl_format("%s read and %s written; %s took %s", tl_show_size(all->read_bytes).text,
                  tl_show_size(all->written_bytes).text,
                  tl_show_amount(all->reads + all->writes + all->syncs, "operation", "operations").text,
                  tl_show_time(tl_capture_ns(report->capture, all->time)).text);
    tl_report_group_heading(report, thread, "IO", detail);
    tl_free(detail);
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(stats->paths.count, report->rows); i++)
        add_row(&table, report->capture, &stats->paths.items[i], !thread);
    if (stats->paths.count) tl_table_print(&table);
    tl_report_note_rest(report, stats->paths.count);
    if (all->unfinished)
        tl_report_note("the bytes and time of %s that never returned are unknown",
                       tl_show_amount(all->unfinished, "call", "calls").text);
}

static void print(const struct tl_report *report, const void *context) {
    const struct figures *figures = context;
    struct tl_report brief = tl_report_briefly(report, USUAL_ROWS);
    if (!figures->threads.count) print_table(&brief, NULL, &figures->all);
    TL_EACH (group, &figures->threads) print_table(&brief, group->thread, &group->stats);
    if (figures->unseen.read || figures->unseen.written)
        tl_report_note("not seen: at least %s read and %s written", tl_show_size(figures->unseen.read).text,
                       tl_show_size(figures->unseen.written).text);
}

static void write_figures(struct tl_json *json, const struct tl_capture *capture,
                          const struct tl_io_figures *row) {
    tl_json_count(json, "read_bytes", row->read_bytes);
    tl_json_count(json, "written_bytes", row->written_bytes);
    tl_json_count(json, "reads", row->reads);
    tl_json_count(json, "writes", row->writes);
    tl_json_count(json, "syncs", row->syncs);
    tl_json_count(json, "errors", row->errors);
    tl_json_count(json, "unfinished", row->unfinished);
    if (row->errors) tl_json_count(json, "last_errno", row->last_error);
    tl_json_count(json, "total_ns", tl_capture_ns(capture, row->time));
    tl_json_count(json, "max_ns", tl_capture_ns(capture, row->slowest));
    tl_json_count(json, "max_start_ns", tl_capture_ns(capture, row->slowest_start));
    tl_json_count(json, "max_tid", tl_capture_thread(capture, row->slowest_thread)->tid);
    tl_json_text(json, "max_operation", tl_io_operation_name(row->slowest_operation));
}

static void write_stats(struct tl_json *json, const struct tl_capture *capture,
                        const struct tl_io_stats *stats) {
    write_figures(json, capture, &stats->all);
    TL_JSON_EACH (json, "paths", row, &stats->paths) {
        tl_json_text(json, "path", *row->path ? row->path : NULL);
        write_figures(json, capture, row);
    }
}

static void write_group(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct group *group = context;
    TL_JSON_OBJECT (json, "io") write_stats(json, report->capture, &group->stats);
}

static void write_json(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct figures *figures = context;
    TL_JSON_OBJECT (json, "io") {
        write_stats(json, report->capture, &figures->all);
        if (figures->unseen.read) tl_json_count(json, "unseen_read_bytes", figures->unseen.read);
        if (figures->unseen.written) tl_json_count(json, "unseen_written_bytes", figures->unseen.written);
    }
}

const struct tl_report_section tl_io_section = {gather, print, write_json, release};
