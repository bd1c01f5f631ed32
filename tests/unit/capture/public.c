/* libtickline-capture, through its header. */
#include "scratch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickline/capture.h>
#include <unistd.h>

#define RECORD(name, time, ...)                                                                              \
    ((tickline_record){sizeof(tickline_record), TICKLINE_RECORD_##name, .pid = 10, .tid = 11,                \
                       .time_ns = (time), __VA_ARGS__})
#define ADD(...) assert_int_equal(tickline_writer_add(writer, &RECORD(__VA_ARGS__)), 0)
#define REFUSED(code, words, ...)                                                                            \
    do {                                                                                                     \
        assert_int_equal(tickline_writer_add(writer, &RECORD(__VA_ARGS__)), -(code));                        \
        assert_non_null(strstr(tickline_capture_error(), words));                                            \
    } while (0)

static char path[64];
static tickline_writer *writer;
static tickline_reader *reader;
static tickline_cursor *cursor;

static int begin(void **state) {
    (void)state;
    snprintf(path, sizeof path, "public-%d.tick", getpid());
    return tickline_writer_open(path, &(tickline_writer_opts){sizeof(tickline_writer_opts), 5, 6, 0},
                                &writer);
}

static int end(void **state) {
    (void)state;
    tickline_cursor_close(cursor);
    tickline_reader_close(reader);
    tickline_writer_close(writer);
    cursor = NULL;
    reader = NULL;
    unlink(path);
    return 0;
}

static void walk(tickline_cursor_opts opts) {
    if (!reader) {
        assert_int_equal(tickline_writer_finish(writer), 0);
        assert_int_equal(tickline_reader_open(path, NULL, &reader), 0);
    }
    tickline_cursor_close(cursor);
    opts.size = sizeof opts;
    assert_int_equal(tickline_cursor_open(reader, &opts, &cursor), 0);
}

static void walk_timed(void) {
    walk((tickline_cursor_opts){.kinds = UINT64_MAX << TICKLINE_RECORD_SPAN});
}

static const tickline_record *expect(tickline_record_kind kind, uint64_t time) {
    const tickline_record *record = tickline_cursor_next(cursor);
    if (!record) abort();
    assert_string_equal(tickline_record_kind_name(record->kind), tickline_record_kind_name(kind));
    assert_int_equal(record->time_ns, time);
    return record;
}

#define NEXT(name, time) expect(TICKLINE_RECORD_##name, time)

static void untimed_records_come_back_in_every_range(void **state) {
    (void)state;
    ADD(LOSS, 0, .loss = {7, 30, 1});
    ADD(REFUSAL, 0, .refusal = {"tiny", "shop", "too short"});
    ADD(WARNING, 0, .warning = {"mind"});
    ADD(COUNTER_DEFINITION, 0,
        .counter_definition = {77, 0, TICKLINE_NUMBER_REAL, NULL, "load", .initial.real = 0.5});
    ADD(THREAD, 0, .thread = {"worker"});
    ADD(PROCESS, 0, .process = {"shop", 9, 3});
    ADD(METADATA, 0, .metadata = {"command", "./shop"});
    ADD(EXIT, 40, .exit = {0});
    walk((tickline_cursor_opts){.since_ns = 41});
    assert_string_equal(NEXT(METADATA, 0)->metadata.value, "./shop");
    assert_int_equal(NEXT(PROCESS, 0)->process.parent_pid, 9);
    assert_string_equal(NEXT(THREAD, 0)->thread.name, "worker");
    tickline_counter_definition load = NEXT(COUNTER_DEFINITION, 0)->counter_definition;
    assert_true(load.id == 77 && load.pid == 10 && load.initial.real == 0.5 && !*load.category);
    assert_string_equal(NEXT(WARNING, 0)->warning.text, "mind");
    assert_string_equal(NEXT(REFUSAL, 0)->refusal.module, "shop");
    assert_int_equal(NEXT(LOSS, 0)->loss.at_ns, 30);
    assert_null(tickline_cursor_next(cursor));
    assert_null(tickline_cursor_next(cursor));
    assert_true(tickline_reader_is_complete(reader) && !tickline_reader_is_big_endian(reader));
    assert_int_equal(tickline_reader_duration_ns(reader), 40);
    assert_int_equal(tickline_reader_start_unix_ns(reader), 5);
    assert_int_equal(tickline_reader_start_monotonic_ns(reader), 6);
}

static void timed_records_come_back_by_time(void **state) {
    (void)state;
    tickline_stack_frame outer = {
        .function = "outer", .flags = TICKLINE_STACK_TRUNCATED, .module_path = "/lib/a.so"};
    tickline_stack_frame inner = {&outer,         "inner", "inner(int)", "a.c", 12, TICKLINE_STACK_INLINED,
                                  .address = 0x40};
    ADD(EXIT, 13, .exit = {256});
    ADD(IO, 12, .io = {TICKLINE_IO_WRITE, 99, ENOSPC, "/out"});
    ADD(HEAP_SIZE, 11, .heap_size = {8, 4});
    ADD(GC_PHASE, 10, .duration_ns = 3, .gc_phase = {TICKLINE_GC_MARK, 2});
    ADD(SPAN_NAME, 9, .span_name = {"zone", "renamed"});
    ADD(FRAME_MARK, 8, .frame_mark = {"frame", NULL});
    ADD(INSTANT, 7, .instant = {"hit", "hard"});
    ADD(VALUE, 6, .value = {"n", "zone", TICKLINE_VALUE_U8, TICKLINE_VALUE_IS_ARRAY, 4, "abc", 3});
    ADD(LOG, 5, .log = {TICKLINE_LOG_CRITICAL, "net", "down"});
    ADD(ALLOCATION, 4, .allocation = {TICKLINE_ALLOCATED_MANAGED, 0x1000, 48, &outer, "String"});
    ADD(ALLOCATION, 4, .allocation = {TICKLINE_FREED_IF_LIVE, 0x1000, 0, NULL, NULL});
    ADD(MAP, 3, .map = {0x2000, 0x100, 8, 77, "/lib/a.so", "abcd"});
    ADD(OFF_CPU, 2, .duration_ns = 50, .off_cpu = {TICKLINE_OFF_CPU_PREEMPTED, NULL, 3, "other", 1, 2});
    ADD(SAMPLE, 1, .sample = {&inner, 1000, 2});
    walk_timed();
    const tickline_record *sample = NEXT(SAMPLE, 1);
    const tickline_stack_frame *top = sample->sample.stack;
    assert_true(sample->pid == 10 && sample->tid == 11 && sample->sample.period_ns == 1000);
    assert_true(top->line == 12 && top->flags == TICKLINE_STACK_INLINED && top->address == 0x40);
    assert_string_equal(top->symbol, "inner(int)");
    assert_string_equal(top->caller->module, "a.so");
    assert_true(top->caller->flags == TICKLINE_STACK_TRUNCATED && !top->caller->caller);
    assert_null(NEXT(OFF_CPU, 2)->off_cpu.stack);
    assert_string_equal(NEXT(MAP, 3)->map.build_id, "abcd");
    assert_string_equal(NEXT(ALLOCATION, 4)->allocation.type, "String");
    assert_int_equal(NEXT(ALLOCATION, 4)->allocation.action, TICKLINE_FREED_IF_LIVE);
    assert_int_equal(NEXT(LOG, 5)->log.severity, TICKLINE_LOG_CRITICAL);
    tickline_typed_value value = NEXT(VALUE, 6)->value;
    assert_string_equal(value.span, "zone");
    assert_memory_equal(value.data, "abc", 3);
    assert_string_equal(NEXT(INSTANT, 7)->instant.text, "hard");
    assert_string_equal(NEXT(FRAME_MARK, 8)->frame_mark.name, "frame");
    assert_string_equal(NEXT(SPAN_NAME, 9)->span_name.text, "renamed");
    assert_int_equal(NEXT(GC_PHASE, 10)->duration_ns, 3);
    assert_int_equal(NEXT(HEAP_SIZE, 11)->heap_size.used_bytes, 4);
    assert_int_equal(NEXT(IO, 12)->io.error, ENOSPC);
    assert_int_equal(NEXT(EXIT, 13)->exit.status, 256);
    assert_null(tickline_cursor_next(cursor));

    walk((tickline_cursor_opts){.kinds = UINT64_MAX << TICKLINE_RECORD_SPAN, .since_ns = 3, .until_ns = 4});
    NEXT(MAP, 3);
    assert_null(tickline_cursor_next(cursor));
    walk((tickline_cursor_opts){.pid = 99});
    assert_null(tickline_cursor_next(cursor));
}

static void waits_and_wakes_name_each_others_threads(void **state) {
    (void)state;
    tickline_stack_frame frame = {.function = "get"};
    ADD(WAIT, 1, .duration_ns = 9,
        .wait = {TICKLINE_WAIT_FILE_LOCK, TICKLINE_WAIT_TIMED_OUT, TICKLINE_WAIT_SHARED, &frame, 7, "/lock",
                 20, 21, 4});
    ADD(WAKE, 2, .wake = {TICKLINE_WAIT_PIPE, TICKLINE_WAIT_POLLS, 8, &frame, 30, 31, 5});
    ADD(CONTENTION, 3, .contention = {TICKLINE_CONTENTION_QUOTA, 1, 2, 3, "/jobs", 4});
    REFUSED(EINVAL, "late_ns", WAIT, 4, .wait.late_ns = 1);
    REFUSED(EINVAL, "tickline_wait_kind", WAKE, 4, .wake.kind = TICKLINE_WAIT_IPC + 1);
    walk_timed();
    tickline_wait wait = NEXT(WAIT, 1)->wait;
    assert_true(wait.kind == TICKLINE_WAIT_FILE_LOCK && wait.outcome == TICKLINE_WAIT_TIMED_OUT);
    assert_true(wait.flags == TICKLINE_WAIT_SHARED && wait.key == 7 && wait.late_ns == 4);
    assert_true(wait.waker_pid == 20 && wait.waker_tid == 21);
    assert_string_equal(wait.name, "/lock");
    assert_string_equal(wait.stack->function, "get");
    tickline_wake wake = NEXT(WAKE, 2)->wake;
    assert_true(wake.kind == TICKLINE_WAIT_PIPE && wake.flags == TICKLINE_WAIT_POLLS && wake.key == 8);
    assert_true(wake.woken_pid == 30 && wake.woken_tid == 31 && wake.held_ns == 5 && wake.stack);
    tickline_contention rival = NEXT(CONTENTION, 3)->contention;
    assert_true(rival.cpu == 1 && rival.share == 2 && rival.pid == 3 && rival.slack_ns == 4);
    assert_string_equal(rival.name, "/jobs");
    assert_null(tickline_cursor_next(cursor));
}

static void an_older_programs_switch_has_no_cpus(void **state) {
    (void)state;
    enum { FIRST_RELEASES_SIZE = 104 };
    tickline_record record = {
        .size = FIRST_RELEASES_SIZE, .kind = TICKLINE_RECORD_OFF_CPU, .off_cpu.left_cpu = 5};
    assert_int_equal(tickline_writer_add(writer, &record), 0);
    ADD(OFF_CPU, 1, .off_cpu.left_cpu = 6);
    walk_timed();
    assert_int_equal(NEXT(OFF_CPU, 0)->off_cpu.left_cpu, 0);
    assert_int_equal(NEXT(OFF_CPU, 1)->off_cpu.left_cpu, 6);
}

static void spans_nest_or_are_refused(void **state) {
    (void)state;
    ADD(SPAN, 10, .duration_ns = 10, .span = {"outer", TICKLINE_SPAN_HOOK, .unfinished = true});
    ADD(SPAN, 10, .duration_ns = 5, .span.name = "first");
    REFUSED(EINVAL, "crosses", SPAN, 12, .duration_ns = 5, .span.name = "crossing");
    REFUSED(EINVAL, "starts before", SPAN, 9, .span.name = "early");
    ADD(SPAN, 15, .duration_ns = 5, .span.name = "second");
    ADD(SPAN, 20, .span = {"empty", .depth = 1});
    ADD(SPAN, 12, .duration_ns = 50, .span = {"mark", TICKLINE_SPAN_MARK, .text = "note"});
    walk_timed();
    tickline_span outer = NEXT(SPAN, 10)->span;
    assert_true(outer.unfinished && outer.kind == TICKLINE_SPAN_HOOK && !outer.depth);
    assert_int_equal(NEXT(SPAN, 10)->duration_ns, 5);
    assert_string_equal(NEXT(SPAN, 12)->span.text, "note");
    assert_int_equal(NEXT(SPAN, 15)->span.depth, 1);
    assert_int_equal(NEXT(SPAN, 20)->span.depth, 1);
    assert_null(tickline_cursor_next(cursor));
}

static void sets_and_maps_stay_together(void **state) {
    (void)state;
    tickline_counter_value values[] = {{.id = 9, .value.real = 1.5}, {.id = 4, .value.integer = -2}};
    tickline_jit_entry entries[] = {{0x10, 8, "one"}, {0x20, 4, "two"}};
    ADD(COUNTER_DEFINITION, 0, .counter_definition = {9, .type = TICKLINE_NUMBER_REAL, .name = "real"});
    REFUSED(EINVAL, "counter 4", COUNTER_SET, 1, .counter_set = {2, values});
    ADD(COUNTER_DEFINITION, 0, .counter_definition = {4, .type = TICKLINE_NUMBER_INTEGER, .name = "whole"});
    ADD(COUNTER_SET, 2, .counter_set = {2, values});
    ADD(COUNTER_SET, 3, .counter_set = {1, values});
    ADD(JIT_MAP, 4, .jit_map = {2, entries});
    walk_timed();
    const tickline_record *set = NEXT(COUNTER_SET, 2);
    assert_true(set->counter_set.count == 2 && tickline_counter_set_value(set, 0)->value.real == 1.5);
    assert_string_equal(tickline_counter_set_value(set, 1)->definition->name, "whole");
    assert_memory_equal(tickline_counter_set_value(set, 1)->raw, "\xfe\xff\xff\xff\xff\xff\xff\xff", 8);
    assert_true(!tickline_counter_set_value(set, 2) && !tickline_jit_map_entry(set, 0));
    assert_int_equal(NEXT(COUNTER_SET, 3)->counter_set.count, 1);
    const tickline_record *map = NEXT(JIT_MAP, 4);
    assert_string_equal(tickline_jit_map_entry(map, 0)->name, "one");
    assert_true(tickline_jit_map_entry(map, 1)->address == 0x20 && !tickline_jit_map_entry(map, 2));
}

static void a_large_file_comes_in_pieces_and_a_large_text_is_refused(void **state) {
    (void)state;
    static char data[(2 << 20) + 5];
    for (size_t i = 0; i + 1 < sizeof data; i++) data[i] = (char)(1 + i % 101);
    REFUSED(E2BIG, "1 MiB", LOG, 1, .log.text = data);
    ADD(FILE, 2, .file = {"/big", 0, data, sizeof data});
    walk_timed();
    for (size_t offset = 0; offset < sizeof data;) {
        tickline_file_piece piece = NEXT(FILE, 2)->file;
        assert_int_equal(piece.offset, offset);
        assert_memory_equal(piece.data, data + offset, piece.size);
        offset += piece.size;
    }
    assert_null(tickline_cursor_next(cursor));
}

static void bad_records_are_refused_and_leave_nothing(void **state) {
    (void)state;
    tickline_stack_frame loop = {.caller = &loop};
    REFUSED(E2BIG, "loops", SAMPLE, 1, .sample.stack = &loop);
    REFUSED(EINVAL, "tickline_severity", LOG, 1, .log.severity = 99);
    REFUSED(EINVAL, "negative", LOG, -1, .log.text = "");
    REFUSED(EINVAL, "NULL", JIT_MAP, 1, .jit_map.count = 1);
    REFUSED(EINVAL, "reserved", METADATA, 0, .metadata.key = "syscap_byte_order");
    REFUSED(ENOTSUP, "only read", FORK, 1, .fork = {1});
    assert_int_equal(tickline_writer_add(writer, &(tickline_record){.size = sizeof(tickline_record)}),
                     -EINVAL);
    assert_int_equal(tickline_writer_add(writer, &(tickline_record){.kind = TICKLINE_RECORD_LOG}), -EINVAL);
    assert_int_equal(tickline_reader_open(path, NULL, &reader), -ENOENT); /* until the finish */
    assert_non_null(strstr(tickline_capture_error(), path));
    walk_timed();
    assert_null(tickline_cursor_next(cursor));
    REFUSED(EINVAL, "finished", LOG, 1, .log.text = "late");
}

static void options_of_older_and_newer_headers(void **state) {
    (void)state;
    ADD(LOG, 1, .log.text = "kept");
    walk_timed();
    struct {
        tickline_cursor_opts known;
        uint64_t later;
    } opts = {{sizeof opts, TICKLINE_RECORD_BIT(TICKLINE_RECORD_LOG), .since_ns = 9, .until_ns = 2}, 1};
    tickline_cursor_close(cursor);
    assert_int_equal(tickline_cursor_open(reader, &opts.known, &cursor), -E2BIG);
    opts.later = 0;
    assert_int_equal(tickline_cursor_open(reader, &opts.known, &cursor), -EINVAL);
    opts.known.size = offsetof(tickline_cursor_opts, since_ns);
    assert_int_equal(tickline_cursor_open(reader, &opts.known, &cursor), 0);
    NEXT(LOG, 1);
}

static void an_unfinished_writer_leaves_the_earlier_file(void **state) {
    (void)state;
    ADD(LOG, 1, .log.text = "earlier");
    assert_int_equal(tickline_writer_finish(writer), 0);
    tickline_writer_close(writer);
    assert_int_equal(tickline_writer_open(path, NULL, &writer), 0);
    ADD(SPAN, 1, .duration_ns = 4, .span.name = "dropped");
    tickline_writer_close(writer);
    assert_int_equal(tickline_writer_open("/dev/full", NULL, &writer), -ENOSPC);
    assert_int_equal(tickline_reader_open(path, NULL, &reader), 0);
    walk_timed();
    assert_string_equal(NEXT(LOG, 1)->log.text, "earlier");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(untimed_records_come_back_in_every_range),
        TEST(timed_records_come_back_by_time),
        TEST(waits_and_wakes_name_each_others_threads),
        TEST(an_older_programs_switch_has_no_cpus),
        TEST(spans_nest_or_are_refused),
        TEST(sets_and_maps_stay_together),
        TEST(a_large_file_comes_in_pieces_and_a_large_text_is_refused),
        TEST(bad_records_are_refused_and_leave_nothing),
        TEST(options_of_older_and_newer_headers),
        TEST(an_unfinished_writer_leaves_the_earlier_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
