/* Where the CPU's time went, by stack samples. */
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/report/stack_views.h"
#include "reader/analysis/stacks/cpu_time.h"
#include "reader/analysis/stacks/hot_spots.h"

#include <stdlib.h>

enum { FUNCTION_ROWS = 15, LINE_ROWS = 5 };
enum { FEW_SAMPLES = 100, WORRYING_CUT_PERCENT = 5, WORRYING_CUT_SAMPLES = 5 };

struct group {
    struct tl_stack_views views;
    uint64_t count, cut;
    struct tl_weight unsampled;
    struct tl_hot_functions hot;
    struct tl_hot_lines lines;
};

struct figures {
    TL_ARRAY(struct group) groups; /* all selected threads, and then under --by-thread each */
};

static int by_total(const void *left, const void *right) {
    const struct tl_hot_function *a = left;
    const struct tl_hot_function *b = right;
    int order = TL_COMPARE(b->total.amount, a->total.amount);
    return order ? order : TL_COMPARE(a->function, b->function);
}

static int by_name(const void *left, const void *right, void *context) {
    const struct tl_stack_function *functions = context;
    int order = strcmp(functions[((const struct tl_hot_function *)left)->function].name,
                       functions[((const struct tl_hot_function *)right)->function].name);
    return order ? order : by_total(left, right);
}

static void add_group(struct tl_report *report, struct figures *figures, const struct tl_report_group *part) {
    struct tl_samples samples = tl_samples_of(report->capture, &part->selection);
    if (!samples.weights.stacks.count) return;
    struct group group = {
        .views = tl_stack_views_of(report, &samples.weights, part->thread, samples.timed),
        .count = samples.count,
        .unsampled = tl_stack_weight(&samples.weights, TL_STACK_UNSAMPLED),
    };
    group.cut = tl_stack_tree_cut(&group.views.top_down).count +
                tl_stack_weight(&samples.weights, TL_STACK_ABSENT).count;
    group.hot = tl_hot_functions_of(&group.views.top_down);
    group.lines = tl_hot_lines_of(&samples.weights, &group.views.functions);
    if (report->sort_is_given && report->sort == TL_SORT_TOTAL) TL_SORT(&group.hot.functions, by_total);
    if (report->sort == TL_SORT_NAME)
        qsort_r(group.hot.functions.items, group.hot.functions.count, sizeof *group.hot.functions.items,
                by_name, group.views.functions.functions.items);
    TL_PUSH(&figures->groups, group);
    tl_stack_weights_release(&samples.weights);
}

static double cut_percent(const struct group *group) {
    return group->count ? 100 * (double)group->cut / (double)group->count : 0;
}

static void warn_about_cuts(struct tl_report *report, const struct group *group) {
    if (group->cut < WORRYING_CUT_SAMPLES || cut_percent(group) < WORRYING_CUT_PERCENT) return;
    tl_warn(&report->warnings,
            "%.0f%% of the stacks are cut short, so callers' totals are too low, though self times are "
            "right; --tree shows where they end, under [cut stack]",
            cut_percent(group));
}

static tl_group_writer write_group;

static void *gather(struct tl_report *report) {
    struct figures figures = {0};
    struct tl_report_group part = {.selection = *report->selection};
    add_group(report, &figures, &part);
    if (!figures.groups.count) return NULL;
    warn_about_cuts(report, figures.groups.items);
    for (size_t position = 0; report->by_thread && tl_report_next_group(report, &position, &part);)
        add_group(report, &figures, &part);
    TL_EACH (group, &figures.groups)
        tl_report_add_thread_group(report, group->views.thread, write_group, group);
    return TL_FIGURES(figures);
}

static void release(void *context) {
    struct figures *figures = context;
    TL_EACH (group, &figures->groups) {
        tl_stack_views_release(&group->views);
        TL_RELEASE(&group->hot.functions);
        TL_RELEASE(&group->lines.lines);
    }
    TL_RELEASE(&figures->groups);
    tl_free(figures);
}

static void print_heading(const struct tl_report *report, const struct group *group) {
    const struct tl_stack_views *views = &group->views;
    char cut[48] = "";
    if (group->count) snprintf(cut, sizeof cut, ", no stack cut");
    if (group->cut) snprintf(cut, sizeof cut, ", %.1f%% of stacks cut", TL_MAX(cut_percent(group), 0.1));
    char *detail =
        tl_format("%s%s%s%s", views->timed ? tl_show_time(views->top_down.nodes.items[0].total).text : "",
                  views->timed ? ", " : "", tl_show_amount(group->count, "sample", "samples").text, cut);
    tl_report_group_heading(report, views->thread, "On the CPU", detail);
    tl_free(detail);
}

static void print_functions(const struct tl_report *report, const struct group *group) {
    static const struct tl_column columns[] = {{.title = "self"},
                                               {.title = "self%"},
                                               {.title = "total"},
                                               {.title = "total%"},
                                               {"module", true, TL_STYLE_DIM},
                                               {.title = "function", .left = true},
                                               {0}};
    struct tl_report brief = tl_report_briefly(report, FUNCTION_ROWS);
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(group->hot.functions.count, brief.rows); i++) {
        const struct tl_hot_function *hot = &group->hot.functions.items[i];
        tl_table_amount(&table, &group->views, hot->self.amount);
        tl_table_amount(&table, &group->views, hot->total.amount);
        tl_table_function(&table, report, &group->views, "", hot->function);
    }
    tl_table_print(&table);
    if (group->hot.functions.count > brief.rows)
        tl_report_note("and %s more; -n 0 shows all, and --tree or --bottom-up shows who calls whom",
                       tl_show_count(group->hot.functions.count - brief.rows).text);
}

/* Without --rows, prints only the lines that took at least 1% of the time. */
static void print_lines(const struct tl_report *report, const struct group *group) {
    static const struct tl_column columns[] = {{.title = "self"},
                                               {.title = "self%"},
                                               {.title = "line", .left = true},
                                               {"function", true, TL_STYLE_DIM},
                                               {0}};
    size_t rows = TL_MIN(group->lines.lines.count, tl_report_briefly(report, LINE_ROWS).rows);
    uint64_t least = report->rows_are_given ? 0 : group->views.top_down.nodes.items[0].total / 100;
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < rows && group->lines.lines.items[i].self.amount >= least; i++) {
        const struct tl_hot_line *line = &group->lines.lines.items[i];
        char *name = tl_function_text(report, &group->views, line->function);
        tl_table_amount(&table, &group->views, line->self.amount);
        tl_table_cell(&table, "%s:%u", tl_basename(line->file), line->line);
        tl_table_cell(&table, "%s", name);
        tl_free(name);
    }
    if (table.cells.count) tl_report_group_heading(report, group->views.thread, "Hot lines", NULL);
    tl_table_print(&table);
}

static void print(const struct tl_report *report, const void *context) {
    const struct figures *figures = context;
    TL_EACH (group, &figures->groups) {
        if (figures->groups.count > 1 && !group->views.thread) continue;
        print_heading(report, group);
        tl_print_stack_trees(report, &group->views);
        if (!tl_report_wants_trees(report)) print_functions(report, group);
        if (group->count < FEW_SAMPLES && !group->views.thread)
            tl_report_note(
                "so few samples give only rough shares; record for longer, or with a higher --sample");
        if (!tl_report_wants_trees(report)) print_lines(report, group);
    }
}

static void write_group(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct group *group = context;
    const struct tl_stack_views *views = &group->views;
    TL_JSON_OBJECT (json, "samples") {
        tl_json_count(json, "count", group->count);
        tl_json_count(json, "truncated", group->cut);
        if (views->timed) tl_json_count(json, "cpu_ns", views->top_down.nodes.items[0].total);
        if (views->timed) tl_json_count(json, "unsampled_ns", group->unsampled.amount);
        TL_JSON_EACH_IF_ANY (json, "functions", hot, &group->hot.functions) {
            tl_json_write_function(json, views, hot->function);
            tl_json_write_weight(json, views, "self", hot->self);
            tl_json_write_weight(json, views, "total", hot->total);
        }
        if (!report->omits_lines)
            TL_JSON_EACH_IF_ANY (json, "lines", line, &group->lines.lines) {
                tl_json_write_function(json, views, line->function);
                tl_json_text(json, "file", line->file);
                tl_json_count(json, "line", line->line);
                tl_json_write_weight(json, views, "self", line->self);
            }
        tl_json_write_stack_trees(json, report, views);
    }
}

static void write_json(const struct tl_report *report, const void *context, struct tl_json *json) {
    write_group(report, ((const struct figures *)context)->groups.items, json);
}

const struct tl_report_section tl_samples_section = {gather, print, write_json, release};
