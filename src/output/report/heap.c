/* Allocations by site: native ones, anonymous mappings, and a runtime's objects. */
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/capture/event_walk.h"
#include "core/format/tick/heap_marks.h"
#include "output/report/chart.h"
#include "output/report/stack_views.h"
#include "reader/analysis/memory/heap_sites.h"

#include <stdlib.h>

enum { SITE_ROWS = 10, LESSER_ROWS = 5 };

struct group {
    struct tl_heap_use use;
    struct tl_stack_views views; /* Its trees count native allocations. */
    tl_heap_sites sites;
};

typedef TL_ARRAY(struct group) groups;

static void release_group(struct group *group) {
    TL_RELEASE(&group->use.tallies);
    TL_RELEASE(&group->sites);
    tl_stack_views_release(&group->views);
}

static void release(void *figures) {
    TL_EACH (group, (groups *)figures) release_group(group);
    TL_RELEASE((groups *)figures);
    tl_free(figures);
}

static struct group gather_group(struct tl_report *report, const struct tl_thread_record *thread,
                                 struct tl_heap_use use) {
    struct group group = {.use = use};
    struct tl_stack_weights weights = {0};
    TL_EACH (tally, &group.use.tallies) {
        uint64_t count = tally->figures.allocated.count;
        if (tally->kind == TL_MEMORY_NATIVE && count && tl_report_wants_trees(report))
            tl_weigh_stack(&weights, tl_stack_outside_allocator(report->capture, tally->stack),
                           (struct tl_weight){count, count});
    }
    group.views = tl_stack_views_of(report, &weights, thread, false);
    tl_stack_weights_release(&weights);
    group.sites = tl_heap_sites_of(&group.use, &group.views.functions);
    return group;
}

static tl_group_writer write_group;

static void *gather(struct tl_report *report) {
    bool is_expected = tl_capture_metadata(report->capture, TL_HEAP_KEY) && tl_selects_all(report->selection);
    if (!is_expected && !tl_capture_has_events(report->capture, TL_EVENT_BIT(TL_EVENT_ALLOCATION)))
        return NULL;
    groups all = {0};
    tl_heap_uses uses = {0};
    if (report->by_thread)
        uses = tl_heap_use_by_thread(report->capture, report->selection);
    else
        TL_PUSH(&uses, tl_heap_use_of(report->capture, report->selection));
    for (size_t i = 0; i < uses.count; i++) {
        const struct tl_thread_record *thread =
            i ? &tl_capture_catalog(report->capture)->threads.items[i - 1] : NULL;
        struct group group = gather_group(report, thread, uses.items[i]);
        if (group.sites.count || group.use.unknown_frees)
            TL_PUSH(&all, group);
        else
            release_group(&group);
    }
    TL_RELEASE(&uses);
    TL_EACH (group, &all) tl_report_add_thread_group(report, group->views.thread, write_group, group);
    return all.count || is_expected ? TL_FIGURES(all) : NULL;
}

static void add_size(struct tl_table *table, uint64_t bytes) {
    tl_table_cell(table, "%s", bytes ? tl_show_size(bytes).text : "");
}

static void add_count(struct tl_table *table, uint64_t count) {
    tl_table_cell(table, "%s", count ? tl_show_count(count).text : "");
}

static void add_site(struct tl_table *table, const struct tl_report *report, const struct group *group,
                     const struct tl_heap_site *site) {
    if (site->type) {
        tl_table_blank(table);
        tl_table_cell(table, "%s", tl_capture_site(report->capture, site->type)->name);
    } else {
        tl_table_function(table, report, &group->views, "", site->function);
    }
}

static void print_sites(const struct tl_report *report, const struct group *group, enum tl_memory_kind kind) {
    const struct tl_column columns[] = {{.title = "count"},
                                        {.title = "bytes"},
                                        {.title = "at peak"},
                                        {.title = kind == TL_MEMORY_MAPPED ? "left" : "leaked"},
                                        {.title = "unknown"},
                                        {.title = "temporary"},
                                        {"module", true, TL_STYLE_DIM},
                                        {.title = kind == TL_MEMORY_MANAGED ? "type" : "site", .left = true},
                                        {0}};
    struct tl_report brief = tl_report_briefly(report, kind == TL_MEMORY_MAPPED ? LESSER_ROWS : SITE_ROWS);
    struct tl_table table = {.columns = columns};
    size_t count = 0;
    TL_EACH (site, &group->sites) {
        if (site->kind != kind || count++ >= brief.rows) continue;
        tl_table_count(&table, site->figures.allocated.count);
        add_size(&table, site->figures.allocated.amount);
        add_size(&table, site->figures.at_peak);
        add_size(&table, site->figures.leaked.amount);
        add_size(&table, site->figures.unknown.amount);
        add_count(&table, site->figures.temporary);
        add_site(&table, report, group, site);
    }
    tl_table_print(&table);
    tl_report_note_rest(&brief, count);
}

/* An imported capture may have blocks of no thread, whose table must not pass for the total. */
static void print_heading(const struct tl_report *report, const struct group *group, const char *title,
                          const char *detail) {
    char *whole = tl_format("%s%s", title, report->by_thread && !group->views.thread ? " of no thread" : "");
    tl_report_group_heading(report, group->views.thread, whole, detail);
    tl_free(whole);
}

struct unfreed {
    const struct tl_heap_site *site;
    struct tl_weight blocks;
};

static int by_bytes(const void *a, const void *b) {
    const struct unfreed *first = a, *second = b;
    int order = TL_COMPARE(second->blocks.amount, first->blocks.amount);
    return order ? order : TL_COMPARE(first->site->function, second->site->function);
}

static void print_unfreed(const struct tl_report *report, const struct group *group, bool of_unknown,
                          const char *title, const char *detail) {
    static const struct tl_column columns[] = {{.title = "blocks"},
                                               {.title = "bytes"},
                                               {"module", true, TL_STYLE_DIM},
                                               {.title = "site", .left = true},
                                               {0}};
    TL_ARRAY(struct unfreed) rows = {0};
    TL_EACH (site, &group->sites) {
        struct tl_weight blocks = of_unknown ? site->figures.unknown : site->figures.leaked;
        if (blocks.count) TL_PUSH(&rows, (struct unfreed){site, blocks});
    }
    if (!rows.count) return;
    TL_SORT(&rows, by_bytes);
    struct tl_report brief = tl_report_briefly(report, LESSER_ROWS);
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(rows.count, brief.rows); i++) {
        tl_table_count(&table, rows.items[i].blocks.count);
        add_size(&table, rows.items[i].blocks.amount);
        add_site(&table, report, group, rows.items[i].site);
    }
    print_heading(report, group, title, detail);
    tl_table_print(&table);
    tl_report_note_rest(&brief, rows.count);
    TL_RELEASE(&rows);
}

static void print_unknown(const struct tl_report *report, const struct group *group) {
    struct tl_buffer reasons = {0};
    for (enum tl_heap_doubt doubt = 0; doubt < TL_HEAP_DOUBTS; doubt++) {
        if (!(group->use.doubts >> doubt & 1)) continue;
        if (reasons.size) tl_put_chars(&reasons, ", or ");
        tl_put_chars(&reasons, tl_heap_doubt_text(doubt));
    }
    tl_put_u8(&reasons, '\0');
    print_unfreed(report, group, true, "Fate unknown", (const char *)reasons.bytes);
    tl_buffer_release(&reasons);
}

static void print_level(const struct tl_report *report, const struct tl_heap_level *level, bool is_partial) {
    if (!level->peak) return;
    char *chart = tl_draw_chart(level->steps, TL_HEAP_STEPS);
    tl_print(TL_STYLE_PLAIN, "  |%s| peak %s%s at %s", chart, is_partial ? "unknown; the most seen is " : "",
             tl_show_size(level->peak).text,
             tl_show_moment(tl_capture_ns(report->capture, level->peak_time)).text);
    if (tl_capture_catalog(report->capture)->processes.count > 1)
        tl_print(TL_STYLE_DIM, " in pid %u", tl_capture_process(report->capture, level->process)->pid);
    putchar('\n');
    tl_free(chart);
}

static char *describe_leaks(const struct tl_heap_figures *sum) {
    if (!sum->unknown.count) return tl_format("%s leaked", tl_show_size(sum->leaked.amount).text);
    if (!sum->leaked.count)
        return tl_format("unknown whether %s was freed", tl_show_size(sum->unknown.amount).text);
    return tl_format("%s leaked; unknown whether %s more was freed", tl_show_size(sum->leaked.amount).text,
                     tl_show_size(sum->unknown.amount).text);
}

static void print_kind(const struct tl_report *report, const struct group *group, enum tl_memory_kind kind) {
    static const char *const titles[] = {"Heap", "Anonymous mappings", "Managed allocations"};
    const struct tl_heap_figures *sum = &group->use.sums[kind];
    if (!sum->allocated.count && !sum->at_peak) return;
    char *detail = tl_format("%s in %s", tl_show_size(sum->allocated.amount).text,
                             kind == TL_MEMORY_MAPPED
                                 ? tl_show_amount(sum->allocated.count, "mapping", "mappings").text
                                 : tl_show_amount(sum->allocated.count, "allocation", "allocations").text);
    char *leaks = describe_leaks(sum);
    char *more = tl_format("%s, %s temporary; %s", detail, tl_show_count(sum->temporary).text, leaks);
    tl_free(leaks);
    print_heading(report, group, titles[kind], kind == TL_MEMORY_NATIVE ? more : detail);
    tl_free(detail);
    tl_free(more);
    if (kind != TL_MEMORY_MANAGED) print_level(report, &group->use.largest[kind], group->use.is_partial);
    if (kind == TL_MEMORY_NATIVE && tl_report_wants_trees(report))
        tl_print_stack_trees(report, &group->views);
    else
        print_sites(report, group, kind);
}

static void print(const struct tl_report *report, const void *figures) {
    if (!((const groups *)figures)->count)
        tl_report_heading("Heap", "no allocation was seen; tickline cannot see those of a stripped static "
                                  "program, or of an allocator whose functions have other names");
    TL_EACH (group, (const groups *)figures) {
        print_kind(report, group, TL_MEMORY_NATIVE);
        if (group->use.unknown_frees)
            tl_report_note("%s of an unknown block: it was freed twice, allocated before a fork, or its "
                           "allocation was not recorded",
                           tl_show_amount(group->use.unknown_frees, "free", "frees").text);
        print_unfreed(report, group, false, "Leaks", "not freed by the end");
        print_unknown(report, group);
        print_kind(report, group, TL_MEMORY_MAPPED);
        print_kind(report, group, TL_MEMORY_MANAGED);
    }
}

static void write_figures(struct tl_json *json, const struct tl_heap_figures *figures) {
    tl_json_count(json, "allocations", figures->allocated.count);
    tl_json_count(json, "bytes", figures->allocated.amount);
    tl_json_count(json, "peak_bytes", figures->at_peak);
    tl_json_count(json, "leaked_bytes", figures->leaked.amount);
    tl_json_count(json, "leaked_allocations", figures->leaked.count);
    tl_json_count(json, "unknown_bytes", figures->unknown.amount);
    tl_json_count(json, "unknown_allocations", figures->unknown.count);
    tl_json_count(json, "temporary_allocations", figures->temporary);
}

static void write_level(struct tl_json *json, const struct tl_report *report, const struct tl_heap_use *use,
                        const struct tl_heap_level *level) {
    if (!level->peak) return;
    tl_json_count(json, "peak_time_ns", tl_capture_ns(report->capture, level->peak_time));
    tl_json_count(json, "peak_pid", tl_capture_process(report->capture, level->process)->pid);
    TL_JSON_ARRAY (json, "over_time")
        for (size_t i = 0; i <= level->step; i++)
            TL_JSON_OBJECT (json, NULL) {
                uint64_t start = report->selection->since + i * use->step_ticks;
                tl_json_count(json, "start_ns", tl_capture_ns(report->capture, start));
                tl_json_count(json, "bytes", level->steps[i]);
            }
}

static void write_site(struct tl_json *json, const struct tl_capture *capture, const struct group *group,
                       const struct tl_heap_site *site) {
    if (site->type)
        tl_json_text(json, "name", tl_capture_site(capture, site->type)->name);
    else
        tl_json_write_function(json, &group->views, site->function);
    if (site->kind == TL_MEMORY_MANAGED) tl_json_flag(json, "managed", true);
    write_figures(json, &site->figures);
    if (!site->stack) return;
    TL_JSON_ARRAY (json, "stack")
        for (const struct tl_stack_record *link = tl_capture_stack(capture, site->stack); link->id;
             link = tl_capture_stack(capture, link->caller))
            tl_json_text(json, NULL, tl_capture_stack_frame(capture, link->stack_frame)->function);
}

/* Managed allocations are listed with the native ones. */
static void write_sites(struct tl_json *json, const struct tl_report *report, const struct group *group,
                        bool of_mappings) {
    TL_JSON_ARRAY (json, "sites")
        TL_EACH (site, &group->sites)
            if ((site->kind == TL_MEMORY_MAPPED) == of_mappings)
                TL_JSON_OBJECT (json, NULL) write_site(json, report->capture, group, site);
}

static void write_group(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct group *group = context;
    const struct tl_heap_use *use = &group->use;
    struct tl_heap_figures sum = use->sums[TL_MEMORY_NATIVE];
    tl_heap_figures_add(&sum, &use->sums[TL_MEMORY_MANAGED]);
    TL_JSON_OBJECT (json, "heap") {
        write_figures(json, &sum);
        tl_json_count(json, "unknown_frees", use->unknown_frees);
        tl_json_flag(json, "partial", use->is_partial);
        TL_JSON_ARRAY (json, "unknown_reasons")
            for (enum tl_heap_doubt doubt = 0; doubt < TL_HEAP_DOUBTS; doubt++)
                if (use->doubts >> doubt & 1) tl_json_text(json, NULL, tl_heap_doubt_name(doubt));
        write_sites(json, report, group, false);
        write_level(json, report, use, &use->largest[TL_MEMORY_NATIVE]);
        TL_JSON_OBJECT (json, "mapped") {
            write_figures(json, &use->sums[TL_MEMORY_MAPPED]);
            write_sites(json, report, group, true);
            write_level(json, report, use, &use->largest[TL_MEMORY_MAPPED]);
        }
        tl_json_write_stack_trees(json, report, &group->views);
    }
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    TL_EACH (group, (const groups *)figures)
        if (!group->views.thread) write_group(report, group, json);
}

const struct tl_report_section tl_heap_section = {gather, print, write_json, release};
