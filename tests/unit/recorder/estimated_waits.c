/* The waits that are estimated without perf events, from scripted readings of /proc. */
#include "recorder/sources/timers/waits.h"
#include "script.h"

static struct tl_sample_writer writer;
static struct tl_waits waits;

/* At that time the thread is in that state, and the kernel has these sums for it. */
static void poll_at(double ms, char state, double running_ms, double queued_ms, unsigned turns) {
    at(ms);
    script.state = state;
    script.running_ms = running_ms;
    script.queued_ms = queued_ms;
    script.turns = turns;
    tl_waits_poll(&waits);
}

/* The first poll, at 10 ms, finds a thread that has run all the time. */
static int set_up(void **state) {
    begin_script(state);
    script.blocked_pc = 7;
    writer = (struct tl_sample_writer){.sink = script.sink};
    waits = (struct tl_waits){0};
    tl_waits_begin(&waits, &writer, &(struct tl_recording_options){.pid = PID});
    poll_at(10, 'R', 10, 0, 1);
    return 0;
}

static const char *finish(void) {
    tl_waits_end(&waits);
    return written();
}

static void a_wait_between_polls_has_its_exact_times_and_its_stack(void **state) {
    (void)state;
    poll_at(20, 'S', 13, 0, 1);
    poll_at(30, 'S', 13, 0, 1);
    poll_at(40, 'R', 19, 0, 2);
    assert_string_equal(finish(), "t1 blocked 13..34 stack 7\n");
    assert_int_equal(script.copies, 1);
}

static void time_in_the_run_queue_is_preemption(void **state) {
    (void)state;
    poll_at(20, 'R', 14, 6, 2);
    assert_string_equal(finish(), "t1 preempted 14..20\n");
    assert_string_equal(written_of_cpus(), "t1 ran 10..20 on 1 share 400\nt1 off 14..20 from 0 to 1\n");
}

static void a_last_stay_in_the_run_queue_is_preemption_too(void **state) {
    (void)state;
    poll_at(20, 'R', 14, 0, 1);
    poll_at(30, 'R', 14, 0, 1);
    poll_at(40, 'R', 14, 0, 1);
    assert_string_equal(finish(), "t1 preempted 20..40\n");
}

static void waiting_for_a_cpu_after_waking_is_not_blocked(void **state) {
    (void)state;
    poll_at(20, 'S', 13, 0, 1);
    poll_at(30, 'R', 13.5, 2.5, 2);
    assert_string_equal(finish(), "t1 blocked 13..27 stack 7\nt1 preempted 27.5..30\n");
}

static void a_thread_that_is_still_blocked_at_the_end_has_its_wait(void **state) {
    (void)state;
    poll_at(20, 'D', 13, 0, 1);
    poll_at(35, 'D', 13, 0, 1);
    at(42);
    assert_string_equal(finish(), "t1 blocked 13..42 stack 7\n");
}

static void a_stack_is_dropped_if_the_thread_woke_during_the_copy(void **state) {
    (void)state;
    script.wakes_during_copy = true;
    poll_at(20, 'S', 13, 0, 1);
    poll_at(30, 'R', 23, 0, 2);
    assert_string_equal(finish(), "t1 blocked 13..20\n");
}

/* The thread runs half of the time, and every poll finds it running. The sums are trusted one poll late. */
static void waits_that_no_poll_sees_keep_their_total(void **state) {
    (void)state;
    for (unsigned i = 1; i <= 5; i++) poll_at(10 + 10 * i, 'R', 10 + 5 * i, 0, 1 + 4 * i);
    assert_string_equal(written(), "t1 blocked 25..30\nt1 blocked 35..40\nt1 blocked 45..50\n");
    finish();
}

static void a_sum_that_lags_by_less_than_a_poll_is_no_wait(void **state) {
    (void)state;
    poll_at(20, 'R', 11, 0, 2);
    poll_at(30, 'R', 21, 0, 3);
    poll_at(40, 'R', 40, 0, 4);
    assert_string_equal(finish(), "");
}

static void a_thread_that_kept_its_cpu_lost_the_time_to_the_host(void **state) {
    (void)state;
    poll_at(30, 'R', 11, 0, 1);
    script.stolen_ms += 40;
    poll_at(50, 'R', 12, 0, 1);
    assert_string_equal(written(), "t1 preempted 12..30 by [host]\n");
    finish();
}

static void a_poll_that_is_20_ms_late_leaves_a_gap(void **state) {
    (void)state;
    poll_at(34, 'R', 34, 0, 1);
    poll_at(59, 'R', 59, 0, 1);
    assert_string_equal(finish(), "no switches 34..59\n");
}

static void a_poll_that_is_not_due_reads_nothing(void **state) {
    (void)state;
    script.files_read = 0;
    poll_at(14, 'R', 14, 0, 1);
    assert_int_equal(script.files_read, 0);
    poll_at(15, 'R', 15, 0, 1);
    assert_int_equal(script.files_read, 2);
    finish();
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, end_script)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_wait_between_polls_has_its_exact_times_and_its_stack),
        TEST(time_in_the_run_queue_is_preemption),
        TEST(a_last_stay_in_the_run_queue_is_preemption_too),
        TEST(waiting_for_a_cpu_after_waking_is_not_blocked),
        TEST(a_thread_that_is_still_blocked_at_the_end_has_its_wait),
        TEST(a_stack_is_dropped_if_the_thread_woke_during_the_copy),
        TEST(waits_that_no_poll_sees_keep_their_total),
        TEST(a_sum_that_lags_by_less_than_a_poll_is_no_wait),
        TEST(a_thread_that_kept_its_cpu_lost_the_time_to_the_host),
        TEST(a_poll_that_is_20_ms_late_leaves_a_gap),
        TEST(a_poll_that_is_not_due_reads_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
