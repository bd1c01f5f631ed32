/* As much of a tree as a picture or a reply can hold. */
#ifndef TL_READER_ANALYSIS_FLAME_PART_H
#define TL_READER_ANALYSIS_FLAME_PART_H

#include "reader/analysis/flame/flame.h"

/* A path is a hash of the names from the root to a node, so it outlasts a change of selection or a growing
 * capture. The root's is 0, and JavaScript's numbers hold any. */
#define TL_MAX_FLAME_PATH (((uint64_t)1 << 53) - 1)

struct tl_flame_kept {
    uint32_t node;
    uint32_t parent; /* the parent's index in `kept` */
    uint64_t path;
};

struct tl_flame_part {
    /* The way from the root to the top, and then what is under that: parents first, siblings by falling
     * total.
     */
    TL_ARRAY(struct tl_flame_kept) kept;
    size_t top;      /* the index in `kept` of the node that was asked for */
    size_t left_out; /* how many nodes under the top were not kept */
};

/* The node at that path; or 0, the root, if there is none. */
uint32_t tl_flame_find(const struct tl_flame *flame, uint64_t path);

/* The `most` nodes that rank first under `top`, passing over its `skip` heaviest children. Release `kept`
 * with TL_RELEASE. */
struct tl_flame_part tl_flame_part_of(const struct tl_flame *flame, uint32_t top, size_t skip, size_t most);

#endif
