#include "output/report/shares.h"

#include "core/base/units.h"
#include "output/text/site_names.h"

static void add_figure(struct tl_table *table, uint64_t figure, struct tl_shown (*show)(uint64_t)) {
    tl_table_cell(table, "%s", figure ? show(figure).text : "");
}

static void add_row(struct tl_table *table, const struct tl_site_names *names, uint32_t site,
                    const struct tl_span_share *share) {
    add_figure(table, share->total.allocations, tl_show_count);
    add_figure(table, share->total.allocated_bytes, tl_show_size);
    add_figure(table, share->self.allocated_bytes, tl_show_size);
    add_figure(table, tl_capture_ns(names->capture, share->total.gc_time), tl_show_time);
    add_figure(table, share->total.read_bytes, tl_show_size);
    add_figure(table, share->total.written_bytes, tl_show_size);
    add_figure(table, tl_capture_ns(names->capture, share->total.io_time), tl_show_time);
    add_figure(table, tl_capture_ns(names->capture, share->self.io_time), tl_show_time);
    char *name = tl_site_name(names, site);
    tl_table_cell(table, "%s", name);
    tl_free(name);
}

void tl_print_shares(const struct tl_report *report, const struct tl_thread_record *thread,
                     const struct tl_span_stats *stats, const struct tl_span_shares *shares) {
    static const struct tl_column columns[] = {{.title = "allocations"},
                                               {.title = "allocated"},
                                               {"self", false, TL_STYLE_DIM},
                                               {.title = "gc pauses"},
                                               {.title = "read"},
                                               {.title = "written"},
                                               {.title = "in IO"},
                                               {"self", false, TL_STYLE_DIM},
                                               {.title = "name", .left = true},
                                               {0}};
    if (!shares->kinds) return;
    struct tl_site_names names = {.capture = report->capture};
    TL_EACH (site, &stats->sites) tl_site_names_add(&names, site->site);
    struct tl_table table = {.columns = columns};
    size_t count = 0;
    TL_EACH (site, &stats->sites) {
        const struct tl_span_share *share = tl_span_share(shares, site->site);
        bool has_any = share->total.allocations || share->total.gc_time || share->total.io_operations;
        if (has_any && count++ < report->rows) add_row(&table, &names, site->site, share);
    }
    tl_site_names_release(&names);
    if (!count) return;
    tl_report_group_heading(report, thread, "Within spans", NULL);
    tl_table_print(&table);
    tl_report_note_rest(report, count);
}

static void write_activity(struct tl_json *json, const struct tl_capture *capture, unsigned kinds,
                           const struct tl_activity *activity) {
    if (kinds & TL_ACTIVITY_HEAP)
        TL_JSON_OBJECT (json, "heap") {
            tl_json_count(json, "allocations", activity->allocations);
            tl_json_count(json, "bytes", activity->allocated_bytes);
        }
    if (kinds & TL_ACTIVITY_GC)
        TL_JSON_OBJECT (json, "gc")
            tl_json_count(json, "pause_ns", tl_capture_ns(capture, activity->gc_time));
    if (kinds & TL_ACTIVITY_IO)
        TL_JSON_OBJECT (json, "io") {
            tl_json_count(json, "operations", activity->io_operations);
            tl_json_count(json, "read_bytes", activity->read_bytes);
            tl_json_count(json, "written_bytes", activity->written_bytes);
            tl_json_count(json, "total_ns", tl_capture_ns(capture, activity->io_time));
        }
}

void tl_json_write_share(struct tl_json *json, const struct tl_capture *capture,
                         const struct tl_span_shares *shares, uint32_t site) {
    if (!shares->kinds) return;
    const struct tl_span_share *share = tl_span_share(shares, site);
    write_activity(json, capture, shares->kinds, &share->total);
    TL_JSON_OBJECT (json, "self") write_activity(json, capture, shares->kinds, &share->self);
}
