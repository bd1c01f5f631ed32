/* Gets the tree that a request asks for. Those of whole captures are kept. */
#ifndef TL_CLI_VIEW_STACKS_TREES_H
#define TL_CLI_VIEW_STACKS_TREES_H

#include "analysis/flame/weights.h"
#include "cli/view/routes.h"

struct tl_tree_choice {
    enum tl_flame_weight weight;
    bool is_bottom_up;
    bool is_difference; /* from the same times of the baseline, and its threads of the same names */
};

/* Either a kept tree or `made`, which starts as all zeros, and which the caller releases in any case. NULL if
 * the request has been refused. */
const struct tl_flame *tl_chosen_tree(struct tl_query *query, struct tl_tree_choice choice,
                                      struct tl_flame *made);

#endif
