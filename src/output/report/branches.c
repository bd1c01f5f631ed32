#include "output/report/branches.h"

#include "core/base/text.h"

#include <string.h>

char *tl_draw_branch(struct tl_branches *branches, const struct tl_tree_node *node) {
    uint32_t depth = TL_MIN(node->depth, (uint32_t)TL_MAX_INDENT);
    bool has_next = node->next_sibling && branches->nodes[node->next_sibling].rank < branches->rows;
    branches->line_goes_on[depth] = has_next;
    char lines[TL_MAX_INDENT * sizeof "├ "] = "";
    char *end = lines;
    for (uint32_t level = 1; level < depth; level++)
        end = stpcpy(end, branches->line_goes_on[level] ? "│ " : "  ");
    if (depth) stpcpy(end, has_next ? "├ " : "└ ");
    return depth < node->depth ? tl_format("%s[%u] ", lines, node->depth) : tl_strdup(lines);
}
