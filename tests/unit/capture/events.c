#include "core/capture/event_walk.h"
#include "scratch.h"

#define SAME(field) assert_int_equal(got->field, want->field)
#define SAME_TEXT(field) assert_string_equal(got->field, want->field)
#define SAME_BYTES(field)                                                                                    \
    SAME(field.size), assert_memory_equal(got->field.data, want->field.data, want->field.size)

static const struct tl_event samples[TL_EVENT_KINDS] = {
    {TL_EVENT_VALUE, .value = {1, 2, TL_VALUE_U16, TL_VALUE_IS_ARRAY, UINT64_MAX, {"\1\0\2\0", 4}, 23}},
    {TL_EVENT_SPAN_NAME, .note = {3, "name"}},
    {TL_EVENT_INSTANT, .note = {4, "now"}},
    {TL_EVENT_LOG, .log = {TL_LOG_ERROR, "domain", "text"}},
    {TL_EVENT_FRAME_MARK, .note = {5, ""}},
    {TL_EVENT_MARK, .note = {6, "mark"}},
    {TL_EVENT_COUNTER, .counter = {7, {.integer = INT64_MIN}}},
    {TL_EVENT_SAMPLE, .sample = {8, 9, 1001001}},
    {TL_EVENT_SWITCH, .off_cpu = {TL_SWITCH_PREEMPTED, 10, 11, "rival", 24, 25}},
    {TL_EVENT_MAP, .map = {0x7f0000000000, 4096, 8192, 12, 13}},
    {TL_EVENT_JIT_NAME, .jit = {0xffffffffff600000, 14, "jitted"}},
    {TL_EVENT_ALLOCATION, .allocation = {TL_MAPPED, 0x5555, 15, 16, 17}},
    {TL_EVENT_GC_PHASE, .gc = {TL_GC_SWEEP, 2}},
    {TL_EVENT_HEAP_SIZE, .heap = {19, 18}},
    {TL_EVENT_IO, .io = {TL_IO_SYNC, 20, 21, "/data"}},
    {TL_EVENT_FILE, .file = {"/maps", 22, {"a\0b", 3}}},
    {TL_EVENT_EXIT, .exit_status = 0x8b},
    {TL_EVENT_SOURCE_FRAME, .source = {1, {"f\0r", 3}, {"\7\0\0\0", 4}}},
    {TL_EVENT_WAIT, .wait = {TL_WAIT_IPC, TL_WAIT_UNFINISHED, 26, 27, UINT64_MAX, "/lock", 28, 29}},
    {TL_EVENT_WAKE, .wake = {TL_WAIT_PIPE, 30, 31, 32, 33, 34}},
    {TL_EVENT_CONTENTION, .contention = {TL_CONTENTION_QUOTA, 35, 36, 37, "/jobs", 38}},
};

static void assert_same_details(const struct tl_event *got, const struct tl_event *want) {
    // clang-format off
    switch (want->kind) {
    case TL_EVENT_VALUE:
        SAME(value.site), SAME(value.owner), SAME(value.type), SAME(value.flags), SAME(value.id), SAME(value.span);
        SAME_BYTES(value.data);
        break;
    case TL_EVENT_LOG: SAME(log.severity), SAME_TEXT(log.domain), SAME_TEXT(log.text); break;
    case TL_EVENT_COUNTER: SAME(counter.id), SAME(counter.value.bits); break;
    case TL_EVENT_SAMPLE: SAME(sample.stack), SAME(sample.cpu), SAME(sample.period); break;
    case TL_EVENT_SWITCH:
        SAME(off_cpu.reason), SAME(off_cpu.stack), SAME(off_cpu.next_tid), SAME_TEXT(off_cpu.next_name);
        SAME(off_cpu.left_cpu), SAME(off_cpu.resumed_cpu);
        break;
    case TL_EVENT_MAP:
        SAME(map.address), SAME(map.size), SAME(map.file_offset), SAME(map.inode), SAME(map.module);
        break;
    case TL_EVENT_JIT_NAME: SAME(jit.address), SAME(jit.size), SAME_TEXT(jit.name); break;
    case TL_EVENT_ALLOCATION:
        SAME(allocation.action), SAME(allocation.address), SAME(allocation.size), SAME(allocation.stack);
        SAME(allocation.type);
        break;
    case TL_EVENT_GC_PHASE: SAME(gc.phase), SAME(gc.generation); break;
    case TL_EVENT_HEAP_SIZE: SAME(heap.reserved), SAME(heap.used); break;
    case TL_EVENT_IO: SAME(io.operation), SAME(io.bytes), SAME(io.error), SAME_TEXT(io.path); break;
    case TL_EVENT_FILE: SAME_TEXT(file.path), SAME(file.offset), SAME_BYTES(file.data); break;
    case TL_EVENT_EXIT: SAME(exit_status); break;
    case TL_EVENT_SOURCE_FRAME: SAME(source.big_endian), SAME_BYTES(source.frame), SAME_BYTES(source.links); break;
    case TL_EVENT_WAIT:
        SAME(wait.kind), SAME(wait.outcome), SAME(wait.flags), SAME(wait.stack), SAME(wait.key), SAME_TEXT(wait.name);
        SAME(wait.waker), SAME(wait.late);
        break;
    case TL_EVENT_WAKE:
        SAME(wake.kind), SAME(wake.flags), SAME(wake.key), SAME(wake.stack), SAME(wake.woken), SAME(wake.held);
        break;
    case TL_EVENT_CONTENTION:
        SAME(contention.kind), SAME(contention.cpu), SAME(contention.share), SAME(contention.pid);
        SAME_TEXT(contention.name), SAME(contention.slack);
        break;
    default: SAME(note.site), SAME_TEXT(note.text); break;
    }
    // clang-format on
}

static void every_kind_comes_back_in_time_order(void **state) {
    (void)state;
    enum { COUNT = 100 * TL_EVENT_KINDS };
    struct scratch scratch = scratch_begin();
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t time = i * 611 % COUNT; /* each once, shuffled */
        struct tl_event event = samples[time % TL_EVENT_KINDS];
        event.time = time, event.duration = time + 1, event.process = time + 2, event.thread = time + 3;
        tl_write_event(scratch.writer, &event);
        if (i % 300 == 0) tl_writer_flush(scratch.writer);
    }
    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_event_walk *walk = tl_event_walk_new(capture, &TL_SELECT_ALL, TL_ALL_EVENTS);
    uint64_t time = 0;
    for (const struct tl_event *got; (got = tl_event_walk_next(walk)); time++) {
        assert_int_equal(got->time, time);
        assert_int_equal(got->kind, time % TL_EVENT_KINDS);
        assert_true(got->duration == time + 1 && got->process == time + 2 && got->thread == time + 3);
        assert_same_details(got, &samples[got->kind]);
    }
    assert_int_equal(time, COUNT);
    tl_event_walk_free(walk);
    tl_capture_close(capture);
}

static uint64_t count(const struct tl_capture *capture, struct tl_selection selection, uint32_t kinds) {
    struct tl_event_walk *walk = tl_event_walk_new(capture, &selection, kinds);
    uint64_t found = 0;
    while (tl_event_walk_next(walk)) found++;
    tl_event_walk_free(walk);
    return found;
}

static void kinds_ranges_and_threads_select(void **state) {
    (void)state;
    enum { COUNT = 300000 }; /* several full chunks of the smallest events */
    struct scratch scratch = scratch_begin();
    for (uint32_t i = 0; i < COUNT; i++)
        tl_write_event(scratch.writer, &(struct tl_event){TL_EVENT_EXIT, .thread = i % 3, i, .duration = 5});
    tl_write_event(scratch.writer, &samples[TL_EVENT_LOG]);
    struct tl_capture *capture = scratch_capture(&scratch);
    uint32_t exits = TL_EVENT_BIT(TL_EVENT_EXIT);
    assert_true(tl_capture_has_events(capture, exits));
    assert_false(tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_IO)));
    assert_int_equal(count(capture, TL_SELECT_ALL, exits), COUNT);
    assert_int_equal(count(capture, TL_SELECT_ALL, TL_EVENT_BIT(TL_EVENT_LOG)), 1);
    assert_int_equal(count(capture, (struct tl_selection){.since = 30, .until = 60}, exits), 30);
    assert_int_equal(count(capture, (struct tl_selection){30, 60, .overlapping = true}, exits), 34);
    struct tl_selection thread = {30, 60, .threads = &(uint32_t){2}, .thread_count = 1};
    assert_int_equal(count(capture, thread, exits), 20);
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_comes_back_in_time_order),
        cmocka_unit_test(kinds_ranges_and_threads_select),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
