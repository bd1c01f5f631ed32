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

/* Draws a bar for each step of time. A step without a reading repeats the previous bar. */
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

static void write_work(struct tl_json *json, const struct tl_capture *capture,
                       const struct tl_collector_work *work) {
    tl_json_count(json, "collections", work->collections);
    tl_json_count(json, "pauses", work->pauses.count);
    tl_json_count(json, "pause_ns", tl_capture_ns(capture, work->paused));
    tl_json_count(json, "p50_pause_ns", tl_capture_ns(capture, work->p50));
    tl_json_count(json, "p99_pause_ns", tl_capture_ns(capture, work->p99));
    tl_json_count(json, "max_pause_ns", tl_capture_ns(capture, work->longest->duration));
}

static void write_pause(struct tl_json *json, const struct tl_capture *capture,
                        const struct tl_pause *pause) {
    tl_json_count(json, "start_ns", tl_capture_ns(capture, pause->start));
    tl_json_count(json, "duration_ns", tl_capture_ns(capture, pause->duration));
    tl_json_count(json, "generation", pause->generation);
    tl_json_count(json, "pid", tl_capture_process(capture, pause->process)->pid);
    tl_json_count(json, "tid", tl_capture_thread(capture, pause->thread)->tid);
}

static void write_heap(struct tl_json *json, const struct tl_capture *capture,
                       const struct tl_heap_history *heap) {
    tl_json_count(json, "pid", tl_capture_process(capture, heap->process)->pid);
    tl_json_count(json, "readings", heap->count);
    tl_json_count(json, "peak_bytes", heap->peak.reserved);
    tl_json_count(json, "last_bytes", heap->last.size.reserved);
    tl_json_count(json, "peak_used_bytes", heap->peak.used);
    tl_json_count(json, "last_used_bytes", heap->last.size.used);
    TL_JSON_ARRAY_IF_ANY (json, "over_time")
        for (const struct tl_heap_reading *step = heap->steps; step < heap->steps + TL_HEAP_STEPS; step++) {
            if (!step->size.reserved && !step->size.used) continue;
            TL_JSON_OBJECT (json, NULL) {
                tl_json_count(json, "time_ns", tl_capture_ns(capture, step->time));
                tl_json_count(json, "bytes", step->size.reserved);
                tl_json_count(json, "used_bytes", step->size.used);
            }
        }
}

static void write_generations(struct tl_json *json, const struct tl_capture *capture,
                              const struct tl_collection_stats *stats) {
    TL_JSON_ARRAY_IF_ANY (json, "generations")
        for (size_t i = 0; i < TL_GENERATIONS; i++) {
            if (!has_work(&stats->generations[i])) continue;
            TL_JSON_OBJECT (json, NULL) {
                tl_json_count(json, "generation", i);
                write_work(json, capture, &stats->generations[i]);
            }
        }
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    const struct tl_collection_stats *stats = figures;
    TL_JSON_OBJECT (json, "gc") {
        write_work(json, report->capture, &stats->all);
        write_generations(json, report->capture, stats);
        TL_JSON_ARRAY_IF_ANY (json, "slowest")
            for (size_t i = 0; i < stats->all.longest_count; i++)
                TL_JSON_OBJECT (json, NULL) write_pause(json, report->capture, &stats->all.longest[i]);
        TL_JSON_EACH_IF_ANY (json, "heaps", heap, &stats->heaps) write_heap(json, report->capture, heap);
    }
}

const struct tl_report_section tl_collections_section = {gather, print, write_json, release};
