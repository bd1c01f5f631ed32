#include "reader/analysis/spans/span_tree.h"

#include "core/capture/event_walk.h"
#include "core/capture/span_walk.h"

/* A span's tag is its node, with this set if it has none of its own. */
#define BORROWED ((uint64_t)1 << 32)

static uint32_t node_of(const struct tl_walked_span *span) {
    return span ? (uint32_t)span->tag : 0;
}

static void enter(void *context, struct tl_walked_span *span) {
    struct tl_tree *tree = context;
    const struct tl_walked_span *caller = tl_span_parent(span);
    uint32_t parent = node_of(caller);
    uint32_t node = 0;
    if (!caller || !(caller->tag & BORROWED))
        node = parent && caller->site == span->site ? parent : tl_tree_child(tree, parent, span->site);
    span->tag = node ? node : parent | BORROWED;
    if (node && !span->resumed) tree->nodes.items[node].count++;
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct tl_tree_node *node = &((struct tl_tree *)context)->nodes.items[node_of(span)];
    node->self += span->self;
    if (span->tag & BORROWED) return;
    node->unfinished += span->ending == TL_SPAN_UNFINISHED;
    if (node_of(tl_span_parent(span)) != node_of(span)) node->total += span->end - span->entered;
}

static void repeat(void *context, uint32_t site, const struct tl_walked_span *top) {
    struct tl_tree *tree = context;
    while (top && top->site != site) top = tl_span_parent(top);
    if (top && (top->tag & BORROWED)) return;
    uint32_t node = node_of(top) ? node_of(top) : tl_tree_child(tree, 0, site);
    tree->nodes.items[node].count++;
}

/* A mark need not nest, so it is a root. */
static void add_marks(struct tl_tree *tree, const struct tl_capture *capture,
                      const struct tl_selection *selection) {
    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(TL_EVENT_MARK));
    for (const struct tl_event *mark; (mark = tl_event_walk_next(walk));) {
        uint32_t index = tl_tree_child(tree, 0, mark->note.site);
        struct tl_tree_node *node = &tree->nodes.items[index];
        node->count++;
        node->total += mark->duration;
        node->self += mark->duration;
    }
    tl_event_walk_free(walk);
}

struct tl_tree tl_span_tree_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    struct tl_tree tree = tl_tree_new(TL_MAX_TREE_NODES); /* in ticks until the end */
    struct tl_span_visitor visitor = {.context = &tree, .enter = enter, .leave = leave, .repeat = repeat};
    tl_capture_walk_spans(capture, selection, &visitor);
    add_marks(&tree, capture, selection);
    TL_EACH (node, &tree.nodes) {
        node->total = tl_capture_ns(capture, node->total);
        node->self = tl_capture_ns(capture, node->self);
    }
    tl_tree_rank(&tree);
    return tree;
}
