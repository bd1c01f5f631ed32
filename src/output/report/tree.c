/* The call tree of spans. */
#include "core/base/units.h"
#include "output/report/branches.h"
#include "output/report/section.h"
#include "output/text/site_names.h"
#include "reader/analysis/combined/remarks.h"
#include "reader/analysis/spans/span_tree.h"

struct group {
    const struct tl_thread_record *thread;
    struct tl_tree tree;
};

struct figures {
    TL_ARRAY(struct group) groups;
};

static void *gather(struct tl_report *report) {
    struct figures figures = {0};
    struct tl_report_group group;
    bool overflowed = false;
    for (size_t position = 0; report->tree && tl_report_next_group(report, &position, &group);) {
        struct tl_tree tree = tl_span_tree_of(report->capture, &group.selection);
        overflowed |= tree.overflowed;
        if (tree.nodes.count > 1)
            TL_PUSH(&figures.groups, (struct group){group.thread, tree});
        else
            tl_tree_release(&tree);
    }
    if (overflowed)
        tl_warn(&report->warnings,
                "the call tree has over %s paths, and the rest count as their callers' self time; narrow it "
                "with --since and --until",
                tl_show_count(TL_MAX_TREE_NODES).text);
    return figures.groups.count ? TL_FIGURES(figures) : NULL;
}

static void release(void *context) {
    struct figures *figures = context;
    TL_EACH (group, &figures->groups) tl_tree_release(&group->tree);
    TL_RELEASE(&figures->groups);
    tl_free(figures);
}

static void add_row(struct tl_table *table, struct tl_branches *branches, const struct tl_site_names *names,
                    const struct tl_tree_node *node) {
    const char *bound = node->unfinished ? "≥ " : "";
    tl_table_count(table, node->count);
    tl_table_cell(table, "%s%s", bound, tl_show_time(node->total).text);
    tl_table_share(table, node->total, branches->nodes[0].total);
    tl_table_cell(table, "%s%s", bound, tl_show_time(node->self).text);
    char *branch = tl_draw_branch(branches, node);
    char *name = tl_name_with_site_twins(tl_site_name(names, node->subject), names->capture, node->subject);
    tl_table_cell(table, "%s%s", branch, name);
    tl_free(branch);
    tl_free(name);
}

static void print_tree(const struct tl_report *report, const struct group *group) {
    static const struct tl_column columns[] = {{.title = "calls"},
                                               {.title = "total"},
                                               {.title = "total%"},
                                               {.title = "self"},
                                               {.title = "name", .left = true},
                                               {0}};
    const struct tl_tree *tree = &group->tree;
    struct tl_site_names names = {.capture = report->capture};
    for (size_t i = 1; i < tree->nodes.count; i++) tl_site_names_add(&names, tree->nodes.items[i].subject);

    struct tl_branches branches = {.nodes = tree->nodes.items, .rows = report->rows};
    struct tl_table table = {.columns = columns};
    bool unfinished = false;
    for (uint32_t index = 0; (index = tl_tree_next(tree, index));) {
        const struct tl_tree_node *node = &tree->nodes.items[index];
        if (node->rank >= report->rows) continue;
        add_row(&table, &branches, &names, node);
        unfinished |= node->unfinished != 0;
    }
    tl_report_group_heading(report, group->thread, "Call tree", NULL);
    tl_table_print(&table);
    tl_report_note_rest(report, tree->nodes.count - 1);
    if (unfinished) tl_report_note("≥ at least: a call whose end was not seen counts as far as it was");
    tl_site_names_release(&names);
}

static void print(const struct tl_report *report, const void *context) {
    TL_EACH (group, &((const struct figures *)context)->groups) print_tree(report, group);
}

static void write_node(struct tl_json *json, const struct tl_capture *capture, const struct group *group,
                       const struct tl_tree_node *node) {
    tl_json_write_site(json, capture, node->subject);
    if (group->thread) tl_json_count(json, "tid", group->thread->tid);
    tl_json_count(json, "depth", node->depth);
    tl_json_count(json, "calls", node->count);
    tl_json_count(json, "unfinished", node->unfinished);
    tl_json_count(json, "total_ns", node->total);
    tl_json_count(json, "self_ns", node->self);
}

/* The tree is a flat list, since parsers limit how deep JSON may nest. */
static void write_json(const struct tl_report *report, const void *context, struct tl_json *json) {
    TL_JSON_ARRAY_IF_ANY (json, "tree")
        TL_EACH (group, &((const struct figures *)context)->groups)
            for (uint32_t index = 0; (index = tl_tree_next(&group->tree, index));)
                TL_JSON_OBJECT (json, NULL)
                    write_node(json, report->capture, group, &group->tree.nodes.items[index]);
}

const struct tl_report_section tl_tree_section = {gather, print, write_json, release};
