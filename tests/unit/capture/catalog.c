#include "scratch.h"

#include <errno.h>

#define SAME(field) assert_int_equal(got->field, want.field)
#define SAME_TEXT(field) assert_string_equal(got->field, want.field)

static void sites_and_modules_come_back(void **state) {
    (void)state;
    struct tl_site want = {1, TL_SITE_ZONE, "a\xff\n",      "a(int)", 2, UINT64_MAX, "a.c",
                           7, 0xff102030,   TL_LABEL_VALUE, 2,        3, 4};
    struct scratch scratch = scratch_begin();
    tl_write_site(scratch.writer, &want);
    tl_write_module(scratch.writer, &(struct tl_module_record){2, "liba", "/lib/liba.so", NULL});
    tl_write_refusal(scratch.writer, &(struct tl_refusal_record){"b", 2, "too short"});
    struct tl_capture *capture = scratch_capture(&scratch);
    const struct tl_site *got = tl_capture_site(capture, 1);
    SAME(kind), SAME(module), SAME(address), SAME(line), SAME(colour);
    SAME_TEXT(name), SAME_TEXT(symbol), SAME_TEXT(file);
    assert_string_equal(tl_capture_module(capture, 2)->name, "liba");
    assert_string_equal(tl_capture_module(capture, 2)->path, "/lib/liba.so");
    assert_string_equal(tl_capture_module(capture, 2)->build_id, "");
    assert_string_equal(tl_capture_catalog(capture)->refusals.items[0].reason, "too short");
    tl_capture_close(capture);
}

static void counters_come_back(void **state) {
    (void)state;
    struct tl_counter_record want = {1, 3, TL_COUNTER_REAL, "cpu", "load", "busy share", {.real = -0.5}, 8};
    struct scratch scratch = scratch_begin();
    tl_write_counter(scratch.writer, &want);
    struct tl_capture *capture = scratch_capture(&scratch);
    const struct tl_counter_record *got = tl_capture_counter(capture, 1);
    SAME(process), SAME(type), SAME(initial.bits), SAME(source_id);
    SAME_TEXT(category), SAME_TEXT(name), SAME_TEXT(description);
    tl_capture_close(capture);
}

static void stacks_come_back_and_cannot_loop(void **state) {
    (void)state;
    struct tl_stack_frame_record want = {1, TL_STACK_FRAME_JIT, 4, 0x1234, "f", "f.js", .line = 9};
    struct scratch scratch = scratch_begin();
    tl_write_stack_frame(scratch.writer, &want);
    tl_write_stack(scratch.writer, &(struct tl_stack_record){1, 2, 1, 0});
    tl_write_stack(scratch.writer, &(struct tl_stack_record){2, 1, 1, 0});
    struct tl_capture *capture = scratch_capture(&scratch);
    const struct tl_stack_frame_record *got = tl_capture_stack_frame(capture, 1);
    SAME(flags), SAME(module), SAME(address), SAME(line), SAME_TEXT(function), SAME_TEXT(file);
    assert_int_equal(tl_capture_stack(capture, 2)->caller, 1);
    assert_int_equal(tl_capture_stack(capture, 1)->caller, 0);
    assert_int_equal(tl_capture_stack(capture, 1)->flags, TL_STACK_TRUNCATED);
    tl_capture_close(capture);
}

static void ids_may_come_in_any_order_and_the_last_record_wins(void **state) {
    (void)state;
    static const uint32_t ids[] = {2, TL_MAX_ID - 1, 3, 1, 2};
    struct scratch scratch = scratch_begin();
    for (uint32_t i = 0; i < TL_COUNT(ids); i++)
        tl_write_thread(scratch.writer, &(struct tl_thread_record){ids[i], 1, 100 + i, .name = "t"});
    tl_write_process(scratch.writer, &(struct tl_process_record){1, 100, 99, 5, "p"});
    tl_write_metadata(scratch.writer, "key", "old");
    tl_write_metadata(scratch.writer, "key", "new");
    struct tl_capture *capture = scratch_capture(&scratch);
    assert_int_equal(tl_capture_catalog(capture)->threads.count, 4);
    for (uint32_t i = 1; i < TL_COUNT(ids); i++)
        assert_int_equal(tl_capture_thread(capture, ids[i])->tid, 100 + i);
    assert_int_equal(tl_capture_thread(capture, 4)->id, 0);
    assert_int_equal(tl_capture_thread(capture, 0)->id, 0);
    assert_int_equal(tl_capture_process(capture, 1)->parent_pid, 99);
    assert_string_equal(tl_capture_metadata(capture, "key"), "new");
    assert_null(tl_capture_metadata(capture, "other"));
    tl_capture_close(capture);
}

static void the_last_clock_point_gives_the_rate_and_the_length(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin_with(TL_CLOCK_CYCLES, true);
    tl_write_clock_point(scratch.writer, (struct tl_clock_point){30, 10});
    tl_write_clock_point(scratch.writer, (struct tl_clock_point){2500000000000, 1000000000000});
    struct tl_capture *capture = scratch_capture(&scratch);
    assert_int_equal(tl_capture_ns(capture, tl_capture_length(capture)), 1000000000000);
    assert_int_equal(tl_capture_ticks(capture, 3), 8);
    assert_int_equal(tl_capture_ns(capture, 7), 2);
    assert_int_equal(tl_capture_ns(capture, 8), 3);
    assert_int_equal(tl_capture_ticks(capture, INT64_MAX), UINT64_MAX);
    tl_capture_close(capture);
}

static void cycles_without_a_clock_point_are_not_complete(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin_with(TL_CLOCK_CYCLES, true);
    tl_write_event(scratch.writer, &(struct tl_event){.kind = TL_EVENT_EXIT, .time = 5});
    struct tl_capture *capture = scratch_capture(&scratch);
    assert_true(tl_capture_health(capture).unclocked);
    assert_false(tl_capture_is_complete(capture));
    tl_capture_close(capture);
}

static void writing_stops_before_an_id_that_readers_refuse(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin();
    for (uint32_t id = TL_MAX_ID - 1; id <= TL_MAX_ID; id++) {
        tl_write_thread(scratch.writer, &(struct tl_thread_record){.id = id});
        tl_writer_flush(scratch.writer);
    }
    assert_int_equal(tl_writer_finish(scratch.writer), -E2BIG);
    assert_non_null(strstr(tl_writer_explain(-E2BIG), "16 million"));
    tl_writer_free(scratch.writer);
    tl_compressor_free(scratch.compressor);
    struct tl_capture *capture = NULL;
    assert_int_equal(tl_capture_open_fd(scratch.fd, "capture", &capture, NULL), 0);
    assert_int_equal(tl_capture_catalog(capture)->threads.count, 1);
    assert_int_equal(tl_capture_health(capture).damaged_parts, 0);
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_and_modules_come_back),
        cmocka_unit_test(counters_come_back),
        cmocka_unit_test(stacks_come_back_and_cannot_loop),
        cmocka_unit_test(ids_may_come_in_any_order_and_the_last_record_wins),
        cmocka_unit_test(the_last_clock_point_gives_the_rate_and_the_length),
        cmocka_unit_test(writing_stops_before_an_id_that_readers_refuse),
        cmocka_unit_test(cycles_without_a_clock_point_are_not_complete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
