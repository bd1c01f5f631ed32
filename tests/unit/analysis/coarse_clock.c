/* Arm's counter may tick as seldom as every 40 ns, so that several events have one time. */
#include "reader/analysis/memory/heap_use.h"
#include "reader/analysis/spans/by_argument.h"
#include "scratch.h"

enum { FUNCTION = 1, EXPRESSION };

static struct scratch two_threads(void) {
    struct scratch scratch = scratch_begin();
    for (uint32_t id = 1; id <= 2; id++)
        tl_write_thread(scratch.writer, &(struct tl_thread_record){.id = id, .process = 1, .name = ""});
    return scratch;
}

static void write_value(struct scratch *scratch, uint32_t flag, uint64_t time, uint8_t value) {
    tl_write_event(scratch->writer, &(struct tl_event){TL_EVENT_VALUE, 1, 1, time,
                                                       .value = {EXPRESSION, FUNCTION, TL_VALUE_U8, flag,
                                                                 .data = {&value, 1}}});
}

/* Two calls in a row, the second of which calls itself twice. Each one's value is its duration. */
static void check_groups(uint32_t flag) {
    static const struct tl_span_edge edges[] = {{10, FUNCTION}, {10, 0}, {10, FUNCTION}, {10, FUNCTION},
                                                {11, FUNCTION}, {15, 0}, {15, 0},        {17, 0}};
    struct scratch scratch = two_threads();
    tl_write_site(scratch.writer, &(struct tl_site){.id = FUNCTION, .kind = TL_SITE_HOOK, .name = "f"});
    tl_write_site(scratch.writer, &(struct tl_site){.id = EXPRESSION, .name = "x"});
    struct tl_span_encoder *spans = tl_span_encoder_new(scratch.writer, 1);
    tl_span_edges(spans, edges, TL_COUNT(edges));
    tl_span_encoder_close(spans);
    static const uint8_t at_start[][2] = {{10, 0}, {10, 7}, {10, 5}, {11, 4}};
    static const uint8_t at_end[][2] = {{10, 0}, {15, 4}, {15, 5}, {17, 7}};
    for (size_t i = 0; i < TL_COUNT(at_start); i++) {
        const uint8_t *pair = flag == TL_VALUE_IS_RESULT ? at_end[i] : at_start[i];
        write_value(&scratch, flag, pair[0], pair[1]);
    }
    struct tl_capture *capture = scratch_capture(&scratch);
    tl_argument_groups groups = tl_group_by_argument(capture, &TL_SELECT_ALL, "x");
    assert_int_equal(groups.count, TL_COUNT(at_start));
    TL_EACH (group, &groups) assert_int_equal(group->total, *(const uint8_t *)group->value.data);
    tl_argument_groups_release(&groups);
    tl_capture_close(capture);
}

static void calls_of_one_tick_keep_their_own_arguments_and_results(void **state) {
    (void)state;
    check_groups(TL_VALUE_IS_ARGUMENT);
    check_groups(TL_VALUE_IS_RESULT);
}

/* As in a capture of an earlier release, the calls have no ids. The last three are recursive, and are parked.
 */
static void hundreds_of_calls_in_one_tick_keep_their_arguments(void **state) {
    (void)state;
    enum { PLAIN = 250, PARKED = 3, RESULT = EXPRESSION + 1 };
    struct scratch scratch = two_threads();
    tl_write_site(scratch.writer, &(struct tl_site){.id = FUNCTION, .kind = TL_SITE_HOOK, .name = "f"});
    tl_write_site(scratch.writer, &(struct tl_site){.id = EXPRESSION, .name = "x"});
    struct tl_span_encoder *spans = tl_span_encoder_new(scratch.writer, 1);
    for (int i = 0; i < 2 * PLAIN + PARKED; i++) {
        tl_span_begin_as(spans, 0, FUNCTION, 10);
        write_value(&scratch, TL_VALUE_IS_ARGUMENT, 10, (uint8_t)(i < 2 * PLAIN ? 0 : i - 2 * PLAIN + 1));
        if (i >= 2 * PLAIN) continue;
        tl_span_end(spans, 10);
        tl_write_event(scratch.writer,
                       &(struct tl_event){TL_EVENT_VALUE, 1, 1, 10,
                                          .value = {RESULT, FUNCTION, .flags = TL_VALUE_IS_RESULT}});
    }
    for (int i = 0; i < PARKED; i++) tl_span_park(spans, 10);
    for (int i = 0; i < PARKED; i++) tl_span_resume(spans, 0, FUNCTION, 10, 11);
    for (int i = 0; i < PARKED; i++) tl_span_end(spans, 20 + i);
    tl_span_encoder_close(spans);

    struct tl_capture *capture = scratch_capture(&scratch);
    tl_argument_groups groups = tl_group_by_argument(capture, &TL_SELECT_ALL, "x");
    assert_int_equal(groups.count, 1 + PARKED);
    TL_EACH (group, &groups) {
        uint8_t value = *(const uint8_t *)group->value.data;
        assert_int_equal(group->durations.count, value ? 1 : 2 * PLAIN);
        assert_int_equal(group->total, value ? 10 + PARKED - value : 0);
    }
    tl_argument_groups_release(&groups);
    tl_capture_close(capture);
}

static void blocks_may_change_threads_within_a_tick(void **state) {
    (void)state;
    static const struct {
        uint32_t thread, time, address, size; /* of 0 for a free */
    } events[] = {                            /* The free comes first. */
                  {2, 10, 0x100, 0},
                  {1, 10, 0x100, 1},
                  /* The address is used again before its free. */
                  {1, 20, 0x200, 2},
                  {2, 30, 0x200, 4},
                  {1, 30, 0x200, 0},
                  {2, 40, 0x200, 0},
                  /* In another tick, the order is sure. */
                  {2, 50, 0x300, 0},
                  {1, 51, 0x300, 8},
                  {1, 60, 0x400, 16}};
    struct scratch scratch = two_threads();
    for (size_t i = 0; i < TL_COUNT(events); i++)
        tl_write_event(scratch.writer,
                       &(struct tl_event){TL_EVENT_ALLOCATION, 1, events[i].thread, events[i].time,
                                          .allocation = {events[i].size ? TL_ALLOCATED : TL_FREED,
                                                         events[i].address, .size = events[i].size}});
    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_heap_use use = tl_heap_use_of(capture, &TL_SELECT_ALL);
    assert_int_equal(use.unknown_frees, 1);
    assert_int_equal(use.sums[TL_MEMORY_NATIVE].leaked.amount, 8 + 16);
    TL_RELEASE(&use.tallies);
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_of_one_tick_keep_their_own_arguments_and_results),
        cmocka_unit_test(hundreds_of_calls_in_one_tick_keep_their_arguments),
        cmocka_unit_test(blocks_may_change_threads_within_a_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
