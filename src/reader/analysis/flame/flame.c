#include "reader/analysis/flame/flame.h"

#include "core/base/text.h"
#include "reader/analysis/stacks/stack_tree.h"

#include <string.h>

typedef TL_ARRAY(uint32_t) indexes;

struct tl_flame tl_flame_new(enum tl_flame_unit unit) {
    return (struct tl_flame){.tree = tl_tree_new(SIZE_MAX), .unit = unit};
}

void tl_flame_release(struct tl_flame *flame) {
    TL_EACH (name, &flame->names) {
        tl_free((char *)name->text);
        tl_free((char *)name->symbol);
        tl_free((char *)name->module);
    }
    TL_RELEASE(&flame->names);
    TL_RELEASE(&flame->old);
    tl_intern_release(&flame->name_places);
    tl_tree_release(&flame->tree);
}

void tl_warn_about_flame(struct tl_warnings *warnings, const struct tl_flame *flame) {
    if (!flame->tree.overflowed) return;
    tl_warn(warnings, "the tree is too large, and %s; narrow the range",
            flame->is_bottom_up ? "lacks its farthest callers"
                                : "some calls count as their callers' self time");
}

static uint32_t add_name(struct tl_flame *flame, struct tl_key key, struct tl_flame_name name) {
    uint64_t place = tl_intern_get(&flame->name_places, key);
    if (place) return (uint32_t)place - 1;
    struct tl_key_probe probe;
    tl_key_prepare(&probe, &key);
    name.hash = probe.hash;
    name.text = tl_strdup(name.text);
    name.symbol = tl_strdup(name.symbol);
    name.module = tl_strdup(name.module);
    TL_PUSH(&flame->names, name);
    tl_intern_set(&flame->name_places, key, flame->names.count);
    return (uint32_t)flame->names.count - 1;
}

uint32_t tl_flame_add_name(struct tl_flame *flame, struct tl_flame_name name) {
    struct tl_key key = {{name.line},
                         {tl_key_text(name.text), tl_key_text(name.symbol), tl_key_text(name.module)}};
    return add_name(flame, key, name);
}

static void merge(struct tl_flame *flame, const struct tl_tree *tree, const uint32_t *subjects, bool is_old) {
    indexes places = {0};
    TL_EXTEND(&places, tree->nodes.count);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct tl_tree_node *from = &tree->nodes.items[i];
        uint32_t place =
            i ? tl_tree_child(&flame->tree, places.items[from->parent], subjects[from->subject]) : 0;
        places.items[i] = place;
        struct tl_tree_node *to = &flame->tree.nodes.items[place];
        to->total += from->total;
        to->self += from->self;
        if (is_old) {
            TL_EXTEND(&flame->old, flame->tree.nodes.count);
            flame->old.items[place].total += from->total;
            flame->old.items[place].self += from->self;
        } else {
            to->count += from->count;
            to->self_count += from->self_count;
            to->unfinished += from->unfinished;
        }
    }
    flame->tree.overflowed |= tree->overflowed;
    TL_RELEASE(&places);
}

void tl_flame_add_tree(struct tl_flame *flame, const struct tl_tree *tree, const uint32_t *subjects) {
    merge(flame, tree, subjects, false);
}

void tl_flame_finish(struct tl_flame *flame) {
    (flame->is_bottom_up ? tl_tree_rank_broadly : tl_tree_rank)(&flame->tree);
    tl_intern_release(&flame->name_places);
}

struct tl_flame tl_flame_invert(const struct tl_flame *top_down) {
    struct tl_flame flame = {
        .tree = tl_stack_tree_invert(&top_down->tree, 0), .unit = top_down->unit, .is_bottom_up = true};
    flame.tree.overflowed |= top_down->tree.overflowed;
    TL_EACH (name, &top_down->names) tl_flame_add_name(&flame, *name);
    tl_flame_finish(&flame);
    return flame;
}

static void merge_by_text(struct tl_flame *sum, const struct tl_flame *part, bool is_old) {
    indexes subjects = {0};
    TL_EXTEND(&subjects, part->names.count);
    for (size_t i = 0; i < part->names.count; i++) {
        struct tl_flame_name plain = part->names.items[i];
        plain.symbol = "";
        plain.site = 0;
        subjects.items[i] = add_name(sum, tl_text_key(plain.text), plain);
    }
    merge(sum, &part->tree, subjects.items, is_old);
    TL_RELEASE(&subjects);
}

struct tl_flame tl_flame_difference(const struct tl_flame *old, const struct tl_flame *new) {
    struct tl_flame sum = tl_flame_new(new->tree.nodes.count > 1 ? new->unit : old->unit);
    sum.is_bottom_up = new->is_bottom_up;
    merge_by_text(&sum, new, false);
    merge_by_text(&sum, old, true);
    tl_flame_finish(&sum);
    return sum;
}
