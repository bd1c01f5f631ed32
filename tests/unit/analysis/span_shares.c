#include "reader/analysis/combined/span_shares.h"
#include "core/format/tick/events.h"
#include "scratch.h"

/* Threads 1 and 2 are of process 1, and thread 3 of process 2.
 *
 *     thread 1   site 1 from 100 to 900; in it site 2 from 200 to 400, and in that site 2 from 250 to 300
 *     thread 2   site 3 from 0 to 1000
 *     thread 3   site 4 from 0 to 1000
 *
 * Thread 1 allocates 8 bytes every 10 ticks, and thread 2 reads 5 bytes for 3 ticks every 100. Process 1 is
 * paused from 350 to 470, which thread 2 reports as two pauses that overlap. */
static void write_spans(struct tl_writer *writer) {
    struct tl_span_encoder *encoder = tl_span_encoder_new(writer, 1);
    tl_span_begin(encoder, 1, 100);
    tl_span_begin(encoder, 2, 200);
    tl_span_begin(encoder, 2, 250);
    tl_span_end(encoder, 300);
    tl_span_end(encoder, 400);
    tl_span_end(encoder, 900);
    tl_span_encoder_close(encoder);
    for (uint32_t thread = 2; thread <= 3; thread++) {
        encoder = tl_span_encoder_new(writer, thread);
        tl_span_begin(encoder, thread + 1, 0);
        tl_span_end(encoder, 1000);
        tl_span_encoder_close(encoder);
    }
}

static void write_events(struct tl_writer *writer) {
    for (uint64_t time = 0; time < 1000; time += 10) {
        struct tl_event event = {TL_EVENT_ALLOCATION, 1, 1, time,
                                 .allocation = {TL_ALLOCATED, 16, .size = 8}};
        tl_write_event(writer, &event);
        event.allocation.action = time % 20 ? TL_FREED : TL_MAPPED;
        tl_write_event(writer, &event);
        if (time % 100 == 0)
            tl_write_event(writer, &(struct tl_event){TL_EVENT_IO, 1, 2, time, 3, .io = {.bytes = 5}});
    }
    tl_write_event(writer,
                   &(struct tl_event){TL_EVENT_GC_PHASE, 1, 2, 300, 500, .gc = {.phase = TL_GC_MARK}});
    tl_write_event(writer,
                   &(struct tl_event){TL_EVENT_GC_PHASE, 1, 2, 350, 100, .gc = {.phase = TL_GC_PAUSE}});
    tl_write_event(writer,
                   &(struct tl_event){TL_EVENT_GC_PHASE, 1, 2, 420, 50, .gc = {.phase = TL_GC_PAUSE}});
}

static int make_capture(void **state) {
    struct scratch scratch = scratch_begin();
    for (uint32_t id = 1; id <= 4; id++) tl_write_site(scratch.writer, &(struct tl_site){id, .name = "site"});
    for (uint32_t id = 1; id <= 3; id++)
        tl_write_thread(scratch.writer, &(struct tl_thread_record){.id = id, .process = id == 3 ? 2 : 1});
    write_spans(scratch.writer);
    write_events(scratch.writer);
    *state = scratch_capture(&scratch);
    return 0;
}

static int close_capture(void **state) {
    tl_capture_close(*state);
    return 0;
}

static void assert_activity(struct tl_activity found, uint64_t allocations, uint64_t paused, uint64_t reads) {
    struct tl_activity expected = {allocations, 8 * allocations, paused, reads, 5 * reads, 0, 3 * reads};
    assert_memory_equal(&found, &expected, sizeof found);
}

static void shares_are_the_same_for_any_size_of_window(void **state) {
    for (size_t size = 1; size < 130; size++) {
        struct tl_span_shares shares = tl_span_shares_of(*state, &TL_SELECT_ALL, size);
        assert_activity(tl_span_share(&shares, 1)->total, 80, 120, 0);
        assert_activity(tl_span_share(&shares, 1)->self, 60, 70, 0);
        assert_activity(tl_span_share(&shares, 2)->total, 20, 50, 0);
        assert_activity(tl_span_share(&shares, 2)->self, 20, 50, 0);
        assert_activity(tl_span_share(&shares, 3)->total, 0, 120, 10);
        assert_activity(tl_span_share(&shares, 4)->total, 0, 0, 0);
        tl_span_shares_release(&shares);
    }
}

static void spans_that_start_in_a_range_are_followed_to_their_ends(void **state) {
    struct tl_selection range = {150, 210, .threads = &(uint32_t){1}, .thread_count = 1};
    for (size_t size = 1; size < 130; size++) {
        struct tl_span_shares shares = tl_span_shares_of(*state, &range, size);
        assert_activity(tl_span_share(&shares, 1)->total, 0, 0, 0);
        assert_activity(tl_span_share(&shares, 2)->total, 20, 50, 0);
        assert_activity(tl_span_share(&shares, 2)->self, 15, 50, 0);
        assert_activity(tl_span_share(&shares, 3)->total, 0, 0, 0);
        tl_span_shares_release(&shares);
    }
}

static void one_call_gets_its_own_events_and_its_part_of_a_pause(void **state) {
    assert_activity(tl_activity_within(*state, 1, 360, 460), 10, 100, 0);
    assert_activity(tl_activity_within(*state, 2, 401, 601), 0, 69, 2);
    assert_activity(tl_activity_within(*state, 3, 0, 1000), 0, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_are_the_same_for_any_size_of_window),
        cmocka_unit_test(spans_that_start_in_a_range_are_followed_to_their_ends),
        cmocka_unit_test(one_call_gets_its_own_events_and_its_part_of_a_pause),
    };
    return cmocka_run_group_tests(tests, make_capture, close_capture);
}
