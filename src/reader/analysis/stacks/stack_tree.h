/* Weighed stacks merged by function, as a tree from the top or from the bottom. Subjects are indexes of
 * tl_stack_functions. Neither tree is ranked yet. */
#ifndef TL_READER_ANALYSIS_STACKS_STACK_TREE_H
#define TL_READER_ANALYSIS_STACKS_STACK_TREE_H

#include "reader/analysis/common/tree.h"
#include "reader/analysis/stacks/stack_functions.h"
#include "reader/analysis/stacks/stack_weights.h"

enum tl_recursion { TL_KEEP_RECURSION, TL_FOLD_RECURSION /* a function that calls itself stays one node */ };

/* Callers above their callees, with cut stacks under TL_FUNCTION_CUT. It never overflows. */
struct tl_tree tl_stack_tree_of(const struct tl_stack_weights *weights, struct tl_stack_functions *functions,
                                enum tl_recursion recursion);

/* Innermost functions above their callers. A node's total is the weight of the stacks that end with its path,
 * and its self that of those which have no more. Callers are left out above a node whose total is under
 * `least`; and if the tree overflows, the farthest are. */
struct tl_tree tl_stack_tree_invert(const struct tl_tree *top_down, uint64_t least);

/* The weight of the stacks whose unwinding stopped short. */
struct tl_weight tl_stack_tree_cut(const struct tl_tree *top_down);

#endif
