/* The trees behind the flame graph and the call tree. */
#include "output/view/routes.h"
#include "core/base/text.h"
#include "output/view/stacks/trees.h"
#include "reader/analysis/flame/part.h"

#include <string.h>

enum { MOST_NODES = 5000, MOST_DEPTH = 20000, MOST_NAME_BYTES = 1000 };

static void write_short_text(struct tl_json *json, const char *key, const char *text) {
    if (!*text) return;
    char *shorter = tl_format("%.*s%s", MOST_NAME_BYTES, text, strlen(text) > MOST_NAME_BYTES ? "…" : "");
    tl_json_text(json, key, shorter);
    tl_free(shorter);
}

static void write_name(struct tl_json *json, const struct tl_flame_name *name) {
    static const char *const kinds[] = {"code", "kernel", "jit", "cut", "type"};
    TL_JSON_OBJECT (json, NULL) {
        write_short_text(json, "text", *name->text ? name->text : "?");
        if (strcmp(name->symbol, name->text) != 0) write_short_text(json, "symbol", name->symbol);
        write_short_text(json, "module", name->module);
        tl_json_text(json, "kind", kinds[name->kind]);
        if (name->is_inlined) tl_json_flag(json, "inlined", true);
        if (name->site) tl_json_count(json, "site", name->site);
    }
}

static void write_node(struct tl_json *json, const struct tl_flame *flame, const struct tl_flame_kept *kept,
                       uint64_t name) {
    const struct tl_tree_node *nodes = flame->tree.nodes.items, *node = &nodes[kept->node];
    struct tl_flame_amounts old =
        flame->old.count ? flame->old.items[kept->node] : (struct tl_flame_amounts){0};
    uint64_t children = 0;
    for (uint32_t child = node->first_child; child; child = nodes[child].next_sibling) children++;
    uint64_t figures[] = {
        kept->path,  kept->parent,     name,      children, node->total - old.total, node->self - old.self,
        node->count, node->unfinished, old.total, old.self};
    TL_JSON_ARRAY (json, NULL)
        for (size_t i = 0; i < TL_COUNT(figures) - (flame->old.count ? 0 : 2); i++)
            tl_json_count(json, NULL, figures[i]);
}

static void write_part(struct tl_json *json, const struct tl_flame *flame, const struct tl_flame_part *part) {
    const struct tl_tree_node *nodes = flame->tree.nodes.items;
    struct tl_map places = {0}; /* from a node's subject to its index in "names", where the root has 0 */
    TL_JSON_ARRAY (json, "names") {
        write_name(json, &(struct tl_flame_name){"all", "", "", .kind = TL_FLAME_CODE});
        TL_EACH (kept, &part->kept) {
            uint32_t subject = nodes[kept->node].subject;
            if (!kept->node || tl_map_get(&places, subject)) continue;
            tl_map_set(&places, subject, places.count + 1);
            write_name(json, &flame->names.items[subject]);
        }
    }
    TL_JSON_ARRAY (json, "nodes")
        TL_EACH (kept, &part->kept)
            write_node(json, flame, kept, kept->node ? tl_map_get(&places, nodes[kept->node].subject) : 0);
    tl_map_release(&places);
    tl_json_count(json, "top", part->top);
    tl_json_count(json, "left_out", part->left_out);
}

static void warn_about_baseline(struct tl_warnings *warnings, const struct tl_capture *baseline) {
    struct tl_warnings its = {0};
    tl_warn_about_capture(&its, baseline);
    tl_warn_about_flight(&its, baseline);
    TL_EACH (text, &its.texts) tl_warn(warnings, "baseline: %s", *text);
    tl_warnings_release(&its);
}

static void write_flame(struct tl_json *json, struct tl_query *query, const struct tl_flame *flame,
                        uint64_t path, size_t skip) {
    static const char *const units[] = {"ns", "bytes", "events"};
    uint32_t top = tl_flame_find(flame, path);
    if (flame->tree.nodes.items[top].depth > MOST_DEPTH) {
        tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST, "calls more than %d deep are not shown",
                          MOST_DEPTH);
        return;
    }
    tl_json_text(json, "unit", units[flame->unit]);
    struct tl_flame_part part = tl_flame_part_of(flame, top, top || !path ? skip : 0, MOST_NODES);
    write_part(json, flame, &part);
    TL_RELEASE(&part.kept);

    struct tl_warnings warnings = {0};
    tl_warn_about_flame(&warnings, flame);
    tl_warn_about_capture(&warnings, query->capture);
    if (flame->old.count) warn_about_baseline(&warnings, query->baseline);
    tl_json_write_warnings(json, &warnings);
    tl_warnings_release(&warnings);
}

static void answer_flame(struct tl_query *query, struct tl_json *json) {
    struct tl_request *request = query->request;
    struct tl_tree_choice choice = {
        .weight = (enum tl_flame_weight)tl_request_choice(request, "weight", tl_flame_weight_names),
        .is_bottom_up = tl_request_choice(request, "from", (const char *const[]){"top", "bottom", NULL}),
        .is_difference = tl_request_number(request, "difference", 1, 0),
    };
    uint64_t path = tl_request_number(request, "path", TL_MAX_FLAME_PATH, 0);
    size_t skip = tl_request_number(request, "skip", UINT32_MAX, 0);
    if (request->status) return;
    struct tl_flame made = {0};
    const struct tl_flame *flame = tl_chosen_tree(query, choice, &made);
    if (flame) write_flame(json, query, flame, path, skip);
    tl_flame_release(&made);
}

static void answer_weights(struct tl_query *query, struct tl_json *json) {
    tl_json_text(json, "default", tl_flame_weight_names[tl_flame_default_weight(query->capture)]);
    TL_JSON_ARRAY (json, "weights")
        for (enum tl_flame_weight weight = 0; weight < TL_FLAME_WEIGHTS; weight++)
            TL_JSON_OBJECT (json, NULL) {
                tl_json_text(json, "name", tl_flame_weight_names[weight]);
                tl_json_flag(json, "recorded", tl_flame_has_weight(query->capture, weight));
                tl_json_flag(json, "in_baseline",
                             query->baseline && tl_flame_has_weight(query->baseline, weight));
                tl_json_text(json, "advice", tl_flame_advice(weight));
            }
}

const struct tl_route tl_stacks_routes[] = {
    {"api/weights", answer_weights},
    {"api/flame", answer_flame},
    {0},
};
