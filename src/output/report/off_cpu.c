/* The time for which threads did not run: where they were blocked, and how long they waited for a CPU. */
#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/report/stack_views.h"
#include "reader/analysis/stacks/hot_spots.h"
#include "reader/analysis/waits/off_cpu_time.h"

#include <stdlib.h>

enum { WAIT_ROWS = 5, IDLE_ROWS = 3 };

struct group {
    struct tl_stack_views views;   /* of the blocked time */
    struct tl_tree stalls, idling; /* its two parts, with the same functions */
    struct tl_weight blocked, idle, preempted, unknown;
};

struct figures {
    TL_ARRAY(struct group) groups; /* all selected threads, and then under --by-thread each */
};

static struct tl_tree tree_of_stalls(const struct tl_off_cpu *off, struct tl_stack_functions *functions) {
    struct tl_stack_weights stalls = {0};
    TL_EACH (blocked, &off->blocked.stacks) {
        struct tl_weight idle = tl_stack_weight(&off->idle, blocked->stack);
        struct tl_weight rest = {blocked->weight.count - idle.count, blocked->weight.amount - idle.amount};
        if (rest.count) tl_weigh_stack(&stalls, blocked->stack, rest);
    }
    struct tl_tree tree = tl_stack_tree_of(&stalls, functions, TL_FOLD_RECURSION);
    tl_stack_weights_release(&stalls);
    return tree;
}

static void add_group(struct tl_report *report, struct figures *figures, const struct tl_off_cpu *off,
                      const struct tl_thread_record *thread) {
    if (!off || (!off->blocked.sum.count && !off->preempted.count && !off->unknown.count)) return;
    struct group group = {.views = tl_stack_views_of(report, &off->blocked, thread, true),
                          .blocked = off->blocked.sum,
                          .idle = off->idle.sum,
                          .preempted = off->preempted,
                          .unknown = off->unknown};
    group.stalls = tree_of_stalls(off, &group.views.functions);
    group.idling = tl_stack_tree_of(&off->idle, &group.views.functions, TL_FOLD_RECURSION);
    TL_PUSH(&figures->groups, group);
}

static tl_group_writer write_group;

static void *gather(struct tl_report *report) {
    struct figures figures = {0};
    struct tl_off_cpu_threads threads = {0};
    struct tl_off_cpu all =
        tl_off_cpu_by_thread(report->capture, report->selection, report->by_thread ? &threads : NULL);
    add_group(report, &figures, &all, NULL);
    struct tl_report_group part;
    for (size_t position = 0; report->by_thread && tl_report_next_group(report, &position, &part);)
        add_group(report, &figures, tl_off_cpu_of_thread(&threads, part.thread->id), part.thread);
    tl_off_cpu_release(&all);
    tl_off_cpu_threads_release(&threads);
    if (!figures.groups.count) return NULL;
    TL_EACH (group, &figures.groups)
        tl_report_add_thread_group(report, group->views.thread, write_group, group);
    return TL_FIGURES(figures);
}

static void release(void *context) {
    struct figures *figures = context;
    TL_EACH (group, &figures->groups) {
        tl_stack_views_release(&group->views);
        tl_tree_release(&group->stalls);
        tl_tree_release(&group->idling);
    }
    TL_RELEASE(&figures->groups);
    tl_free(figures);
}

static void print_heading(const struct tl_report *report, const struct group *group) {
    const struct {
        struct tl_weight weight;
        const char *what;
    } parts[] = {{group->blocked, " blocked"},
                 {group->preempted, " preempted"},
                 {group->unknown, " for a reason that was not recorded"}};
    struct tl_buffer detail = {0};
    for (size_t i = 0; i < TL_COUNT(parts); i++) {
        if (!parts[i].weight.count) continue;
        if (detail.size) tl_put_chars(&detail, ", ");
        tl_put_chars(&detail, tl_show_time(parts[i].weight.amount).text);
        tl_put_chars(&detail, parts[i].what);
        if (i || !group->idle.count) continue;
        tl_put_chars(&detail, " (");
        tl_put_chars(&detail, tl_show_time(group->idle.amount).text);
        tl_put_chars(&detail, " of it idle)");
    }
    tl_put_u8(&detail, 0);
    tl_report_group_heading(report, group->views.thread, "Off the CPU", (const char *)detail.bytes);
    tl_buffer_release(&detail);
}

static void print_calls(const struct tl_report *report, const struct group *group, const struct tl_tree *tree,
                        const char *title, size_t rows) {
    const struct tl_column columns[] = {
        {.title = title}, {.title = "share"}, {.title = "waits"}, {.title = "in", .left = true}, {0}};
    struct tl_report brief = tl_report_briefly(report, rows);
    struct tl_hot_calls hot = tl_hot_calls_of(tree, &group->views.functions);
    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(hot.calls.count, brief.rows); i++) {
        const struct tl_hot_call *call = &hot.calls.items[i];
        char *path = tl_call_path_text(report, &group->views.functions, call->functions, call->depth);
        tl_table_time(&table, call->weight.amount);
        tl_table_share(&table, call->weight.amount, tree->nodes.items[0].total);
        tl_table_count(&table, call->weight.count);
        tl_table_cell(&table, "%s", path);
        tl_free(path);
    }
    if (hot.calls.count) tl_table_print(&table);
    tl_report_note_rest(&brief, hot.calls.count);
    TL_RELEASE(&hot.calls);
}

static void print(const struct tl_report *report, const void *context) {
    const struct figures *figures = context;
    TL_EACH (group, &figures->groups) {
        if (figures->groups.count > 1 && !group->views.thread) continue;
        print_heading(report, group);
        bool has_stacks = group->views.functions.functions.count > TL_FIRST_REAL_FUNCTION;
        bool matters = report->rows_are_given || group->blocked.amount >= tl_report_length_ns(report) / 100;
        if (!has_stacks || !matters) continue;
        tl_print_stack_trees(report, &group->views);
        if (tl_report_wants_trees(report)) continue;
        print_calls(report, group, &group->stalls, "blocked", WAIT_ROWS);
        print_calls(report, group, &group->idling, "idle", IDLE_ROWS);
    }
}

static int by_falling_self(const void *left, const void *right) {
    const struct tl_tree_node *a = *(const struct tl_tree_node *const *)left;
    const struct tl_tree_node *b = *(const struct tl_tree_node *const *)right;
    return a->self != b->self ? TL_COMPARE(b->self, a->self) : TL_COMPARE(a, b);
}

/* For each node of the tree of all blocked time, the node with its path in the idle tree, or 0. */
static uint32_t *match_idle_nodes(const struct group *group) {
    const struct tl_tree *all = &group->views.top_down;
    uint32_t *matches = tl_alloc(all->nodes.count, sizeof *matches);
    for (size_t i = 1; i < all->nodes.count; i++) {
        const struct tl_tree_node *node = &all->nodes.items[i];
        if (!node->parent || matches[node->parent])
            matches[i] = tl_tree_find_child(&group->idling, matches[node->parent], node->subject);
    }
    return matches;
}

static void write_stacks(struct tl_json *json, const struct group *group) {
    const struct tl_stack_views *views = &group->views;
    const struct tl_tree_node *nodes = views->top_down.nodes.items;
    uint32_t *idle_nodes = match_idle_nodes(group);
    TL_ARRAY(const struct tl_tree_node *) ends = {0};
    TL_EACH (node, &views->top_down.nodes)
        if (node->self_count) TL_PUSH(&ends, node);
    TL_SORT(&ends, by_falling_self);
    TL_JSON_EACH_IF_ANY (json, "stacks", end, &ends) {
        tl_json_write_weight(json, views, "blocked", (struct tl_weight){(*end)->self_count, (*end)->self});
        const struct tl_tree_node *idle = &group->idling.nodes.items[idle_nodes[*end - nodes]];
        tl_json_write_weight(json, views, "idle", (struct tl_weight){idle->self_count, idle->self});
        TL_JSON_ARRAY (json, "stack")
            for (const struct tl_tree_node *node = *end; node != nodes; node = &nodes[node->parent])
                tl_json_text(json, NULL, views->functions.functions.items[node->subject].name);
    }
    TL_RELEASE(&ends);
    tl_free(idle_nodes);
}

static void write_group(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct group *group = context;
    TL_JSON_OBJECT (json, "off_cpu") {
        tl_json_write_weight(json, &group->views, "blocked", group->blocked);
        tl_json_write_weight(json, &group->views, "idle", group->idle);
        tl_json_write_weight(json, &group->views, "preempted", group->preempted);
        tl_json_write_weight(json, &group->views, "unknown", group->unknown);
        write_stacks(json, group);
        tl_json_write_stack_trees(json, report, &group->views);
    }
}

static void write_json(const struct tl_report *report, const void *context, struct tl_json *json) {
    write_group(report, ((const struct figures *)context)->groups.items, json);
}

const struct tl_report_section tl_off_cpu_section = {gather, print, write_json, release};
