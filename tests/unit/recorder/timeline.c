/* The timeline turns scripted perf records into exactly these samples, waits and warnings. */
#include "script.h"

static struct tl_timeline *timeline;

static void take(struct tl_perf_record record) {
    tl_timeline_take(timeline, &record);
    tl_perf_record_release(&record);
}

static void tell(double ms, enum tl_perf_record_kind kind, unsigned thread) {
    take(record_at(ms, kind, thread));
}

static void sample(double ms, uint32_t pc) {
    struct tl_perf_record record = record_at(ms, TL_PERF_SAMPLE, 0);
    record.snapshot = tl_stack_copy_new(&(struct tl_registers){.pc = pc, .known = 1}, NULL, 0, 0);
    take(record);
}

static void gap(double start_ms, double end_ms, unsigned carries) {
    struct tl_perf_record record = record_at(start_ms, TL_PERF_GAP, 0);
    record.gap.end_ns = ns_at(end_ms);
    record.gap.carries = carries;
    at(end_ms);
    take(record);
}

static const char *finish(double ms) {
    at(ms);
    tl_timeline_finish(timeline, script.now_ns);
    return written();
}

static void each_wait_has_its_times_and_reason(void **state) {
    (void)state;
    timeline = new_timeline(true);
    tell(1, TL_PERF_EXEC, 0);
    tell(1.25, TL_PERF_BLOCKED, 0);
    tell(2, TL_PERF_RESUMED, 1);
    tell(2.5, TL_PERF_PREEMPTED, 1);
    tell(20, TL_PERF_RESUMED, 0);
    tell(20.5, TL_PERF_PREEMPTED, 0);
    tell(20.501, TL_PERF_RESUMED, 1);
    tell(20.75, TL_PERF_EXIT, 1);
    tell(25, TL_PERF_RESUMED, 0);
    tell(25.5, TL_PERF_BLOCKED, 0);
    assert_string_equal(finish(400), "t1 blocked 1.25..20\n"
                                     "t2 preempted 2.5..20.501\n"
                                     "t1 preempted 20.5..25\n"
                                     "t1 blocked 25.5..400\n");
    assert_string_equal(warnings(), "");
}

static void tell_on(uint16_t cpu, double ms, enum tl_perf_record_kind kind) {
    struct tl_perf_record record = record_at(ms, kind, 0);
    record.cpu = cpu - 1;
    take(record);
}

static void switches_have_their_cpus_and_the_last_run_is_written(void **state) {
    (void)state;
    timeline = new_timeline(true);
    tell_on(2, 1, TL_PERF_EXEC);
    tell_on(2, 1.5, TL_PERF_PREEMPTED);
    tell_on(1, 3, TL_PERF_RESUMED);
    tell_on(1, 3.25, TL_PERF_EXIT);
    finish(4);
    assert_string_equal(written_of_cpus(), "t1 off 1.5..3 from 2 to 1\nt1 ran 3..3.25 on 1 share 1000\n");
}

static const char *run_with_three_samples_missing(bool sees_kernel) {
    timeline = new_timeline(sees_kernel);
    tell(10, TL_PERF_RESUMED, 0);
    sample(11, 7);
    sample(15, 8);
    return finish(15.25);
}

static void time_in_a_hidden_kernel_gets_samples_without_stacks(void **state) {
    (void)state;
    assert_string_equal(
        run_with_three_samples_missing(false),
        "t1 sample 11 stack 7\nt1 sample 12\nt1 sample 13\nt1 sample 14\nt1 sample 15 stack 8\n");
}

static void no_sample_is_made_up_where_the_kernel_is_seen(void **state) {
    (void)state;
    assert_string_equal(run_with_three_samples_missing(true), "t1 sample 11 stack 7\nt1 sample 15 stack 8\n");
}

static void a_period_that_spans_a_wait_is_no_missing_sample(void **state) {
    (void)state;
    timeline = new_timeline(false);
    tell(10, TL_PERF_RESUMED, 0);
    tell(10.75, TL_PERF_BLOCKED, 0);
    tell(50, TL_PERF_RESUMED, 0);
    sample(50.25, 7);
    assert_string_equal(finish(51), "t1 blocked 10.75..50\nt1 sample 50.25 stack 7\n");
}

static void a_silence_is_the_hosts_as_far_as_it_stole_time(void **state) {
    (void)state;
    timeline = new_timeline(false);
    tell(10, TL_PERF_RESUMED, 0);
    sample(11, 7);
    script.stolen_ms += 30;
    sample(44, 8);
    /* What was stolen has been given out. */
    sample(46, 9);
    assert_string_equal(finish(46), "t1 sample 11 stack 7\n"
                                    "t1 preempted 14..44 by [host]\n"
                                    "t1 sample 12\nt1 sample 13\n"
                                    "t1 sample 44 stack 8\nt1 sample 45\nt1 sample 46 stack 9\n");
}

static void one_step_of_stolen_time_explains_nothing(void **state) {
    (void)state;
    timeline = new_timeline(true);
    tell(10, TL_PERF_RESUMED, 0);
    script.stolen_ms += 10;
    sample(30, 7);
    assert_string_equal(finish(30), "t1 sample 30 stack 7\n");
}

static void no_wait_is_claimed_across_lost_switches(void **state) {
    (void)state;
    timeline = new_timeline(true);
    tell(1, TL_PERF_RESUMED, 0);
    tell(2, TL_PERF_BLOCKED, 0);
    gap(5, 9, TL_CARRIES_SWITCHES);
    /* Another CPU's ring had room for this one. */
    tell(6, TL_PERF_PREEMPTED, 0);
    tell(12, TL_PERF_RESUMED, 0);
    tell(13, TL_PERF_BLOCKED, 0);
    assert_string_equal(finish(20), "no switches 5..9\nt1 blocked 2..5\nt1 away 9..12\nt1 blocked 13..20\n");
    assert_non_null(strstr(warnings(), "context switches were lost"));
}

static void lose_20_ms_of_samples(uint64_t kernels_count) {
    timeline = new_timeline(false);
    tell(10, TL_PERF_RESUMED, 0);
    gap(10, 30, TL_CARRIES_SAMPLES);
    struct tl_perf_record loss = record_at(30, TL_PERF_LOSS, 0);
    loss.lost_samples = kernels_count;
    take(loss);
    sample(31, 7);
    assert_string_equal(finish(31), "no samples 10..30\nt1 sample 31 stack 7\n");
}

static void lost_samples_are_counted_from_the_time_and_not_made_up(void **state) {
    (void)state;
    lose_20_ms_of_samples(0);
    assert_non_null(strstr(warnings(), "about 20 samples were lost"));
}

static void a_higher_count_of_the_kernels_wins(void **state) {
    (void)state;
    lose_20_ms_of_samples(25);
    assert_non_null(strstr(warnings(), "about 25 samples were lost"));
}

static void a_sample_whose_stack_was_dropped_is_lost(void **state) {
    (void)state;
    timeline = new_timeline(false);
    tell(10, TL_PERF_RESUMED, 0);
    tell(11, TL_PERF_SAMPLE, 0);
    sample(12, 7);
    assert_string_equal(finish(12), "t1 sample 12 stack 7\n");
    assert_non_null(strstr(warnings(), "about 1 sample was lost"));
}

static void an_attach_takes_the_state_from_proc_until_a_switch_says_more(void **state) {
    (void)state;
    timeline = new_timeline(true);
    tell(1, TL_PERF_FOUND_BLOCKED, 0);
    tell(2, TL_PERF_FOUND_RUNNING, 1);
    tell(3, TL_PERF_PREEMPTED, 2);
    tell(3.5, TL_PERF_FOUND_BLOCKED, 2);
    for (unsigned thread = 0; thread < 3; thread++) tell(10 + thread, TL_PERF_RESUMED, thread);
    assert_string_equal(finish(12), "t1 blocked 1..10\nt2 preempted 2..11\nt3 preempted 3..12\n");
}

static void an_exec_ends_the_waits_of_other_threads(void **state) {
    (void)state;
    timeline = new_timeline(true);
    tell(1, TL_PERF_BLOCKED, 0);
    tell(1.25, TL_PERF_RESUMED, 0);
    tell(1.5, TL_PERF_BLOCKED, 1);
    tell(2, TL_PERF_EXEC, 0);
    assert_string_equal(finish(3), "t1 blocked 1..1.25\nt2 blocked 1.5..2\n");
}

static void run_brief_threads(unsigned count) {
    timeline = new_timeline(false);
    for (unsigned thread = 1; thread <= count; thread++) {
        tell(thread, TL_PERF_RESUMED, thread);
        tell(thread + 0.5, TL_PERF_EXIT, thread);
    }
    assert_string_equal(finish(count + 1), "");
}

static void threads_too_brief_for_a_sample_are_told_of_from_50_ms(void **state) {
    (void)state;
    run_brief_threads(99);
    assert_string_equal(warnings(), "");
    run_brief_threads(100);
    assert_non_null(strstr(warnings(), "100% of the CPU time is in no sample"));
}

static void expect_after_900_ms(uint64_t cpu_ms) {
    timeline = new_timeline(true);
    tell(0, TL_PERF_FOUND_RUNNING, 0);
    for (int ms = 1; ms <= 900; ms++) sample(ms, 7);
    tl_timeline_expect(timeline, cpu_ms * TL_NS_PER_MS);
    finish(900);
}

static void cpu_time_that_no_record_shows_is_told_of_from_a_tenth(void **state) {
    (void)state;
    expect_after_900_ms(999);
    assert_string_equal(warnings(), "");
    expect_after_900_ms(1000);
    assert_non_null(strstr(warnings(), "about 10% of the CPU time is in threads that the attach missed"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(each_wait_has_its_times_and_reason),
        SCRIPTED(switches_have_their_cpus_and_the_last_run_is_written),
        SCRIPTED(time_in_a_hidden_kernel_gets_samples_without_stacks),
        SCRIPTED(no_sample_is_made_up_where_the_kernel_is_seen),
        SCRIPTED(a_period_that_spans_a_wait_is_no_missing_sample),
        SCRIPTED(a_silence_is_the_hosts_as_far_as_it_stole_time),
        SCRIPTED(one_step_of_stolen_time_explains_nothing),
        SCRIPTED(no_wait_is_claimed_across_lost_switches),
        SCRIPTED(lost_samples_are_counted_from_the_time_and_not_made_up),
        SCRIPTED(a_higher_count_of_the_kernels_wins),
        SCRIPTED(a_sample_whose_stack_was_dropped_is_lost),
        SCRIPTED(an_attach_takes_the_state_from_proc_until_a_switch_says_more),
        SCRIPTED(an_exec_ends_the_waits_of_other_threads),
        SCRIPTED(threads_too_brief_for_a_sample_are_told_of_from_50_ms),
        SCRIPTED(cpu_time_that_no_record_shows_is_told_of_from_a_tenth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
