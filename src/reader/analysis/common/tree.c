#include "reader/analysis/common/tree.h"

#include "core/base/compiler.h"

#include <stdlib.h>

struct tl_tree tl_tree_new(size_t limit) {
    struct tl_tree tree = {.limit = limit};
    TL_EXTEND(&tree.nodes, 1);
    return tree;
}

void tl_tree_release(struct tl_tree *tree) {
    TL_RELEASE(&tree->nodes);
    tl_map_release(&tree->children);
}

static void make_first_child(struct tl_tree_node *nodes, uint32_t child) {
    nodes[child].next_sibling = nodes[nodes[child].parent].first_child;
    nodes[nodes[child].parent].first_child = child;
}

static uint64_t key_of(uint32_t parent, uint32_t subject) {
    return (uint64_t)parent << 32 | subject;
}

uint32_t tl_tree_find_child(const struct tl_tree *tree, uint32_t parent, uint32_t subject) {
    return (uint32_t)tl_map_get(&tree->children, key_of(parent, subject));
}

uint32_t tl_tree_child(struct tl_tree *tree, uint32_t parent, uint32_t subject) {
    uint32_t child = tl_tree_find_child(tree, parent, subject);
    if (child) return child;
    if (parent && tree->nodes.count >= tree->limit) {
        tree->overflowed = true;
        return 0;
    }
    child = (uint32_t)tree->nodes.count;
    uint32_t depth = tree->nodes.items[parent].depth + (parent != 0);
    TL_PUSH(&tree->nodes, (struct tl_tree_node){.subject = subject, .depth = depth, .parent = parent});
    make_first_child(tree->nodes.items, child);
    tl_map_set(&tree->children, key_of(parent, subject), child);
    return child;
}

struct contender {
    double total;
    uint32_t node;
};

static int by_falling_total(const void *left, const void *right) {
    const struct contender *a = left;
    const struct contender *b = right;
    return a->total != b->total ? TL_COMPARE(b->total, a->total) : TL_COMPARE(a->node, b->node);
}

static void rank_nodes(struct tl_tree *tree, bool broadly) {
    tl_map_release(&tree->children);
    struct tl_tree_node *nodes = tree->nodes.items;
    TL_ARRAY(struct contender) order = {0};
    nodes[0].total = nodes[0].first_child = 0;
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        double level = broadly ? (double)nodes[i].depth + 1 : 1;
        TL_PUSH(&order, (struct contender){(double)nodes[i].total / level, i});
        nodes[i].first_child = 0;
        if (!nodes[i].parent) nodes[0].total += nodes[i].total;
    }
    TL_SORT(&order, by_falling_total);
    for (size_t rank = order.count; rank--;) {
        nodes[order.items[rank].node].rank = (uint32_t)rank;
        make_first_child(nodes, order.items[rank].node);
    }
    TL_RELEASE(&order);
}

void tl_tree_rank(struct tl_tree *tree) {
    rank_nodes(tree, false);
}

void tl_tree_rank_broadly(struct tl_tree *tree) {
    rank_nodes(tree, true);
}

uint32_t tl_tree_next(const struct tl_tree *tree, uint32_t node) {
    const struct tl_tree_node *nodes = tree->nodes.items;
    if (nodes[node].first_child) return nodes[node].first_child;
    while (node && !nodes[node].next_sibling) node = nodes[node].parent;
    return nodes[node].next_sibling;
}
