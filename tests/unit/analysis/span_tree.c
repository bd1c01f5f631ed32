#include "reader/analysis/spans/span_tree.h"
#include "model.h"

#include <stdio.h>

/* A digit begins a span of that site, ')' ends one, '?' abandons one and '+' repeats site 1. Each takes a
 * tick. The tree is spelled as "depth:site calls/unfinished total self". */
static void assert_tree(const char *script, const char *expected) {
    struct scratch scratch = scratch_begin();
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    for (uint64_t time = 0; script[time]; time++) {
        if (script[time] == ')') tl_span_end(encoder, time);
        if (script[time] == '?') tl_span_abandon(encoder, time);
        if (script[time] == '+') tl_span_repeat(encoder, 1);
        if (script[time] >= '1' && script[time] <= '9')
            tl_span_begin(encoder, (uint32_t)script[time] - '0', time);
    }
    tl_span_encoder_close(encoder);
    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_tree tree = tl_span_tree_of(capture, &TL_SELECT_ALL);
    char text[256] = "";
    for (uint32_t index = 0; (index = tl_tree_next(&tree, index));) {
        const struct tl_tree_node *node = &tree.nodes.items[index];
        sprintf(text + strlen(text), "%u:%u %d/%d %d %d; ", node->depth, node->subject, (int)node->count,
                (int)node->unfinished, (int)node->total, (int)node->self);
    }
    assert_string_equal(text, expected);
    tl_tree_release(&tree);
    tl_capture_close(capture);
}

static void paths_stay_apart_and_the_longest_comes_first(void **state) {
    (void)state;
    assert_tree("12)32)2?))", "0:1 1/0 9 3; 1:3 1/0 5 3; 2:2 2/1 2 2; 1:2 1/0 1 1; ");
}

static void direct_recursion_and_repeats_stay_one_node(void **state) {
    (void)state;
    assert_tree("1112+))))", "0:1 4/0 8 6; 1:2 1/0 2 2; ");
}

static void every_call_and_tick_is_in_the_tree_once(void **state) {
    (void)state;
    struct model model = model_run((struct model_options){7, 20000, 500, .ops_per_parking = 50});
    struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
    struct tl_tree tree = tl_span_tree_of(capture, &TL_SELECT_ALL);
    uint64_t calls = 0;
    uint64_t self = 0;
    for (uint32_t index = 0; (index = tl_tree_next(&tree, index));) {
        const struct tl_tree_node *node = &tree.nodes.items[index];
        const struct tl_tree_node *parent = &tree.nodes.items[node->parent];
        assert_true(node->self <= node->total && node->total <= parent->total);
        assert_true(!node->parent || parent->rank < node->rank);
        calls += node->count;
        self += node->self;
    }
    assert_int_equal(calls, model.calls.count);
    TL_EACH (call, &model.calls) self -= call->self[1] + call->self[2] + call->self[3];
    assert_int_equal(self, 0);
    tl_tree_release(&tree);
    tl_capture_close(capture);
    model_release(&model);
}

static void a_tree_too_large_keeps_its_time_and_says_so(void **state) {
    (void)state;
    enum { DEPTH = TL_MAX_TREE_NODES + 100 };
    struct scratch scratch = scratch_begin();
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    for (uint32_t i = 0; i < DEPTH; i++) tl_span_begin(encoder, 1 + i % 2, i);
    for (uint32_t i = 0; i < DEPTH; i++) tl_span_end(encoder, DEPTH);
    tl_span_encoder_close(encoder);
    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_tree tree = tl_span_tree_of(capture, &TL_SELECT_ALL);
    assert_true(tree.overflowed);
    assert_int_equal(tree.nodes.count, TL_MAX_TREE_NODES);
    assert_int_equal(TL_LAST(&tree.nodes).self, 102);
    assert_int_equal(tree.nodes.items[0].total, DEPTH);
    tl_tree_release(&tree);
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_stay_apart_and_the_longest_comes_first),
        cmocka_unit_test(direct_recursion_and_repeats_stay_one_node),
        cmocka_unit_test(every_call_and_tick_is_in_the_tree_once),
        cmocka_unit_test(a_tree_too_large_keeps_its_time_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
