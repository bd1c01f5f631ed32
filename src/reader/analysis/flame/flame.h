/* A whole tree of calls with its names, for flame graphs. It owns all that it holds, so it may outlive its
 * capture. A function that calls itself stays one node. weights.h makes one from a capture. */
#ifndef TL_READER_ANALYSIS_FLAME_FLAME_H
#define TL_READER_ANALYSIS_FLAME_FLAME_H

#include "core/base/intern.h"
#include "reader/analysis/common/tree.h"
#include "reader/analysis/common/warnings.h"

enum tl_flame_unit { TL_FLAME_NANOSECONDS, TL_FLAME_BYTES, TL_FLAME_EVENTS };

enum tl_flame_kind {
    TL_FLAME_CODE,
    TL_FLAME_KERNEL,
    TL_FLAME_JIT,
    TL_FLAME_CUT, /* stands for unknown callers, or a whole unknown stack */
    TL_FLAME_TYPE /* of managed objects */
};

/* The strings need not be valid UTF-8, and are never NULL. */
struct tl_flame_name {
    const char *text, *symbol, *module;
    enum tl_flame_kind kind;
    bool is_inlined;
    uint32_t site; /* a span's site, or 0 */
    uint32_t line; /* a span's line, which with the strings identifies the name */
    uint64_t hash; /* of the name, for the paths of part.h; tl_flame_add_name sets it */
};

struct tl_flame_amounts {
    uint64_t total, self;
};

struct tl_flame {
    struct tl_tree tree; /* ranked; its subjects are indexes of `names` */
    TL_ARRAY(struct tl_flame_name) names;
    enum tl_flame_unit unit;
    bool is_bottom_up;
    /* In a difference, by node: the baseline's part of the node's amounts. Otherwise empty. */
    TL_ARRAY(struct tl_flame_amounts) old;
    struct tl_intern name_places;
};

void tl_flame_release(struct tl_flame *flame);
/* Adds a warning if some paths did not fit in the tree. */
void tl_warn_about_flame(struct tl_warnings *warnings, const struct tl_flame *flame);

/* Innermost functions above their callers, as tl_stack_tree_invert has them. Not for a difference. */
struct tl_flame tl_flame_invert(const struct tl_flame *top_down);
/* Merges two trees by the text of their names, since symbols and modules change between builds. Amounts are
 * summed, and counts are the new tree's. Both must have the same direction and, unless one is empty, unit. */
struct tl_flame tl_flame_difference(const struct tl_flame *old, const struct tl_flame *new);

/* To build a tree, start with `tl_flame_new`, add, and end with `tl_flame_finish`. */
struct tl_flame tl_flame_new(enum tl_flame_unit unit);
/* Finds or adds the name, and returns its index, which is a node's subject. Copies the strings. */
uint32_t tl_flame_add_name(struct tl_flame *flame, struct tl_flame_name name);
/* Adds a tree's amounts and counts. `subjects` gives the flame's subject for each of the tree's. */
void tl_flame_add_tree(struct tl_flame *flame, const struct tl_tree *tree, const uint32_t *subjects);
void tl_flame_finish(struct tl_flame *flame);

#endif
