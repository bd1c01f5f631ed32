/* Scripted calls get the right cause, and only advice that can help. */
#include "story.h"

#include "core/format/tick/polled_counters.h"

enum { END = START + 60000 };

static void without_perf_events_a_short_sleep_is_still_blocked(void **state) {
    (void)state;
    story.is_rough = true;
    slow_call(1010);
    WAITS(SERVER, START, START + 1000, SLEEP, "handle|back_off|!usleep", .outcome = TL_WAIT_TIMED_OUT);
    assert_told("It slept in usleep, under back_off: 100% of the extra time.");
}

static void without_them_samples_that_cover_little_of_the_time_still_name_the_culprit(void **state) {
    (void)state;
    story.is_rough = true;
    slow_call(60000);
    runs(SERVER, START, START + 20000, "handle|rebuild_index");
    assert_string_equal(explained(0)->culprit, "rebuild_index");
}

static void a_timer_that_missed_many_ticks_does_not_decide_alone(void **state) {
    (void)state;
    story.is_rough = true;
    slow_call(60000);
    runs(SERVER, START, START + 10000, "handle|rebuild_index");
    EVENT(SAMPLE, SERVER, START + 50000, START + 50000,
          .sample = {at("handle|rebuild_index|read_clock"), 1, US(40000)});
    runs(SERVER, START + 50000, END, "handle|rebuild_index");
    assert_string_equal(explained(0)->culprit, "rebuild_index");
}

static void an_estimate_decides_nothing_before_the_rest_is_written(void **state) {
    (void)state;
    story.is_rough = true;
    story.waits_until = US(START + 40000);
    slow_call(60000);
    preempted(SERVER, START, START + 40000);
    assert_int_equal(explained(0)->cause, TL_PART_UNKNOWN);
}

/* The kernel adds up the time in its queue, however seldom that is read. */
static void an_estimate_counts_though_its_poll_was_late(void **state) {
    (void)state;
    story.is_rough = true;
    slow_call(60000);
    tl_write_gap(scene.scratch.writer, (struct tl_gap_record){TL_SOURCE_SWITCHES, US(START), US(END)});
    preempted(SERVER, START, START + 40000);
    assert_int_equal(explained(0)->evidence.part_ns[TL_PART_PREEMPTED], US(40000));
}

static void lateness_after_a_deadline_leads_to_the_thread_that_had_the_cpu(void **state) {
    (void)state;
    slow_call(60000);
    WAITS(SERVER, START, END, SLEEP, "handle|!usleep", .outcome = TL_WAIT_TIMED_OUT, .late = US(59900));
    preempted(WORKER, 0, START);
    preempted(WORKER, END, END + 100);
    runs(WORKER, START, END, "crunch_numbers");
    assert_told("It was ready to run in handle, but worker (103) had its CPU. worker ran on the CPU in "
                "crunch_numbers: 100% of the extra time.");
    assert_string_equal(explained(0)->next->through, "cpu");
}

static void a_rare_sleep_is_the_cause_though_it_ended_a_little_late(void **state) {
    (void)state;
    slow_call(3000);
    WAITS(SERVER, START, START + 3000, SLEEP, "back_off|!usleep", .outcome = TL_WAIT_TIMED_OUT,
          .late = US(2000));
    assert_told("It slept in usleep, under back_off, and a shared core made that 3.0 times as long: 100% of "
                "the extra time.");
}

static void take_turns_on_the_cpu(const char *const *paths) {
    slow_call(60000);
    preempted(SERVER, START, END);
    for (uint32_t rival = JANITOR; rival <= WORKER; rival++) {
        uint64_t from = START + 20000 * (rival - JANITOR);
        preempted(rival, 0, from);
        preempted(rival, from + 20000, END + 100);
        runs(rival, from, from + 20000, paths[rival - JANITOR]);
    }
}

static void one_rival_stands_for_several_that_do_the_same(void **state) {
    (void)state;
    take_turns_on_the_cpu((const char *[]){"spin", "spin", "spin"});
    assert_non_null(strstr(told(0), "and 2 other threads like it had its CPU."));
    assert_string_equal(explained(0)->next->culprit, "spin");
}

static void but_not_for_several_that_differ(void **state) {
    (void)state;
    take_turns_on_the_cpu((const char *[]){"spin", "sort", "hash"});
    assert_told("It was ready to run, but 3 recorded threads had its CPU in turn: 100% of the extra time.");
}

static void another_process_is_named(void **state) {
    (void)state;
    slow_call(60000);
    preempted(SERVER, START, END);
    EVENT(CONTENTION, 0, START, END, .contention = {TL_CONTENTION_PROCESS, 1, 1000, 77, .name = "backup"});
    assert_told("It was ready to run, but the process backup (77) had its CPU: 100% of the extra time.");
}

static void so_is_a_quota(void **state) {
    (void)state;
    slow_call(60000);
    preempted(SERVER, START, END);
    EVENT(CONTENTION, 0, START, END, .contention = {.kind = TL_CONTENTION_QUOTA, .name = "/web"});
    assert_told(
        "It was ready to run, but the CPU quota of its cgroup /web had run out: 100% of the extra time.");
}

static void lateness_through_a_socket_with_no_rival_may_be_the_network(void **state) {
    (void)state;
    slow_call(60000);
    WAITS(SERVER, START, END, SOCKET, "ask|!recv", .key = 1, .waker = WORKER, .late = US(59000));
    assert_non_null(strstr(told(0), "network stack"));
}

/* The thread runs for `share` of each 10 ms. */
static void shares_a_core(uint32_t thread, uint64_t share, const char *path) {
    for (uint64_t from = START; from < END; from += 10000) {
        runs(thread, from, from + share, path);
        preempted(thread, from + share, from + 10000);
    }
}

static void far_more_work_is_the_cause_though_the_call_was_preempted_for_longer(void **state) {
    (void)state;
    slow_call(60000);
    shares_a_core(SERVER, 3000, "handle|rebuild_index");
    assert_told("It ran on the CPU in rebuild_index, and a shared core made that 3.3 times as long: 100% of "
                "the extra time.");
    assert_null(explained(0)->advice);
}

static void the_usual_work_is_not(void **state) {
    (void)state;
    for (uint64_t i = 0; i < QUICK_CALLS; i++) span(SERVER, HANDLE, 20000 * i, 20000 * i + 15000);
    span(SERVER, HANDLE, START, END);
    shares_a_core(SERVER, 3000, "handle|render");
    assert_int_equal(explained(0)->cause, TL_PART_PREEMPTED);
}

static enum tl_part cause_of_holder(uint64_t share) {
    slow_call(60000);
    WAITS(SERVER, START, END, FUTEX, "take" LOCKING, .key = OUTER, .waker = JANITOR);
    shares_a_core(JANITOR, share, "compact_table");
    return explained(0)->next->cause;
}

static void a_holder_that_computes_on_a_busy_core_is_running(void **state) {
    (void)state;
    assert_int_equal(cause_of_holder(3000), TL_PART_RUNNING);
}

static void a_holder_that_hardly_gets_a_cpu_is_preempted(void **state) {
    (void)state;
    assert_int_equal(cause_of_holder(600), TL_PART_PREEMPTED);
}

static void spinning_on_sched_yield_is_no_work(void **state) {
    (void)state;
    slow_call(60000);
    shares_a_core(SERVER, 6000, "handle|be_polite|!__sched_yield");
    for (uint64_t from = START; from <= END; from += 10000) {
        preempted(WORKER, from, from + 6000);
        if (from < END) runs(WORKER, from + 6000, from + 10000, "crunch_numbers");
    }
    assert_non_null(strstr(told(0), "It kept yielding in be_polite, and worker (103) had its CPU."));
    assert_string_equal(explained(0)->next->culprit, "crunch_numbers");
}

static void with_no_samples_very_short_runs_show_the_yielding(void **state) {
    (void)state;
    slow_call(60000);
    for (uint64_t from = START; from < END; from += 10000) preempted(SERVER, from + 10, from + 10000);
    assert_true(explained(0)->is_yielding);
}

static void collects(uint32_t thread) {
    slow_call(60000);
    EVENT(GC_PHASE, thread, START + 10, END - 10, .gc = {TL_GC_PAUSE, 2});
}

static void a_collection_during_a_sleep_is_not_blamed(void **state) {
    (void)state;
    collects(WORKER);
    WAITS(SERVER, START, END, SLEEP, "slow_backend|!nanosleep", .outcome = TL_WAIT_TIMED_OUT);
    assert_told("It slept in nanosleep, under slow_backend: 100% of the extra time.");
    assert_int_equal(explained(0)->evidence.part_ns[TL_PART_GC], 0);
}

static void nor_in_a_capture_without_waits(void **state) {
    (void)state;
    story.is_unwatched = true;
    collects(WORKER);
    SWITCH(SERVER, START, END, BLOCKED, at("slow_backend|!nanosleep"));
    assert_told("It slept in nanosleep, under slow_backend: 100% of the extra time.");
}

static void nor_during_a_wait_that_another_thread_ended(void **state) {
    (void)state;
    collects(WORKER);
    WAITS(SERVER, START, END, FUTEX, "await" AWAITING, .key = OUTER, .waker = JANITOR);
    assert_int_equal(explained(0)->cause, TL_PART_BLOCKED);
    assert_int_equal(explained(0)->next->call.thread, JANITOR);
}

static void nor_while_switches_show_that_the_thread_ran_on(void **state) {
    (void)state;
    collects(WORKER);
    assert_int_equal(explained(0)->cause, TL_PART_RUNNING);
}

static void nor_while_samples_do(void **state) {
    (void)state;
    story.lacks_switches = story.is_unwatched = true;
    collects(WORKER);
    runs(SERVER, START, END, "compress");
    assert_told("It ran on the CPU in compress: 100% of the extra time.");
}

static void with_no_evidence_a_pause_is_taken_at_its_word(void **state) {
    (void)state;
    story.lacks_switches = story.is_unwatched = true;
    collects(WORKER);
    assert_int_equal(explained(0)->cause, TL_PART_GC);
}

static void a_wait_for_the_collector_leads_to_its_thread(void **state) {
    (void)state;
    collects(WORKER);
    const char *path = "handle|!pthread_cond_timedwait";
    WAITS(SERVER, START, END - 5010, FUTEX, path, .outcome = TL_WAIT_TIMED_OUT, .key = OUTER);
    WAITS(SERVER, END - 5000, END, FUTEX, path, .key = OUTER, .waker = WORKER);
    runs(WORKER, START, END, "tidy_up");
    assert_told("It waited for the garbage collector in handle, which worker (103) ran. worker collected "
                "generation 2 "
                "in tidy_up: 100% of the extra time.");
}

static void takes_major_faults(int64_t faults) {
    const struct tl_polled_name *name = tl_polled_name(TL_POLLED_MAJOR_FAULTS);
    tl_write_counter(scene.scratch.writer,
                     &(struct tl_counter_record){.id = 1, 1, TL_COUNTER_INTEGER, name->category, name->name});
    EVENT(COUNTER, 0, 0, 0, .counter = {1, {.integer = 5}});
    EVENT(COUNTER, 0, END, END, .counter = {1, {.integer = 5 + faults}});
    slow_call(60000);
}

static void blocked_outside_any_wait(int64_t faults) {
    takes_major_faults(faults);
    for (uint64_t from = START; from < END; from += 6000) {
        runs(SERVER, from, from + 1000, "handle|touch_pages");
        SWITCH(SERVER, from + 1000, from + 6000, BLOCKED, 0);
    }
}

static void major_faults_are_a_wait_for_the_disk(void **state) {
    (void)state;
    blocked_outside_any_wait(10);
    assert_told("It waited for a disk in touch_pages, while its process took 10 major page faults: 83% of "
                "the extra time.");
}

static void so_they_are_where_polls_miss_their_short_blocks(void **state) {
    (void)state;
    story.is_rough = true;
    takes_major_faults(100);
    runs(SERVER, START, START + 6000, "handle|touch_pages");
    assert_told("It waited for a disk in touch_pages, while its process took 100 major page faults: 90% of "
                "the extra time.");
}

static void one_sample_does_not_say_where_they_were(void **state) {
    (void)state;
    takes_major_faults(10);
    runs(SERVER, START, START + 1000, "handle|read_clock");
    for (uint64_t from = START; from < END; from += 6000)
        SWITCH(SERVER, from + 1000, from + 6000, BLOCKED, 0);
    assert_told("It waited for a disk, while its process took 10 major page faults: 83% of the extra time.");
}

static void without_them_the_wait_is_unexplained(void **state) {
    (void)state;
    blocked_outside_any_wait(0);
    assert_told("It was blocked 10 times: 83% of the extra time.");
    assert_null(strstr(explained(0)->advice, "--waits"));
}

static void a_sync_that_never_slept_has_its_stack_and_path(void **state) {
    (void)state;
    slow_call(500);
    WAIT(SERVER, START, START + 490, SYNC, .stack = at("handle|commit|!fdatasync"), .name = "/db/log");
    SWITCH(SERVER, END, END + 10, BLOCKED, 0);
    assert_told("It ran in fdatasync, under commit, on /db/log: 100% of the extra time.");
    assert_null(explained(0)->advice);
}

static void a_path_is_not_told_beside_another_call(void **state) {
    (void)state;
    slow_call(500);
    WAIT(SERVER, START, START + 90, SYNC, .stack = at("handle|commit|!fdatasync"), .name = "/db/log");
    WAIT(SERVER, START + 100, START + 490, FILE, .stack = at("handle|commit|!unlink"));
    SWITCH(SERVER, END, END + 10, BLOCKED, 0);
    assert_told("It ran in unlink, under commit: 100% of the extra time.");
}

static void a_little_more_running_after_a_preemption_is_not_running_long(void **state) {
    (void)state;
    slow_call(700);
    preempted(SERVER, START + 30, START + 660);
    assert_non_null(strstr(told(0), "It was ready to run"));
}

static void fewer_hooks_are_not_advised_for_a_pause_that_comes_once(void **state) {
    (void)state;
    for (uint64_t i = 0; i < QUICK_CALLS; i++) span(SERVER, HANDLE, 100 * i, 100 * i + 10);
    tl_span_begin(story.spans[SERVER], HANDLE, US(START));
    tl_span_pause(story.spans[SERVER], TL_PAUSE_HOOKING, US(START + 5), US(START + 5000));
    tl_span_end(story.spans[SERVER], US(START + 5010));
    assert_non_null(strstr(explained(0)->advice, "had not met before"));
}

static const char *advice_at(uint64_t period_us, uint64_t duration) {
    EVENT(SAMPLE, WORKER, 0, 0, .sample = {at("main"), 1, US(period_us)});
    slow_call(duration);
    return explained(0)->advice;
}

static void a_higher_rate_is_advised_if_it_would_help(void **state) {
    (void)state;
    assert_non_null(strstr(advice_at(1000, 500), "--sample 10000"));
}

static void hooks_are_not_advised_within_the_c_library(void **state) {
    (void)state;
    tl_write_site(scene.scratch.writer,
                  &(struct tl_site){.id = HANDLE, .kind = TL_SITE_HOOK, .name = "write", .module = LIBC});
    assert_string_equal(advice_at(1000, 100),
                        "The evidence is too thin to name a culprit: 0 samples fell in this call.");
}

static void but_not_the_rate_that_was_given(void **state) {
    (void)state;
    assert_non_null(strstr(advice_at(100, 350), "--sample 20000"));
}

static void nor_one_that_is_too_low_for_the_call(void **state) {
    (void)state;
    assert_null(strstr(advice_at(1000, 100), "--sample"));
}

static void nor_any_where_timers_take_the_samples(void **state) {
    (void)state;
    story.is_rough = true;
    EVENT(SAMPLE, SERVER, START + 10, START + 10, .sample = {at("handle"), 1, US(4000)});
    assert_null(strstr(advice_at(4000, 4000), "--sample"));
    assert_int_equal(explained(0)->cause, TL_PART_RUNNING);
}

static void a_capture_without_waits_says_what_is_missing(void **state) {
    (void)state;
    story.is_unwatched = true;
    slow_call(60000);
    SWITCH(SERVER, START, END, BLOCKED, at("handle|cache_get" LOCKING));
    assert_told("It waited for a lock in pthread_mutex_lock, under cache_get: 100% of the extra time.");
    assert_non_null(strstr(explained(0)->advice, "--waits"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_TEST(a_path_is_not_told_beside_another_call),
        STORY_TEST(a_little_more_running_after_a_preemption_is_not_running_long),
        STORY_TEST(fewer_hooks_are_not_advised_for_a_pause_that_comes_once),
        STORY_TEST(without_perf_events_a_short_sleep_is_still_blocked),
        STORY_TEST(without_them_samples_that_cover_little_of_the_time_still_name_the_culprit),
        STORY_TEST(a_timer_that_missed_many_ticks_does_not_decide_alone),
        STORY_TEST(an_estimate_decides_nothing_before_the_rest_is_written),
        STORY_TEST(an_estimate_counts_though_its_poll_was_late),
        STORY_TEST(lateness_after_a_deadline_leads_to_the_thread_that_had_the_cpu),
        STORY_TEST(a_rare_sleep_is_the_cause_though_it_ended_a_little_late),
        STORY_TEST(one_rival_stands_for_several_that_do_the_same),
        STORY_TEST(but_not_for_several_that_differ),
        STORY_TEST(another_process_is_named),
        STORY_TEST(so_is_a_quota),
        STORY_TEST(lateness_through_a_socket_with_no_rival_may_be_the_network),
        STORY_TEST(far_more_work_is_the_cause_though_the_call_was_preempted_for_longer),
        STORY_TEST(the_usual_work_is_not),
        STORY_TEST(a_holder_that_computes_on_a_busy_core_is_running),
        STORY_TEST(a_holder_that_hardly_gets_a_cpu_is_preempted),
        STORY_TEST(spinning_on_sched_yield_is_no_work),
        STORY_TEST(with_no_samples_very_short_runs_show_the_yielding),
        STORY_TEST(a_collection_during_a_sleep_is_not_blamed),
        STORY_TEST(nor_in_a_capture_without_waits),
        STORY_TEST(nor_during_a_wait_that_another_thread_ended),
        STORY_TEST(nor_while_switches_show_that_the_thread_ran_on),
        STORY_TEST(nor_while_samples_do),
        STORY_TEST(with_no_evidence_a_pause_is_taken_at_its_word),
        STORY_TEST(a_wait_for_the_collector_leads_to_its_thread),
        STORY_TEST(major_faults_are_a_wait_for_the_disk),
        STORY_TEST(so_they_are_where_polls_miss_their_short_blocks),
        STORY_TEST(one_sample_does_not_say_where_they_were),
        STORY_TEST(without_them_the_wait_is_unexplained),
        STORY_TEST(a_sync_that_never_slept_has_its_stack_and_path),
        STORY_TEST(a_higher_rate_is_advised_if_it_would_help),
        STORY_TEST(hooks_are_not_advised_within_the_c_library),
        STORY_TEST(but_not_the_rate_that_was_given),
        STORY_TEST(nor_one_that_is_too_low_for_the_call),
        STORY_TEST(nor_any_where_timers_take_the_samples),
        STORY_TEST(a_capture_without_waits_says_what_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
