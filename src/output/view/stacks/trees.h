/* Gets the tree that a request asks for. The trees of whole captures are cached. */
#ifndef TL_OUTPUT_VIEW_STACKS_TREES_H
#define TL_OUTPUT_VIEW_STACKS_TREES_H

#include "output/view/routes.h"
#include "reader/analysis/flame/weights.h"

struct tl_tree_choice {
    enum tl_flame_weight weight;
    bool is_bottom_up;
    bool is_difference; /* from the same times of the baseline, and its threads of the same names */
};

/* Returns either a cached tree or `made`, which starts as all zeros, and which the caller releases in any
 * case. NULL if the request has been refused. */
const struct tl_flame *tl_chosen_tree(struct tl_query *query, struct tl_tree_choice choice,
                                      struct tl_flame *made);

#endif
