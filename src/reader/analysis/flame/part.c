#include "reader/analysis/flame/part.h"

#include "core/base/hash.h"

static uint64_t path_to(const struct tl_flame *flame, uint64_t parent_path, uint32_t node) {
    uint64_t step[] = {parent_path, flame->names.items[flame->tree.nodes.items[node].subject].hash};
    return tl_hash(0, step, sizeof step) % TL_MAX_FLAME_PATH + 1;
}

uint32_t tl_flame_find(const struct tl_flame *flame, uint64_t path) {
    TL_ARRAY(uint64_t) paths = {0};
    TL_PUSH(&paths, 0);
    uint32_t node = 0;
    while (TL_LAST(&paths) != path && ++node < flame->tree.nodes.count)
        TL_PUSH(&paths, path_to(flame, paths.items[flame->tree.nodes.items[node].parent], node));
    TL_RELEASE(&paths);
    return node < flame->tree.nodes.count ? node : 0;
}

static void keep(struct tl_flame_part *part, const struct tl_flame *flame, uint32_t node, uint32_t parent) {
    uint64_t path = path_to(flame, part->kept.items[parent].path, node);
    TL_PUSH(&part->kept, (struct tl_flame_kept){node, parent, path});
}

static void keep_way_to(struct tl_flame_part *part, const struct tl_flame *flame, uint32_t top) {
    TL_ARRAY(uint32_t) way = {0};
    for (uint32_t node = top; node; node = flame->tree.nodes.items[node].parent) TL_PUSH(&way, node);
    TL_PUSH(&part->kept, (struct tl_flame_kept){0});
    while (way.count) keep(part, flame, way.items[--way.count], (uint32_t)part->top++);
    TL_RELEASE(&way);
}

struct tl_flame_part tl_flame_part_of(const struct tl_flame *flame, uint32_t top, size_t skip, size_t most) {
    const struct tl_tree_node *nodes = flame->tree.nodes.items;
    struct tl_flame_part part = {0};
    keep_way_to(&part, flame, top);

    /* Places in the part count from 1, and go on past the last that is kept; 0 is for what is not under the
     * top. */
    TL_ARRAY(uint32_t) by_rank = {0}, places = {0};
    TL_EXTEND(&by_rank, flame->tree.nodes.count - 1);
    TL_EXTEND(&places, flame->tree.nodes.count);
    for (uint32_t i = 1; i < flame->tree.nodes.count; i++) by_rank.items[nodes[i].rank] = i;
    uint32_t last_place = places.items[top] = (uint32_t)part.top + 1;
    TL_EACH (node, &by_rank) {
        uint32_t parent = nodes[*node].parent;
        if (!places.items[parent]) continue;
        if (parent == top && skip) {
            skip--;
            continue;
        }
        places.items[*node] = ++last_place;
        if (part.kept.count - part.top <= most)
            keep(&part, flame, *node, places.items[parent] - 1);
        else
            part.left_out++;
    }
    TL_RELEASE(&by_rank);
    TL_RELEASE(&places);
    return part;
}
