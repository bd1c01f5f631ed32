/* A tree of calls, whether it is grown from spans or from stacks. */
#ifndef TL_READER_ANALYSIS_COMMON_TREE_H
#define TL_READER_ANALYSIS_COMMON_TREE_H

#include "core/base/array.h"
#include "core/base/map.h"

#include <stdbool.h>

enum { TL_MAX_TREE_NODES = 1 << 20 };

/* Links are indexes, and a parent's is less than its children's. Node 0 is the root, which is no call, so 0
 * also ends a list. */
struct tl_tree_node {
    uint32_t subject; /* a site, or a tl_stack_functions index */
    uint32_t depth;   /* 0 under the root */
    uint32_t parent, first_child, next_sibling;
    uint32_t rank;        /* from 0, among all nodes by falling total; after its parent */
    uint64_t total, self; /* nanoseconds, or whatever the stacks were weighed in */
    uint64_t count;       /* the number of calls, or of the events in `total` */
    uint64_t self_count;  /* the number of events in `self` */
    uint64_t unfinished;  /* how many of the calls are unfinished */
};

struct tl_tree {
    TL_ARRAY(struct tl_tree_node) nodes;
    size_t limit;           /* the most nodes, not counting the root's children */
    bool overflowed;        /* some paths did not fit */
    struct tl_map children; /* from a node and a subject to the child, until it is ranked */
};

/* A new tree has just its root. */
struct tl_tree tl_tree_new(size_t limit);
void tl_tree_release(struct tl_tree *tree);

/* Finds or adds the child. 0 if the tree is full. */
uint32_t tl_tree_child(struct tl_tree *tree, uint32_t parent, uint32_t subject);
/* 0 if there is no such child. The tree must not be ranked yet. */
uint32_t tl_tree_find_child(const struct tl_tree *tree, uint32_t parent, uint32_t subject);
/* Call this after the last node is added: it sets the ranks and the root's total, and orders children by
 * falling total. */
void tl_tree_rank(struct tl_tree *tree);
/* Like tl_tree_rank, but a deeper node ranks lower, so that one long path does not take all the first
 * ranks. */
void tl_tree_rank_broadly(struct tl_tree *tree);

/* The node after `node`, with parents before their children; 0 after the last. Start from 0. */
uint32_t tl_tree_next(const struct tl_tree *tree, uint32_t node);

#endif
