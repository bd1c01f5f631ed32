#include "reader/analysis/stacks/hot_spots.h"

#include "core/base/intern.h"

#include <stdlib.h>

static int by_function_weight(const void *left, const void *right) {
    const struct tl_hot_function *a = left;
    const struct tl_hot_function *b = right;
    int order = TL_COMPARE(b->self.amount, a->self.amount);
    if (!order) order = TL_COMPARE(b->total.amount, a->total.amount);
    return order ? order : TL_COMPARE(a->function, b->function);
}

struct tl_hot_functions tl_hot_functions_of(const struct tl_tree *top_down) {
    const struct tl_tree_node *nodes = top_down->nodes.items;
    struct tl_hot_functions hot = {0};
    TL_ARRAY(uint32_t) on_path = {0}; /* by function: how many of the node's ancestors are it */
    for (uint32_t index = 0, last = 0; (index = tl_tree_next(top_down, index)); last = index) {
        const struct tl_tree_node *node = &nodes[index];
        TL_EXTEND(&on_path, (size_t)node->subject + 1);
        TL_EXTEND(&hot.functions, on_path.count);
        for (; last != node->parent; last = nodes[last].parent) on_path.items[nodes[last].subject]--;
        struct tl_hot_function *function = &hot.functions.items[node->subject];
        function->function = node->subject;
        tl_weight_add(&function->self, (struct tl_weight){node->self_count, node->self});
        if (!on_path.items[node->subject]++)
            tl_weight_add(&function->total, (struct tl_weight){node->count, node->total});
    }
    TL_RELEASE(&on_path);
    size_t kept = 0;
    TL_EACH (function, &hot.functions) /* those that are not in this tree are still zero */
        if (function->function != TL_FUNCTION_CUT) hot.functions.items[kept++] = *function;
    hot.functions.count = kept;
    TL_SORT(&hot.functions, by_function_weight);
    return hot;
}

static int by_line_weight(const void *left, const void *right) {
    const struct tl_hot_line *a = left;
    const struct tl_hot_line *b = right;
    int order = TL_COMPARE(b->self.amount, a->self.amount);
    if (!order) order = TL_COMPARE(a->function, b->function);
    return order ? order : TL_COMPARE(a->line, b->line);
}

/* 1 more than the index of the stack frame's line. */
static uint64_t place_line(struct tl_hot_lines *hot, struct tl_intern *places, uint32_t function,
                           const struct tl_stack_frame_record *frame) {
    struct tl_key key = {{function, frame->line}, {tl_key_text(frame->file)}};
    if (!tl_intern_get(places, key)) {
        TL_PUSH(&hot->lines, (struct tl_hot_line){function, frame->line, frame->file, {0}});
        tl_intern_set(places, key, hot->lines.count);
    }
    return tl_intern_get(places, key);
}

struct tl_hot_lines tl_hot_lines_of(const struct tl_stack_weights *weights,
                                    struct tl_stack_functions *functions) {
    struct tl_hot_lines hot = {0};
    TL_RESERVE(&hot.lines, 1);
    struct tl_intern by_line = {0};
    struct tl_map by_stack_frame = {0}; /* spares hashing a path for each stack */
    TL_EACH (weighed, &weights->stacks) {
        uint32_t id = tl_capture_stack(functions->capture, weighed->stack)->stack_frame;
        const struct tl_stack_frame_record *frame = tl_capture_stack_frame(functions->capture, id);
        if (!frame->line || !*frame->file) continue;
        uint64_t place = tl_map_get(&by_stack_frame, id);
        if (!place) {
            place = place_line(&hot, &by_line, tl_stack_function_of(functions, id), frame);
            tl_map_set(&by_stack_frame, id, place);
        }
        tl_weight_add(&hot.lines.items[place - 1].self, weighed->weight);
    }
    tl_intern_release(&by_line);
    tl_map_release(&by_stack_frame);
    TL_SORT(&hot.lines, by_line_weight);
    return hot;
}

/* Skips what happens inside the system, unless the stack has nothing else. */
static struct tl_hot_call call_at(const struct tl_tree_node *nodes, uint32_t innermost,
                                  const struct tl_stack_function *functions) {
    uint32_t node = innermost;
    while (functions[nodes[node].subject].is_system && functions[nodes[nodes[node].parent].subject].is_system)
        node = nodes[node].parent;
    /* The root's subject is this too. */
    if (nodes[nodes[node].parent].subject == TL_FUNCTION_CUT) node = innermost;
    struct tl_hot_call call = {0};
    for (; node && call.depth < TL_CALL_DEPTH; node = nodes[node].parent) {
        if (call.depth > 1 && functions[nodes[node].subject].is_system) break;
        call.functions[call.depth++] = nodes[node].subject;
    }
    return call;
}

static int by_call_weight(const void *left, const void *right) {
    const struct tl_hot_call *a = left;
    const struct tl_hot_call *b = right;
    int order = TL_COMPARE(b->weight.amount, a->weight.amount);
    return order ? order : memcmp(a->functions, b->functions, sizeof a->functions);
}

struct tl_hot_calls tl_hot_calls_of(const struct tl_tree *top_down,
                                    const struct tl_stack_functions *functions) {
    const struct tl_tree_node *nodes = top_down->nodes.items;
    struct tl_hot_calls hot = {0};
    TL_RESERVE(&hot.calls, 1);
    struct tl_intern places = {0};
    for (uint32_t i = 1; i < top_down->nodes.count; i++) {
        if (!nodes[i].self_count) continue;
        struct tl_hot_call call = call_at(nodes, i, functions->functions.items);
        struct tl_key key = {.texts = {tl_key_bytes(call.functions, call.depth * sizeof *call.functions)}};
        if (!tl_intern_get(&places, key)) {
            TL_PUSH(&hot.calls, call);
            tl_intern_set(&places, key, hot.calls.count);
        }
        tl_weight_add(&hot.calls.items[tl_intern_get(&places, key) - 1].weight,
                      (struct tl_weight){nodes[i].self_count, nodes[i].self});
    }
    tl_intern_release(&places);
    TL_SORT(&hot.calls, by_call_weight);
    return hot;
}
