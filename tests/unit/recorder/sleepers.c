/* Which waits get a stack, when the reader's rounds come at scripted times. */
#include "recorder/sources/perf/sleepers.h"
#include "script.h"

#include <errno.h>
#include <stdio.h>

static struct tl_sleepers sleepers;
static struct tl_timeline *timeline;

static int set_up(void **state) {
    begin_script(state);
    sleepers = (struct tl_sleepers){0};
    timeline = new_timeline(true);
    script.blocked_pc = 7;
    return 0;
}

static int tear_down(void **state) {
    tl_timeline_finish(timeline, script.now_ns);
    tl_sleepers_release(&sleepers);
    return end_script(state);
}

static void tell(double ms, enum tl_perf_record_kind kind, unsigned thread) {
    struct tl_perf_record record = record_at(ms, kind, thread);
    tl_sleepers_follow(&sleepers, &record);
    tl_timeline_take(timeline, &record);
}

/* Returns how many stacks it tried to copy. */
static unsigned visit(double ms) {
    at(ms);
    script.copies = 0;
    tl_sleepers_visit(&sleepers, script.now_ns, NULL);
    return script.copies;
}

static void deliver_copies(void) {
    TL_EACH (copy, &script.intake) {
        tl_timeline_take(timeline, copy);
        tl_perf_record_release(copy);
    }
    script.intake.count = 0;
}

static const char *waits(void) {
    tl_timeline_flush(timeline, script.now_ns);
    return written();
}

static void a_stack_is_copied_once_after_5_ms(void **state) {
    (void)state;
    tell(10, TL_PERF_BLOCKED, 0);
    tell(10, TL_PERF_PREEMPTED, 1);
    assert_int_equal(visit(14.999), 0);
    assert_int_equal(visit(15), 1);
    assert_int_equal(visit(500), 0);
    deliver_copies();
    tell(600, TL_PERF_RESUMED, 0);
    assert_string_equal(waits(), "t1 blocked 10..600 stack 7\n");
}

static void a_wait_that_has_ended_is_not_visited(void **state) {
    (void)state;
    tell(10, TL_PERF_BLOCKED, 0);
    tell(10, TL_PERF_BLOCKED, 1);
    tell(16, TL_PERF_RESUMED, 0);
    tell(16, TL_PERF_EXIT, 1);
    tell(17, TL_PERF_BLOCKED, 0);
    assert_int_equal(visit(18), 0);
    assert_int_equal(visit(22), 1);
}

/* The reader comes every 4 ms, and these waits begin at every phase of that. */
static void every_wait_of_10_ms_has_its_own_stack(void **state) {
    (void)state;
    for (unsigned wait = 1, round_ms = 0; wait <= 40; wait++) {
        double start_ms = 10.1 * wait;
        script.blocked_pc = wait;
        tell(start_ms, TL_PERF_BLOCKED, 0);
        for (; round_ms < start_ms + 10; round_ms += 4)
            if (round_ms >= start_ms) visit(round_ms);
        deliver_copies();
        tell(start_ms + 10, TL_PERF_RESUMED, 0);
        char expected[64];
        snprintf(expected, sizeof expected, "t1 blocked %g..%g stack %u\n", start_ms, start_ms + 10, wait);
        assert_string_equal(waits(), expected);
    }
}

static void a_copy_is_dropped_if_the_thread_ran_before_it_was_done(void **state) {
    (void)state;
    tell(10, TL_PERF_BLOCKED, 0);
    assert_int_equal(visit(20), 1);
    tell(20.01, TL_PERF_RESUMED, 0);
    tell(20.02, TL_PERF_BLOCKED, 0);
    deliver_copies();
    tell(22, TL_PERF_RESUMED, 0);
    assert_string_equal(waits(), "t1 blocked 10..20.01\nt1 blocked 20.02..22\n");
}

static void a_thread_that_an_attach_finds_blocked_is_visited_once(void **state) {
    (void)state;
    tell(1, TL_PERF_BLOCKED, 0);
    tell(2, TL_PERF_FOUND_BLOCKED, 0);
    tell(2, TL_PERF_FOUND_BLOCKED, 1);
    assert_int_equal(visit(6), 1);
    assert_int_equal(visit(7), 1);
    deliver_copies();
    tell(9, TL_PERF_RESUMED, 0);
    tell(9, TL_PERF_RESUMED, 1);
    assert_string_equal(waits(), "t1 blocked 1..9 stack 7\nt2 blocked 2..9 stack 7\n");
}

static void a_thousand_threads_take_eight_rounds_and_the_oldest_go_first(void **state) {
    (void)state;
    for (unsigned thread = 0; thread < 1000; thread++) tell(thread / 1000.0, TL_PERF_BLOCKED, thread);
    for (unsigned round = 0; round < 7; round++) assert_int_equal(visit(8 + 4 * round), 128);
    assert_int_equal(visit(36), 104);
    assert_int_equal(script.intake.count, 1000);
    for (unsigned thread = 0; thread < 1000; thread++)
        assert_int_equal(script.intake.items[thread].tid, PID + thread);
}

static void a_burst_spends_a_seconds_budget_and_then_four_copies_come_each_ms(void **state) {
    (void)state;
    for (unsigned thread = 0; thread < 5000; thread++) tell(0, TL_PERF_BLOCKED, thread);
    while (visit(10)) continue;
    assert_int_equal(script.intake.count, 4001);
    assert_int_equal(visit(14), 16);
    assert_int_equal(visit(15), 4);
}

static void only_a_lack_of_permission_counts_as_a_refusal(void **state) {
    (void)state;
    const int errors[] = {EAGAIN, ESRCH, ENOENT, EACCES, EPERM, ENOSYS};
    for (unsigned i = 0; i < TL_COUNT(errors); i++) {
        script.copy_error = errors[i];
        tell(10 * i, TL_PERF_BLOCKED, i);
        assert_int_equal(visit(10 * i + 5), 1);
        assert_int_equal(sleepers.refusals, i < 3 ? 0 : i - 2);
    }
    assert_int_equal(script.intake.count, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_stack_is_copied_once_after_5_ms),
        TEST(a_wait_that_has_ended_is_not_visited),
        TEST(every_wait_of_10_ms_has_its_own_stack),
        TEST(a_copy_is_dropped_if_the_thread_ran_before_it_was_done),
        TEST(a_thread_that_an_attach_finds_blocked_is_visited_once),
        TEST(a_thousand_threads_take_eight_rounds_and_the_oldest_go_first),
        TEST(a_burst_spends_a_seconds_budget_and_then_four_copies_come_each_ms),
        TEST(only_a_lack_of_permission_counts_as_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
