/* Garbage collections, the pauses that they caused, and the size of the collected heap. */
#include "reader/analysis/memory/collections.h"
#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/report/chart.h"
#include "output/report/section.h"

static bool has_work(const struct tl_collector_work *work) {
    return work->collections || work->pauses.count;
}

static void release(void *figures) {
    tl_collection_stats_free(figures);
}

static void *gather(struct tl_report *report) {
    struct tl_collection_stats *stats = tl_collection_stats_new(report->capture, report->selection);
    if (has_work(&stats->all) || stats->heaps.count) return stats;
    release(stats);
    return NULL;
}

static void print_heading(const struct tl_report *report, const struct tl_collector_work *all) {
    struct tl_shown count = tl_show_amount(all->collections, "collection", "collections");
    char *detail = all->pauses.count
                       ? tl_format("%s, %s paused", count.text,
                                   tl_show_time(tl_capture_ns(report->capture, all->paused)).text)
                       : tl_format("%s, no pause recorded", count.text);
    tl_report_heading("Garbage collection", detail);
    tl_free(detail);
}

static void add_pause_cells(struct tl_table *table, const struct tl_capture *capture,
                            const struct tl_collector_work *work) {
    tl_table_count(table, work->pauses.count);
    uint64_t times[] = {work->paused, work->p50, work->p99, work->longest->duration};
    for (size_t i = 0; i < TL_COUNT(times); i++) tl_table_time(table, tl_capture_ns(capture, times[i]));
    tl_table_cell(table, "%s", tl_show_moment(tl_capture_ns(capture, work->longest->start)).text);
    tl_table_thread(table, capture, work->longest->thread);
}

static void print_generations(const struct tl_report *report, const struct tl_collection_stats *stats) {
    enum { PAUSE_COLUMNS = 7 };
    static const struct tl_column columns[] = {{.title = "generation"},    {.title = "collections"},
                                               {.title = "pauses"},        {.title = "paused"},
                                               {.title = "median"},        {.title = "p99"},
                                               {.title = "longest"},       {"at", false, TL_STYLE_DIM},
                                               {"on", true, TL_STYLE_DIM}, {0}};
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_GENERATIONS; i++) {
        const struct tl_collector_work *work = &stats->generations[i];
        if (!has_work(work)) continue;
        tl_table_count(&table, i);
        tl_table_count(&table, work->collections);
        if (work->pauses.count) add_pause_cells(&table, report->capture, work);
        for (int k = 0; !work->pauses.count && k < PAUSE_COLUMNS; k++) tl_table_blank(&table);
    }
    tl_table_print(&table);
}

static uint64_t drawn_bytes(const struct tl_heap_history *heap, struct tl_heap_size_event size) {
    return heap->peak.used ? size.used : size.reserved;
}

/* A bar for each step. One without a reading repeats the one before. */
static void add_chart(struct tl_table *table, const struct tl_heap_history *heap) {
    uint64_t bytes[TL_HEAP_STEPS];
    for (size_t i = 0; i < TL_HEAP_STEPS; i++) {
        bytes[i] = drawn_bytes(heap, heap->steps[i].size);
        if (i && !bytes[i]) bytes[i] = bytes[i - 1];
    }
    char *chart = tl_draw_chart(bytes, TL_HEAP_STEPS);
    tl_table_cell(table, "%s", chart);
    tl_free(chart);
}

static void print_heaps(const struct tl_report *report, const struct tl_collection_stats *stats) {
    static const struct tl_column columns[] = {{.title = "peak size"},
                                               {.title = "last size"},
                                               {.title = "peak used"},
                                               {.title = "last used"},
                                               {"pid", false, TL_STYLE_DIM},
                                               {.title = "over time", .left = true},
                                               {0}};
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(stats->heaps.count, report->rows); i++) {
        const struct tl_heap_history *heap = &stats->heaps.items[i];
        uint64_t sizes[] = {heap->peak.reserved, heap->last.size.reserved, heap->peak.used,
                            heap->last.size.used};
        for (size_t k = 0; k < TL_COUNT(sizes); k++)
            tl_table_cell(&table, "%s", sizes[k] ? tl_show_size(sizes[k]).text : "");
        if (tl_capture_catalog(report->capture)->processes.count > 1)
            tl_table_cell(&table, "%u", tl_capture_process(report->capture, heap->process)->pid);
        else
            tl_table_blank(&table);
        add_chart(&table, heap);
    }
    tl_report_table(report, "Collected heap", &table, stats->heaps.count);
}

static void print(const struct tl_report *report, const void *figures) {
    const struct tl_collection_stats *stats = figures;
    if (has_work(&stats->all)) {
        print_heading(report, &stats->all);
        print_generations(report, stats);
    }
    if (stats->heaps.count) print_heaps(report, stats);
}

static void set_work(json_t *object, const struct tl_capture *capture, const struct tl_collector_work *work) {
    tl_json_set_count(object, "collections", work->collections);
    tl_json_set_count(object, "pauses", work->pauses.count);
    tl_json_set_count(object, "pause_ns", tl_capture_ns(capture, work->paused));
    tl_json_set_count(object, "p50_pause_ns", tl_capture_ns(capture, work->p50));
    tl_json_set_count(object, "p99_pause_ns", tl_capture_ns(capture, work->p99));
    tl_json_set_count(object, "max_pause_ns", tl_capture_ns(capture, work->longest->duration));
}

static void set_pause(json_t *item, const struct tl_capture *capture, const struct tl_pause *pause) {
    tl_json_set_count(item, "start_ns", tl_capture_ns(capture, pause->start));
    tl_json_set_count(item, "duration_ns", tl_capture_ns(capture, pause->duration));
    tl_json_set_count(item, "generation", pause->generation);
    tl_json_set_count(item, "pid", tl_capture_process(capture, pause->process)->pid);
    tl_json_set_count(item, "tid", tl_capture_thread(capture, pause->thread)->tid);
}

static void set_heap(json_t *item, const struct tl_capture *capture, const struct tl_heap_history *heap) {
    tl_json_set_count(item, "pid", tl_capture_process(capture, heap->process)->pid);
    tl_json_set_count(item, "readings", heap->count);
    tl_json_set_count(item, "peak_bytes", heap->peak.reserved);
    tl_json_set_count(item, "last_bytes", heap->last.size.reserved);
    tl_json_set_count(item, "peak_used_bytes", heap->peak.used);
    tl_json_set_count(item, "last_used_bytes", heap->last.size.used);
    for (const struct tl_heap_reading *step = heap->steps; step < heap->steps + TL_HEAP_STEPS; step++) {
        if (!step->size.reserved && !step->size.used) continue;
        json_t *point = tl_json_add_item(item, "over_time");
        tl_json_set_count(point, "time_ns", tl_capture_ns(capture, step->time));
        tl_json_set_count(point, "bytes", step->size.reserved);
        tl_json_set_count(point, "used_bytes", step->size.used);
    }
}

static void add_json(const struct tl_report *report, const void *figures, json_t *root) {
    const struct tl_collection_stats *stats = figures;
    json_t *gc = json_object();
    json_object_set_new(root, "gc", gc);
    set_work(gc, report->capture, &stats->all);
    for (size_t i = 0; i < TL_GENERATIONS; i++) {
        if (!has_work(&stats->generations[i])) continue;
        json_t *item = tl_json_add_item(gc, "generations");
        tl_json_set_count(item, "generation", i);
        set_work(item, report->capture, &stats->generations[i]);
    }
    for (size_t i = 0; i < stats->all.longest_count; i++)
        set_pause(tl_json_add_item(gc, "slowest"), report->capture, &stats->all.longest[i]);
    TL_EACH (heap, &stats->heaps) set_heap(tl_json_add_item(gc, "heaps"), report->capture, heap);
}

const struct tl_report_section tl_collections_section = {gather, print, add_json, release};
