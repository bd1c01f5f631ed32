#include "output/report/stack_views.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "output/report/branches.h"
#include "reader/analysis/combined/remarks.h"

enum { MAX_NAME_BYTES = 72, MAX_MODULE_BYTES = 24, MAX_CALL_BYTES = 90, LARGE_TREE = 10000 };

struct tl_stack_views tl_stack_views_of(struct tl_report *report, const struct tl_stack_weights *weights,
                                        const struct tl_thread_record *thread, bool timed) {
    struct tl_stack_views views = {thread, timed, .functions = tl_stack_functions_new(report->capture)};
    views.top_down = tl_stack_tree_of(weights, &views.functions, TL_FOLD_RECURSION);
    if (report->tree) tl_tree_rank(&views.top_down);
    if (!report->bottom_up) return views;
    /* A large tree is inverted without the branches that are too light to get a row. */
    bool prunes = !report->json && views.top_down.nodes.count > LARGE_TREE;
    views.bottom_up =
        tl_stack_tree_invert(&views.top_down, prunes ? weights->sum.amount / report->rows / 32 : 0);
    tl_tree_rank_broadly(&views.bottom_up);
    if (views.bottom_up.overflowed)
        tl_warn(&report->warnings, "the bottom-up tree is too large, and lacks its farthest callers; "
                                   "narrow it with --since and --until");
    return views;
}

void tl_stack_views_release(struct tl_stack_views *views) {
    tl_stack_functions_release(&views->functions);
    tl_tree_release(&views->top_down);
    tl_tree_release(&views->bottom_up);
}

bool tl_report_wants_trees(const struct tl_report *report) {
    return report->tree || report->bottom_up;
}

/* Frees or returns `text`. Keeps both ends, since a long name has its scope first and its own part last. */
static char *shorten(const struct tl_report *report, char *text, size_t limit) {
    size_t size = strlen(text);
    if (size <= limit || report->rows == SIZE_MAX) return text;
    char *shorter = tl_format("%.*s…%s", (int)tl_whole_characters(text, size, limit / 2), text,
                              text + tl_whole_characters(text, size, size - limit / 2 + 1));
    tl_free(text);
    return shorter;
}

char *tl_function_text(const struct tl_report *report, const struct tl_stack_views *views,
                       uint32_t function) {
    return shorten(report, tl_stack_function_label(&views->functions.functions.items[function]),
                   MAX_NAME_BYTES);
}

char *tl_name_text(const struct tl_report *report, const char *name) {
    return shorten(report, tl_strdup(name), MAX_NAME_BYTES);
}

char *tl_call_path_text(const struct tl_report *report, const struct tl_stack_functions *functions,
                        const uint32_t *path, size_t depth) {
    struct tl_buffer text = {0};
    for (size_t i = 0; i < depth; i++) {
        char *name =
            shorten(report, tl_stack_function_label(&functions->functions.items[path[i]]), MAX_NAME_BYTES);
        bool fits = i < 2 || text.size + strlen(name) < MAX_CALL_BYTES || report->rows == SIZE_MAX;
        if (i) tl_put_chars(&text, " ← ");
        tl_put_chars(&text, fits ? name : "…");
        tl_free(name);
        if (!fits) break;
    }
    tl_put_u8(&text, 0);
    return (char *)text.bytes;
}

void tl_table_amount(struct tl_table *table, const struct tl_stack_views *views, uint64_t amount) {
    if (!amount) {
        for (int i = 0; i < 2; i++) tl_table_blank(table);
        return;
    }
    (views->timed ? tl_table_time : tl_table_count)(table, amount);
    tl_table_share(table, amount, views->top_down.nodes.items[0].total);
}

void tl_table_function(struct tl_table *table, const struct tl_report *report,
                       const struct tl_stack_views *views, const char *prefix, uint32_t function) {
    const struct tl_stack_function *known = &views->functions.functions.items[function];
    bool is_jit = !*known->module && (known->flags & TL_STACK_FRAME_JIT);
    char *module = shorten(report, tl_strdup(is_jit ? "[jit]" : known->module), MAX_MODULE_BYTES);
    tl_remarks twins = tl_function_twins(report->capture, known);
    char *name = tl_name_with_twins(tl_function_text(report, views, function), twins.items, twins.count);
    TL_RELEASE(&twins);
    tl_table_cell(table, "%s", module);
    tl_table_cell(table, "%s%s%s", prefix, name, known->flags & TL_STACK_FRAME_INLINED ? " (inlined)" : "");
    tl_free(module);
    tl_free(name);
}

static void print_tree(const struct tl_report *report, const struct tl_stack_views *views,
                       const struct tl_tree *tree) {
    bool top_down = tree == &views->top_down;
    const struct tl_column columns[] = {
        {.title = top_down ? "total" : "self"},
        {.title = top_down ? "total%" : "self%"},
        {.title = "self"},
        {.title = "self%"},
        {"module", true, TL_STYLE_DIM},
        {.title = top_down ? "function, and what it calls" : "function, and what calls it", .left = true},
        {0}};
    struct tl_branches branches = {.nodes = tree->nodes.items, .rows = report->rows};
    struct tl_table table = {.columns = columns};
    for (uint32_t index = 0; (index = tl_tree_next(tree, index));) {
        const struct tl_tree_node *node = &tree->nodes.items[index];
        if (node->rank >= report->rows) continue;
        tl_table_amount(&table, views, node->total);
        tl_table_amount(&table, views, top_down ? node->self : 0);
        char *branch = tl_draw_branch(&branches, node);
        tl_table_function(&table, report, views, branch, node->subject);
        tl_free(branch);
    }
    tl_table_print(&table);
    if (top_down)
        tl_report_note_rest(report, tree->nodes.count - 1);
    else if (tree->nodes.count - 1 > report->rows)
        tl_report_note("and more; -n 0 shows all");
}

void tl_print_stack_trees(const struct tl_report *report, const struct tl_stack_views *views) {
    if (report->tree) print_tree(report, views, &views->top_down);
    if (report->tree && report->bottom_up) putchar('\n');
    if (report->bottom_up) print_tree(report, views, &views->bottom_up);
}

void tl_json_write_function(struct tl_json *json, const struct tl_stack_views *views, uint32_t function) {
    const struct tl_stack_function *known = &views->functions.functions.items[function];
    tl_json_text(json, "name", known->name);
    tl_json_text(json, "module", known->module);
    if (*known->symbol) tl_json_text(json, "symbol", known->symbol);
    tl_remarks twins = tl_function_twins(views->functions.capture, known);
    tl_json_texts(json, "shares_code_with", twins.items, twins.count);
    TL_RELEASE(&twins);
    if (known->flags & TL_STACK_FRAME_INLINED) tl_json_flag(json, "inlined", true);
    if (known->flags & TL_STACK_FRAME_KERNEL) tl_json_flag(json, "kernel", true);
    if (known->flags & TL_STACK_FRAME_JIT) tl_json_flag(json, "jit", true);
}

void tl_json_write_weight(struct tl_json *json, const struct tl_stack_views *views, const char *key,
                          struct tl_weight weight) {
    tl_json_count(json, key, weight.count);
    if (!views->timed) return;
    char *time_key = tl_format("%s_ns", key);
    tl_json_count(json, time_key, weight.amount);
    tl_free(time_key);
}

/* The tree is a flat list, since parsers limit how deep JSON may nest. */
static void write_tree(struct tl_json *json, const char *key, const struct tl_stack_views *views,
                       const struct tl_tree *tree) {
    TL_JSON_ARRAY_IF_ANY (json, key)
        for (uint32_t index = 0; (index = tl_tree_next(tree, index));)
            TL_JSON_OBJECT (json, NULL) {
                const struct tl_tree_node *node = &tree->nodes.items[index];
                tl_json_write_function(json, views, node->subject);
                tl_json_count(json, "depth", node->depth);
                tl_json_write_weight(json, views, "self", (struct tl_weight){node->self_count, node->self});
                tl_json_write_weight(json, views, "total", (struct tl_weight){node->count, node->total});
            }
}

void tl_json_write_stack_trees(struct tl_json *json, const struct tl_report *report,
                               const struct tl_stack_views *views) {
    if (report->tree) write_tree(json, "tree", views, &views->top_down);
    if (report->bottom_up) write_tree(json, "bottom_up", views, &views->bottom_up);
}
