/* The trees behind the flame graph and the call tree. */
#include "output/view/routes.h"
#include "core/base/text.h"
#include "output/view/stacks/trees.h"
#include "reader/analysis/flame/part.h"

#include <string.h>

enum { MOST_NODES = 5000, MOST_DEPTH = 20000, MOST_NAME_BYTES = 1000 };

static void set_short_text(json_t *object, const char *key, const char *text) {
    if (!*text) return;
    char *shorter = tl_format("%.*s%s", MOST_NAME_BYTES, text, strlen(text) > MOST_NAME_BYTES ? "…" : "");
    tl_json_set_text(object, key, shorter);
    tl_free(shorter);
}

static json_t *spell_name(const struct tl_flame_name *name) {
    static const char *const kinds[] = {"code", "kernel", "jit", "cut", "type"};
    json_t *item = json_object();
    set_short_text(item, "text", *name->text ? name->text : "?");
    if (strcmp(name->symbol, name->text) != 0) set_short_text(item, "symbol", name->symbol);
    set_short_text(item, "module", name->module);
    tl_json_set_text(item, "kind", kinds[name->kind]);
    if (name->is_inlined) tl_json_set_flag(item, "inlined", true);
    if (name->site) tl_json_set_count(item, "site", name->site);
    return item;
}

static json_t *spell_node(const struct tl_flame *flame, const struct tl_flame_kept *kept, uint64_t name) {
    const struct tl_tree_node *nodes = flame->tree.nodes.items, *node = &nodes[kept->node];
    struct tl_flame_amounts old =
        flame->old.count ? flame->old.items[kept->node] : (struct tl_flame_amounts){0};
    uint64_t children = 0;
    for (uint32_t child = node->first_child; child; child = nodes[child].next_sibling) children++;
    uint64_t figures[] = {
        kept->path,  kept->parent,     name,      children, node->total - old.total, node->self - old.self,
        node->count, node->unfinished, old.total, old.self};
    json_t *item = json_array();
    for (size_t i = 0; i < TL_COUNT(figures) - (flame->old.count ? 0 : 2); i++)
        json_array_append_new(item, json_integer((json_int_t)TL_MIN(figures[i], (uint64_t)INT64_MAX)));
    return item;
}

static void add_part(json_t *root, const struct tl_flame *flame, const struct tl_flame_part *part) {
    json_t *names = json_array(), *nodes = json_array();
    json_array_append_new(names, spell_name(&(struct tl_flame_name){"all", "", "", .kind = TL_FLAME_CODE}));
    struct tl_map places = {0};
    TL_EACH (kept, &part->kept) {
        uint32_t subject = flame->tree.nodes.items[kept->node].subject;
        if (kept->node && !tl_map_get(&places, subject)) {
            tl_map_set(&places, subject, json_array_size(names));
            json_array_append_new(names, spell_name(&flame->names.items[subject]));
        }
        json_array_append_new(nodes, spell_node(flame, kept, kept->node ? tl_map_get(&places, subject) : 0));
    }
    tl_map_release(&places);
    json_object_set_new(root, "names", names);
    json_object_set_new(root, "nodes", nodes);
    tl_json_set_count(root, "top", part->top);
    tl_json_set_count(root, "left_out", part->left_out);
}

static void warn_about_baseline(struct tl_warnings *warnings, const struct tl_capture *baseline) {
    struct tl_warnings its = {0};
    tl_warn_about_capture(&its, baseline);
    tl_warn_about_flight(&its, baseline);
    TL_EACH (text, &its.texts) tl_warn(warnings, "baseline: %s", *text);
    tl_warnings_release(&its);
}

static json_t *spell_flame(struct tl_query *query, const struct tl_flame *flame, uint64_t path, size_t skip) {
    static const char *const units[] = {"ns", "bytes", "events"};
    uint32_t top = tl_flame_find(flame, path);
    if (flame->tree.nodes.items[top].depth > MOST_DEPTH) {
        tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST, "calls more than %d deep are not shown",
                          MOST_DEPTH);
        return NULL;
    }
    json_t *root = json_object();
    tl_json_set_text(root, "unit", units[flame->unit]);
    struct tl_flame_part part = tl_flame_part_of(flame, top, top || !path ? skip : 0, MOST_NODES);
    add_part(root, flame, &part);
    TL_RELEASE(&part.kept);

    struct tl_warnings warnings = {0};
    tl_warn_about_flame(&warnings, flame);
    tl_warn_about_capture(&warnings, query->capture);
    if (flame->old.count) warn_about_baseline(&warnings, query->baseline);
    json_t *texts = json_array();
    TL_EACH (text, &warnings.texts) json_array_append_new(texts, tl_json_text(*text));
    json_object_set_new(root, "warnings", texts);
    tl_warnings_release(&warnings);
    return root;
}

static json_t *answer_flame(struct tl_query *query) {
    struct tl_request *request = query->request;
    struct tl_tree_choice choice = {
        .weight = (enum tl_flame_weight)tl_request_choice(request, "weight", tl_flame_weight_names),
        .is_bottom_up = tl_request_choice(request, "from", (const char *const[]){"top", "bottom", NULL}),
        .is_difference = tl_request_number(request, "difference", 1, 0),
    };
    uint64_t path = tl_request_number(request, "path", TL_MAX_FLAME_PATH, 0);
    size_t skip = tl_request_number(request, "skip", UINT32_MAX, 0);
    if (request->status) return NULL;
    struct tl_flame made = {0};
    const struct tl_flame *flame = tl_chosen_tree(query, choice, &made);
    json_t *root = flame ? spell_flame(query, flame, path, skip) : NULL;
    tl_flame_release(&made);
    return root;
}

static json_t *answer_weights(struct tl_query *query) {
    json_t *root = json_object();
    tl_json_set_text(root, "default", tl_flame_weight_names[tl_flame_default_weight(query->capture)]);
    for (enum tl_flame_weight weight = 0; weight < TL_FLAME_WEIGHTS; weight++) {
        json_t *item = tl_json_add_item(root, "weights");
        tl_json_set_text(item, "name", tl_flame_weight_names[weight]);
        tl_json_set_flag(item, "recorded", tl_flame_has_weight(query->capture, weight));
        tl_json_set_flag(item, "in_baseline",
                         query->baseline && tl_flame_has_weight(query->baseline, weight));
        tl_json_set_text(item, "advice", tl_flame_advice(weight));
    }
    return root;
}

const struct tl_route tl_stacks_routes[] = {
    {"api/weights", answer_weights},
    {"api/flame", answer_flame},
    {0},
};
