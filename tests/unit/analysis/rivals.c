/* Scripted captures give exactly these rivals. Times are microseconds, and thread 1 is the one that waits. */
#include "reader/analysis/waits/rivals.h"
#include "core/base/text.h"
#include "scratch.h"

#include <inttypes.h>

enum { US = 1000, WAITER = 1, SIBLING, THIRD, OF_ANOTHER_PROCESS, UNFOLLOWED };

static struct scratch scratch;
static struct tl_buffer told;

static int begin(void **state) {
    (void)state;
    scratch = scratch_begin();
    for (uint32_t id = WAITER; id <= UNFOLLOWED; id++)
        tl_write_thread(scratch.writer,
                        &(struct tl_thread_record){.id = id,
                                                   .process = id < OF_ANOTHER_PROCESS ? 1 : id,
                                                   .followed_from = id != UNFOLLOWED});
    return 0;
}

static int end(void **state) {
    (void)state;
    tl_buffer_release(&told);
    return 0;
}

static void put(uint64_t start, uint64_t end, struct tl_event event) {
    event.time = start * US;
    event.duration = (end - start) * US;
    tl_write_event(scratch.writer, &event);
}

static void off(uint32_t thread, enum tl_switch_reason reason, uint64_t start, uint64_t end, uint32_t left,
                uint32_t resumed) {
    put(start, end,
        (struct tl_event){TL_EVENT_SWITCH, .thread = thread,
                          .off_cpu = {.reason = reason, .left_cpu = left, .resumed_cpu = resumed}});
}

static void preempted(uint32_t thread, uint64_t start, uint64_t end, uint32_t cpu) {
    off(thread, TL_SWITCH_PREEMPTED, start, end, cpu, cpu);
}

static void stolen(uint32_t thread, uint64_t start, uint64_t end) {
    put(start, end,
        (struct tl_event){TL_EVENT_SWITCH, .thread = thread,
                          .off_cpu = {TL_SWITCH_PREEMPTED, .next_name = TL_HOST_NAME, 1, 1}});
}

static void samples(uint32_t thread, uint64_t start, uint64_t end, uint32_t cpu) {
    for (uint64_t time = start; time < end; time += 1000)
        put(time, time, (struct tl_event){TL_EVENT_SAMPLE, .thread = thread, .sample = {0, cpu, 1000 * US}});
}

static void ran(uint32_t thread, uint64_t start, uint64_t end, uint32_t cpu, uint32_t share) {
    put(start, end,
        (struct tl_event){TL_EVENT_CONTENTION, .thread = thread,
                          .contention = {.kind = TL_CONTENTION_THREAD, .cpu = cpu, .share = share}});
}

static void outsider(const char *name, uint64_t start, uint64_t end, uint32_t cpu, uint32_t share) {
    put(start, end,
        (struct tl_event){TL_EVENT_CONTENTION,
                          .contention = {TL_CONTENTION_PROCESS, cpu, share, 77, .name = name}});
}

static void quota(uint32_t process, uint64_t start, uint64_t end, uint64_t slack) {
    put(start, end,
        (struct tl_event){TL_EVENT_CONTENTION, .process = process,
                          .contention = {.kind = TL_CONTENTION_QUOTA, .name = "/web", .slack = slack * US}});
}

static void tell(char *text) {
    tl_put_chars(&told, text);
    tl_free(text);
}

/* A thread's runs are listed if it has few. */
static const char *rivals_in(tl_intervals intervals) {
    struct tl_capture *capture = scratch_capture(&scratch);
    TL_EACH (interval, &intervals) *interval = (struct tl_interval){interval->start * US, interval->end * US};
    tl_rivals rivals = tl_rivals_of(capture, WAITER, &intervals);
    TL_EACH (rival, &rivals) {
        if (rival->kind == TL_RIVAL_THREAD) tell(tl_format("t%u", rival->thread));
        if (rival->kind == TL_RIVAL_PROCESS) tell(tl_format("%s (%u)", rival->name, rival->pid));
        if (rival->kind == TL_RIVAL_QUOTA) tell(tl_format("quota %s", rival->name));
        if (rival->kind == TL_RIVAL_HOST) tell(tl_strdup("host"));
        tell(tl_format(" %" PRIu64, rival->time / US));
        if (rival->runs.count > 2) tell(tl_format(" in %zu runs", rival->runs.count));
        TL_EACH (run, &rival->runs)
            if (rival->runs.count <= 2)
                tell(tl_format(" %" PRIu64 "..%" PRIu64, run->start / US, run->end / US));
        tl_put_u8(&told, '\n');
    }
    tl_put_u8(&told, 0);
    tl_rivals_release(&rivals);
    tl_capture_close(capture);
    return (const char *)told.bytes;
}

static const char *rivals_between(uint64_t start, uint64_t end) {
    return rivals_in((tl_intervals){&(struct tl_interval){start, end}, 1, 1});
}

static void threads_that_take_turns_are_named_and_one_on_another_cpu_is_not(void **state) {
    (void)state;
    preempted(WAITER, 100, 400, 1);
    preempted(SIBLING, 0, 100, 1);
    preempted(SIBLING, 150, 350, 1);
    preempted(SIBLING, 400, 900, 1);
    preempted(THIRD, 0, 150, 1);
    off(THIRD, TL_SWITCH_BLOCKED, 350, 900, 1, 2);
    preempted(OF_ANOTHER_PROCESS, 800, 900, 2);
    outsider("elsewhere", 0, 1000, 2, 1000);
    assert_string_equal(rivals_between(100, 400), "t3 200 150..350\nt2 100 100..150 350..400\n");
}

static void a_late_wake_waits_for_the_cpu_on_which_it_resumes(void **state) {
    (void)state;
    off(WAITER, TL_SWITCH_BLOCKED, 100, 900000, 2, 1);
    preempted(SIBLING, 900000, 900100, 1);
    preempted(THIRD, 900050, 900100, 2);
    assert_string_equal(rivals_between(899700, 900000), "t2 300 899700..900000\n");
}

static void a_woken_thread_does_not_wait_for_the_cpu_that_it_left(void **state) {
    (void)state;
    off(WAITER, TL_SWITCH_BLOCKED, 100, 900, 2, 1);
    preempted(THIRD, 950, 1000, 2);
    assert_string_equal(rivals_between(700, 900), "");
}

static void a_preempted_thread_that_moves_to_an_idle_cpu_waited_for_its_own(void **state) {
    (void)state;
    off(WAITER, TL_SWITCH_PREEMPTED, 100000, 104000, 2, 1);
    samples(THIRD, 0, 200000, 2);
    assert_string_equal(rivals_between(100000, 104000), "t3 4000 100000..104000\n");
}

static void hundreds_of_short_turns_add_up_with_the_last_before_an_exit(void **state) {
    (void)state;
    tl_intervals intervals = {0};
    for (uint64_t start = 100; start <= 30000; start += 100) {
        TL_PUSH(&intervals, (struct tl_interval){start, start + 90});
        preempted(WAITER, start, start + 90, 1);
        preempted(SIBLING, start - 10, start, 1);
    }
    ran(SIBLING, 30000, 30050, 1, TL_WHOLE_SHARE);
    assert_string_equal(rivals_in(intervals), "t2 26960 in 300 runs\n");
    TL_RELEASE(&intervals);
}

static void nobody_is_named_for_a_gap_in_the_switches(void **state) {
    (void)state;
    preempted(WAITER, 100, 400, 1);
    preempted(SIBLING, 400, 500, 1);
    tl_write_gap(scratch.writer, (struct tl_gap_record){TL_SOURCE_SWITCHES, 50 * US, 300 * US});
    assert_string_equal(rivals_between(100, 400), "t2 100 300..400\n");
}

static void switches_without_cpus_name_nobody(void **state) {
    (void)state;
    preempted(WAITER, 100, 400, 0);
    preempted(SIBLING, 400, 500, 0);
    samples(UNFOLLOWED, 200, 300, 0);
    assert_string_equal(rivals_between(100, 400), "");
}

static void samples_name_a_thread_that_has_no_switches(void **state) {
    (void)state;
    preempted(WAITER, 2100, 2300, 1);
    samples(UNFOLLOWED, 0, 3000, 1);
    assert_string_equal(rivals_between(2100, 2300), "t5 200 2100..2300\n");
}

static void another_process_gets_the_time_that_recorded_threads_left(void **state) {
    (void)state;
    preempted(WAITER, 4000, 8000, 1);
    preempted(SIBLING, 0, 7000, 1);
    preempted(SIBLING, 8000, 9000, 1);
    outsider("make", 0, 8000, 1, 375);
    assert_string_equal(rivals_between(4000, 8000), "make (77) 3000\nt2 1000 7000..8000\n");
}

static void a_process_that_ran_briefly_on_an_idle_cpu_gets_little(void **state) {
    (void)state;
    off(WAITER, TL_SWITCH_BLOCKED, 0, 8000, 1, 1);
    outsider("cron", 0, 8000, 1, 125);
    assert_string_equal(rivals_between(7000, 8000), "cron (77) 125\n");
}

static void a_throttled_thread_is_put_down_to_the_quota_and_not_to_who_ran_meanwhile(void **state) {
    (void)state;
    preempted(WAITER, 10000, 100000, 1);
    preempted(SIBLING, 0, 10000, 1);
    preempted(SIBLING, 20000, 200000, 1);
    preempted(OF_ANOTHER_PROCESS, 0, 20000, 1);
    preempted(OF_ANOTHER_PROCESS, 60000, 200000, 1);
    outsider("make", 60000, 100000, 1, 1000);
    quota(1, 15000, 103000, 8000);
    assert_string_equal(rivals_between(10000, 100000), "quota /web 80000\nt2 10000 10000..20000\n");
}

static void the_quota_of_another_process_is_not_to_blame(void **state) {
    (void)state;
    preempted(WAITER, 20000, 100000, 1);
    outsider("make", 20000, 100000, 1, 1000);
    quota(OF_ANOTHER_PROCESS, 15000, 103000, 8000);
    assert_string_equal(rivals_between(20000, 100000), "make (77) 80000\n");
}

static void a_wait_that_ended_before_the_quota_was_renewed_is_not_the_quotas(void **state) {
    (void)state;
    preempted(WAITER, 16000, 19000, 1);
    outsider("make", 16000, 19000, 1, 1000);
    quota(0, 15000, 103000, 8000);
    assert_string_equal(rivals_between(16000, 19000), "make (77) 3000\n");
}

static void the_host_takes_the_cpu_from_the_thread_and_from_its_rival(void **state) {
    (void)state;
    stolen(WAITER, 100, 400);
    preempted(WAITER, 400, 900, 1);
    preempted(SIBLING, 0, 400, 1);
    stolen(SIBLING, 500, 800);
    preempted(SIBLING, 900, 1000, 1);
    assert_string_equal(rivals_between(100, 900), "host 600\nt2 200 400..500 800..900\n");
}

static void estimated_switches_give_way_to_the_kernels_sums(void **state) {
    (void)state;
    tl_write_progress(scratch.writer, (struct tl_progress_record){TL_SOURCE_SWITCHES, UINT64_MAX, 4000 * US});
    off(WAITER, TL_SWITCH_PREEMPTED, 12000, 16000, 0, 1);
    off(THIRD, TL_SWITCH_PREEMPTED, 16000, 20000, 1, 1);
    ran(WAITER, 8000, 16000, 1, 500);
    ran(SIBLING, 8000, 16000, 1, 500);
    ran(THIRD, 8000, 16000, 2, 1000);
    assert_string_equal(rivals_between(11000, 15000), "t2 4000 11000..15000\n");
}

static uint64_t any_time(uint64_t *seed) {
    return random_below(seed, 20) ? random_below(seed, 1000) : UINT64_MAX - random_below(seed, 1000);
}

static void no_capture_makes_rivals_outlast_the_intervals(void **state) {
    struct tl_interval times[] = {{100, 300}, {300, 310}, {500, 900}, {UINT64_MAX - 500, UINT64_MAX}};
    for (uint64_t round = 1; round <= 300; round++) {
        uint64_t seed = round;
        begin(state);
        tl_write_progress(scratch.writer, (struct tl_progress_record){TL_SOURCE_SWITCHES, 0,
                                                                      round % 3 ? 0 : any_time(&seed)});
        for (int i = 0; i < 30; i++) {
            uint32_t cpu = (uint32_t)random_below(&seed, 3), kind = (uint32_t)random_below(&seed, 4);
            struct tl_event events[] = {
                {TL_EVENT_SWITCH, .off_cpu = {kind, .left_cpu = cpu, .resumed_cpu = (uint32_t)i % 3}},
                {TL_EVENT_SAMPLE, .sample = {0, cpu, any_time(&seed)}},
                {TL_EVENT_CONTENTION,
                 .contention = {kind, cpu, (uint32_t)any_time(&seed), 7, "x", any_time(&seed)}}};
            struct tl_event *event = &events[random_below(&seed, TL_COUNT(events))];
            event->thread = (uint32_t)random_below(&seed, UNFOLLOWED + 1);
            event->time = any_time(&seed);
            event->duration = any_time(&seed);
            tl_write_event(scratch.writer, event);
        }
        struct tl_capture *capture = scratch_capture(&scratch);
        tl_rivals rivals = tl_rivals_of(capture, WAITER, &(tl_intervals){times, TL_COUNT(times), 0});
        uint64_t left = 200 + 10 + 400 + 500;
        TL_EACH (rival, &rivals) {
            assert_in_range(rival->time, 1, left);
            assert_int_not_equal(rival->thread, WAITER);
            left -= rival->time;
        }
        tl_rivals_release(&rivals);
        tl_capture_close(capture);
    }
}

#define SCRIPTED(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(threads_that_take_turns_are_named_and_one_on_another_cpu_is_not),
        SCRIPTED(a_late_wake_waits_for_the_cpu_on_which_it_resumes),
        SCRIPTED(a_woken_thread_does_not_wait_for_the_cpu_that_it_left),
        SCRIPTED(a_preempted_thread_that_moves_to_an_idle_cpu_waited_for_its_own),
        SCRIPTED(hundreds_of_short_turns_add_up_with_the_last_before_an_exit),
        SCRIPTED(nobody_is_named_for_a_gap_in_the_switches),
        SCRIPTED(switches_without_cpus_name_nobody),
        SCRIPTED(samples_name_a_thread_that_has_no_switches),
        SCRIPTED(another_process_gets_the_time_that_recorded_threads_left),
        SCRIPTED(a_process_that_ran_briefly_on_an_idle_cpu_gets_little),
        SCRIPTED(a_throttled_thread_is_put_down_to_the_quota_and_not_to_who_ran_meanwhile),
        SCRIPTED(the_quota_of_another_process_is_not_to_blame),
        SCRIPTED(a_wait_that_ended_before_the_quota_was_renewed_is_not_the_quotas),
        SCRIPTED(the_host_takes_the_cpu_from_the_thread_and_from_its_rival),
        SCRIPTED(estimated_switches_give_way_to_the_kernels_sums),
        cmocka_unit_test(no_capture_makes_rivals_outlast_the_intervals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
