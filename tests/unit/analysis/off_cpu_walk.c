#include "reader/analysis/waits/off_cpu_walk.h"

#include "wait_scene.h"

/* Each switch is as "blocked 1..2 in read for /path", with its innermost function and its wait's name. */
static void expect_in(struct tl_selection selection, const char *expected) {
    static const char *const reasons[] = {"away", "blocked", "preempted"};
    const struct tl_capture *capture = scene_capture();
    struct tl_buffer all = {0};
    struct tl_off_cpu_walk *walk = tl_off_cpu_walk_new(capture, &selection, TL_EVENT_BIT(TL_EVENT_SWITCH));
    for (const struct tl_event *event, *wait; (event = tl_off_cpu_walk_next(walk, &wait));) {
        uint32_t frame = tl_capture_stack(capture, event->off_cpu.stack)->stack_frame;
        bool has_name = wait && *wait->wait.name;
        char *text =
            tl_format("%s %d..%d%s%s%s%s; ", reasons[event->off_cpu.reason], (int)(event->time / 1000),
                      (int)(tl_event_end(event) / 1000), frame ? " in " : "",
                      frame ? tl_capture_stack_frame(capture, frame)->function : "", has_name ? " for " : "",
                      has_name ? wait->wait.name : "");
        tl_put_chars(&all, text);
        tl_free(text);
    }
    tl_off_cpu_walk_free(walk);
    tl_put_u8(&all, 0);
    assert_string_equal((char *)all.bytes, expected);
    tl_buffer_release(&all);
}

static void expect(const char *expected) {
    expect_in(TL_SELECT_ALL, expected);
}

static void make_rough(void) {
    tl_write_progress(scene.scratch.writer,
                      (struct tl_progress_record){TL_SOURCE_SWITCHES, UINT64_MAX, US(4000)});
}

static void the_time_after_a_wake_is_a_preemption(void **state) {
    (void)state;
    uint32_t in_read = stack("!read");
    WAIT(1, 100, 1000, PIPE, .stack = in_read, .name = "fifo", .late = US(300));
    SWITCH(1, 102, 998, BLOCKED, 0);
    WAIT(1, 2000, 3000, PIPE, .stack = in_read, .late = US(10));
    SWITCH(1, 2002, 2998, BLOCKED, 0);
    WAIT(1, 4000, 4020, PIPE, .stack = in_read, .late = US(15));
    SWITCH(1, 4002, 4018, BLOCKED, 0);
    SWITCH(1, 5000, 6000, BLOCKED, 0);
    expect(
        "blocked 102..700 in read for fifo; preempted 700..998 in read for fifo; blocked 2002..2998 in read; "
        "blocked 4002..4005 in read; preempted 4005..4018 in read; blocked 5000..6000; ");
}

static void skewed_clocks_and_snapshots_mislead_nobody(void **state) {
    (void)state;
    WAIT(1, 50, 105, SLEEP, .stack = stack("!sleep"));
    WAIT(1, 110, 1000, PIPE, .stack = stack("!read"));
    WAIT(1, 110, 500, PIPE, .outcome = TL_WAIT_ONGOING, .stack = stack("!snapshot"));
    SWITCH(1, 100, 1040, BLOCKED, 0);
    expect("blocked 100..1040 in read; ");
}

static void a_switch_keeps_a_better_stack(void **state) {
    (void)state;
    const char *const stacks[][2] = {{"own", "?agents"}, {"~jit|own", "agents"}, {"?own", "agents"}};
    for (int i = 0; i < 3; i++) {
        SWITCH(1, 1000 * i + 1, 1000 * i + 500, BLOCKED, stack(stacks[i][0]));
        WAIT(1, 1000 * i, 1000 * i + 501, SLEEP, .stack = stack(stacks[i][1]));
    }
    expect("blocked 1..500 in own; blocked 1001..1500 in own; blocked 2001..2500 in agents; ");
}

static void write_nested_waits(void) {
    WAIT(1, 100, 1000, PIPE, .stack = stack("!read"), .late = US(100));
    WAIT(1, 400, 600, SLEEP, .stack = stack("handler|!sleep"));
}

static void a_handlers_wait_lies_within_another(void **state) {
    (void)state;
    write_nested_waits();
    SWITCH(1, 101, 390, BLOCKED, 0);
    SWITCH(1, 401, 599, BLOCKED, 0);
    SWITCH(1, 610, 999, BLOCKED, 0);
    expect("blocked 101..390 in read; blocked 401..599 in sleep; blocked 610..900 in read; "
           "preempted 900..999 in read; ");
}

static void without_switches_the_waits_stand_in(void **state) {
    (void)state;
    write_nested_waits();
    WAIT(1, 2000, 2030, SOCKET, .key = 1);
    WAIT(1, 3000, 3030, SOCKET, .waker = 2);
    WAIT(1, 4000, 5000, FILE, .key = 1);
    expect("blocked 100..400 in read; blocked 400..600 in sleep; blocked 600..900 in read; "
           "preempted 900..1000 in read; blocked 3000..3030; ");
}

static void a_selection_sees_waits_that_began_before_it(void **state) {
    (void)state;
    uint32_t second = 2, in_read = stack("!read");
    for (uint32_t thread = 1; thread <= 2; thread++) {
        WAIT(thread, 100, 9000, PIPE, .stack = in_read, .late = US(1000 * thread));
        SWITCH(thread, 101, 8999, BLOCKED, 0);
    }
    struct tl_selection part = {.since = US(5000), .until = US(7500), .threads = &second, .thread_count = 1};
    expect_in(part, "preempted 7000..8999 in read; ");
    part.overlapping = true;
    part.until = US(6000);
    expect_in(part, "blocked 101..7000 in read; ");
}

static void estimates_do_not_count_a_wait_twice(void **state) {
    (void)state;
    make_rough();
    uint32_t in_read = stack("!read");
    WAIT(1, 10000, 60000, PIPE, .stack = in_read, .late = US(10000));
    SWITCH(1, 7000, 53000, BLOCKED, in_read);
    SWITCH(1, 53000, 65000, PREEMPTED, 0);
    SWITCH(1, 70000, 78000, BLOCKED, 0);
    WAIT(1, 71000, 71020, FILE, .name = "/cached");
    SWITCH(1, 100000, 103000, PREEMPTED, 0);
    expect("blocked 10000..50000 in read; preempted 50000..60000 in read; preempted 63000..65000; "
           "preempted 100000..103000; ");
}

static void estimates_stay_where_no_wait_tells(void **state) {
    (void)state;
    make_rough();
    WAIT(1, 10000, 30000, FILE, .stack = stack("!read"), .name = "/data");
    SWITCH(1, 8000, 29000, BLOCKED, 0);
    SWITCH(1, 50000, 60000, BLOCKED, stack("touch_page"));
    SWITCH(2, 70000, 72000, BLOCKED, 0);
    expect(
        "blocked 10000..29000 in read for /data; blocked 50000..60000 in touch_page; blocked 70000..72000; ");
}

static void check_random_events(bool is_rough) {
    if (is_rough) make_rough();
    uint64_t seed = 7, ends[THREADS + 1] = {0}, switches = 0, samples = 0;
    for (int i = 0; i < 3000; i++) {
        uint32_t thread = 1 + (uint32_t)random_below(&seed, THREADS);
        uint64_t start = random_below(&seed, 3000000), end = start + random_below(&seed, 20000);
        if (i % 3 == 0) EVENT(SAMPLE, thread, start, start, .sample.period = 1);
        if (i % 3 == 1) EVENT(SWITCH, thread, start, end, .off_cpu = {.reason = i / 3 % 3, .next_name = "x"});
        if (i % 3 == 2)
            EVENT(WAIT, thread, start, end,
                  .wait = {.kind = i % 16, .name = "y", .late = random_below(&seed, US(30000))});
    }
    struct tl_off_cpu_walk *walk = tl_off_cpu_walk_new(
        scene_capture(), &TL_SELECT_ALL, TL_EVENT_BIT(TL_EVENT_SWITCH) | TL_EVENT_BIT(TL_EVENT_SAMPLE));
    for (const struct tl_event *event; (event = tl_off_cpu_walk_next(walk, NULL));) {
        samples += event->kind == TL_EVENT_SAMPLE;
        if (event->kind != TL_EVENT_SWITCH) continue;
        assert_true(event->duration && event->time >= ends[event->thread]);
        ends[event->thread] = tl_event_end(event);
        switches++;
    }
    tl_off_cpu_walk_free(walk);
    assert_true(samples == 1000 && switches > 500);
}

static void exact_switches_never_overlap(void **state) {
    (void)state;
    check_random_events(false);
}

static void rough_switches_never_overlap(void **state) {
    (void)state;
    check_random_events(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCENE_TEST(the_time_after_a_wake_is_a_preemption),
                                       SCENE_TEST(skewed_clocks_and_snapshots_mislead_nobody),
                                       SCENE_TEST(a_switch_keeps_a_better_stack),
                                       SCENE_TEST(a_handlers_wait_lies_within_another),
                                       SCENE_TEST(without_switches_the_waits_stand_in),
                                       SCENE_TEST(a_selection_sees_waits_that_began_before_it),
                                       SCENE_TEST(estimates_do_not_count_a_wait_twice),
                                       SCENE_TEST(estimates_stay_where_no_wait_tells),
                                       SCENE_TEST(exact_switches_never_overlap),
                                       SCENE_TEST(rough_switches_never_overlap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
