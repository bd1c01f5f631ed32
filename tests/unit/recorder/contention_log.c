/* Only the processes that competed with a recorded thread get into the capture. */
#include "recorder/sources/polled/contention_log.h"
#include "script.h"

#include <stdio.h>

static struct tl_contention_log *contention_log;
static struct tl_timeline *timeline;

static void start(void) {
    struct tl_source_context context = {.options = &(struct tl_recording_options){.sample_hz = 1000},
                                        .sink = script.sink};
    contention_log = tl_contention_log_source.start(&context);
    timeline = tl_timeline_new(&(struct tl_timeline_options){
        .sink = script.sink, .period_ns = TL_NS_PER_S, .contention_log = contention_log});
}

static void tell(double ms, enum tl_perf_record_kind kind, uint16_t cpu) {
    struct tl_perf_record record = record_at(ms, kind, 0);
    record.cpu = cpu - 1;
    tl_timeline_take(timeline, &record);
}

static void offer(const char *name, double start_ms, double end_ms, uint32_t cpu) {
    struct tl_outside_run run = {ns_at(start_ms), ns_at(end_ms), (ns_at(end_ms) - ns_at(start_ms)) / 2,
                                 .cpu = cpu};
    snprintf(run.name, sizeof run.name, "%s", name);
    at(end_ms);
    tl_contention_log_offer(contention_log, &run);
    tl_contention_log_settle(contention_log);
}

static void check_and_stop(const char *expected) {
    tl_contention_log_settle(contention_log);
    assert_string_equal(written_of_cpus(), expected);
    tl_timeline_finish(timeline, script.now_ns);
    tl_contention_log_source.stop(contention_log);
}

static void a_preempted_thread_brings_in_all_that_ran_on_its_cpu_meanwhile(void **state) {
    (void)state;
    start();
    offer("before", 10, 18, 1);
    tell(100, TL_PERF_PREEMPTED, 1);
    offer("first", 100, 108, 1);
    offer("elsewhere", 100, 108, 2);
    offer("second", 300, 308, 1);
    tell(400, TL_PERF_RESUMED, 1);
    offer("last", 396, 404, 1);
    offer("after", 404, 412, 1);
    check_and_stop("first ran 100..108 on 1 share 500\n"
                   "second ran 300..308 on 1 share 500\n"
                   "last ran 396..404 on 1 share 500\n");
}

static void a_woken_thread_brings_in_only_what_kept_its_cpu_busy_until_then(void **state) {
    (void)state;
    start();
    tell(1, TL_PERF_BLOCKED, 2);
    offer("during_sleep", 10, 18, 1);
    offer("hog", 100, 140, 1);
    offer("hog", 140, 180, 1);
    offer("elsewhere", 140, 180, 2);
    tell(183, TL_PERF_RESUMED, 1);
    check_and_stop("hog ran 100..140 on 1 share 500\nhog ran 140..180 on 1 share 500\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(a_preempted_thread_brings_in_all_that_ran_on_its_cpu_meanwhile),
        SCRIPTED(a_woken_thread_brings_in_only_what_kept_its_cpu_busy_until_then),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
