/* The lines that show a tree's shape. */
#ifndef TL_OUTPUT_REPORT_BRANCHES_H
#define TL_OUTPUT_REPORT_BRANCHES_H

#include "reader/analysis/common/tree.h"

/* Deeper nodes are indented no further, and show their depth instead. */
enum { TL_MAX_INDENT = 40 };

/* Set `nodes` and `rows`, and zero the rest. */
struct tl_branches {
    const struct tl_tree_node *nodes;
    size_t rows;                          /* nodes of this rank and beyond are not drawn */
    bool line_goes_on[TL_MAX_INDENT + 1]; /* by depth, for the path to the node being drawn */
};

/* Draws the lines that lead to a node. Call it for nodes in the order of tl_tree_next. Free with tl_free. */
char *tl_draw_branch(struct tl_branches *branches, const struct tl_tree_node *node);

#endif
