#include "reader/library/span_order.h"
#include "model.h"

#include <stdlib.h>

static uint64_t fingerprint(uint32_t site, uint32_t thread, uint64_t start, uint64_t end, bool finished) {
    uint64_t mixed = (((start * 1000003 + end) * 1009 + site) * 11 + thread) * 2 + finished;
    return mixed * mixed;
}

static void assert_same_calls(const struct model *model, const struct tl_capture *capture,
                              const struct tl_selection *selection, size_t limit) {
    uint64_t sum = 0;
    size_t count = 0;
    TL_EACH (call, &model->calls) {
        if (call->is_repeat || !tl_selects_time(selection, call->start) ||
            !tl_selects_thread(selection, call->thread))
            continue;
        sum += fingerprint(call->site, call->thread, call->start, call->end, call->finished);
        count++;
    }
    struct tl_span_order *order = tl_span_order_new(capture, selection, limit);
    uint64_t last = 0;
    for (const struct tl_ordered_span *span; (span = tl_span_order_next(order)); count--) {
        assert_true(span->start >= last);
        last = span->start;
        sum -= fingerprint(span->site, span->thread, span->start, span->end, !span->unfinished);
    }
    assert_int_equal(count, 0);
    assert_int_equal(sum, 0);
    tl_span_order_free(order);
}

static void every_call_comes_once_and_in_order_however_few_are_held(void **state) {
    (void)state;
    struct model model = model_run((struct model_options){3, 6000, 300, .ops_per_parking = 50});
    struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
    uint64_t seed = 1;
    for (size_t limit = 16; limit < 100000; limit *= 8) {
        assert_same_calls(&model, capture, &TL_SELECT_ALL, limit);
        struct tl_selection part = model_selection(&model, &seed);
        assert_same_calls(&model, capture, &part, limit);
    }
    tl_capture_close(capture);
    model_release(&model);
}

static void more_than_the_limit_at_one_tick_keep_their_order(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin();
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    for (uint32_t site = 1; site <= 100; site++) tl_span_begin(encoder, site, 7);
    for (uint32_t site = 1; site <= 100; site++) tl_span_end(encoder, 7);
    tl_span_encoder_close(encoder);
    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_span_order *order = tl_span_order_new(capture, &TL_SELECT_ALL, 4);
    for (uint32_t site = 1; site <= 100; site++) assert_int_equal(tl_span_order_next(order)->site, site);
    assert_null(tl_span_order_next(order));
    tl_span_order_free(order);
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_comes_once_and_in_order_however_few_are_held),
        cmocka_unit_test(more_than_the_limit_at_one_tick_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
