#include "reader/analysis/stacks/stack_tree.h"

enum { MAX_INVERTED_DEPTH = 1024 };

struct growing {
    struct tl_tree tree;
    struct tl_stack_functions *functions;
    enum tl_recursion recursion;
    TL_ARRAY(uint32_t) node_of_stack; /* by id, so that each link of a stack is followed once */
    TL_ARRAY(uint32_t) path;
};

static uint32_t callee_of(struct growing *growing, uint32_t node, const struct tl_stack_record *link) {
    if (!node && (link->flags & TL_STACK_TRUNCATED)) node = tl_tree_child(&growing->tree, 0, TL_FUNCTION_CUT);
    uint32_t function = tl_stack_function_of(growing->functions, link->stack_frame);
    bool folds =
        growing->recursion == TL_FOLD_RECURSION && growing->tree.nodes.items[node].subject == function;
    return folds ? node : tl_tree_child(&growing->tree, node, function);
}

static uint32_t node_of(struct growing *growing, uint32_t stack) {
    if (stack == TL_STACK_UNSAMPLED) return tl_tree_child(&growing->tree, 0, TL_FUNCTION_UNSAMPLED);
    if (stack == TL_STACK_ABSENT) return tl_tree_child(&growing->tree, 0, TL_FUNCTION_ABSENT);
    const struct tl_capture *capture = growing->functions->capture;
    TL_EXTEND(&growing->node_of_stack, (size_t)stack + 1);
    uint32_t *nodes = growing->node_of_stack.items;
    for (; stack && !nodes[stack]; stack = tl_capture_stack(capture, stack)->caller)
        TL_PUSH(&growing->path, stack);
    uint32_t node = nodes[stack];
    while (growing->path.count) {
        stack = growing->path.items[--growing->path.count];
        node = nodes[stack] = callee_of(growing, node, tl_capture_stack(capture, stack));
    }
    return node;
}

static void sum_up(struct tl_tree *tree) {
    struct tl_tree_node *nodes = tree->nodes.items;
    for (size_t i = tree->nodes.count; --i;) {
        nodes[i].total += nodes[i].self;
        nodes[i].count += nodes[i].self_count;
        nodes[nodes[i].parent].total += nodes[i].total;
        nodes[nodes[i].parent].count += nodes[i].count;
    }
}

struct tl_tree tl_stack_tree_of(const struct tl_stack_weights *weights, struct tl_stack_functions *functions,
                                enum tl_recursion recursion) {
    struct growing growing = {.tree = tl_tree_new(SIZE_MAX), .functions = functions, .recursion = recursion};
    TL_EACH (weighed, &weights->stacks) {
        uint32_t index = node_of(&growing, weighed->stack);
        growing.tree.nodes.items[index].self += weighed->weight.amount;
        growing.tree.nodes.items[index].self_count += weighed->weight.count;
    }
    TL_RELEASE(&growing.node_of_stack);
    TL_RELEASE(&growing.path);
    sum_up(&growing.tree);
    return growing.tree;
}

/* One stack on its way from its innermost function to its outermost. */
struct climber {
    uint32_t next;    /* its next node in the top-down tree */
    uint32_t reached; /* its latest node in the inverted tree */
    struct tl_weight weight;
};

static void climb(struct tl_tree *tree, const struct tl_tree *top_down, struct climber *climber) {
    const struct tl_tree_node *step = &top_down->nodes.items[climber->next];
    climber->reached = tl_tree_child(tree, climber->reached, step->subject);
    climber->next = climber->reached ? step->parent : 0;
    if (!climber->reached) return;
    struct tl_tree_node *node = &tree->nodes.items[climber->reached];
    node->total += climber->weight.amount;
    node->count += climber->weight.count;
    if (climber->next) return;
    node->self += climber->weight.amount;
    node->self_count += climber->weight.count;
}

/* Grows a level at a time, so that a node's total is known before its callers are added. */
struct tl_tree tl_stack_tree_invert(const struct tl_tree *top_down, uint64_t least) {
    struct tl_tree tree = tl_tree_new(TL_MAX_TREE_NODES);
    TL_ARRAY(struct climber) climbers = {0};
    for (uint32_t i = 1; i < top_down->nodes.count; i++) {
        const struct tl_tree_node *node = &top_down->nodes.items[i];
        if (node->self || node->self_count)
            TL_PUSH(&climbers, (struct climber){i, 0, {node->self_count, node->self}});
    }
    for (int depth = 0; climbers.count && depth < MAX_INVERTED_DEPTH; depth++) {
        TL_EACH (climber, &climbers) climb(&tree, top_down, climber);
        size_t kept = 0;
        TL_EACH (climber, &climbers)
            if (climber->next && tree.nodes.items[climber->reached].total >= least)
                climbers.items[kept++] = *climber;
        climbers.count = kept;
    }
    tree.overflowed |= climbers.count != 0;
    tree.nodes.items[0].total = top_down->nodes.items[0].total;
    tree.nodes.items[0].count = top_down->nodes.items[0].count;
    TL_RELEASE(&climbers);
    return tree;
}

struct tl_weight tl_stack_tree_cut(const struct tl_tree *top_down) {
    const struct tl_tree_node *nodes = top_down->nodes.items;
    for (uint32_t i = nodes[0].first_child; i; i = nodes[i].next_sibling)
        if (nodes[i].subject == TL_FUNCTION_CUT) return (struct tl_weight){nodes[i].count, nodes[i].total};
    return (struct tl_weight){0};
}
