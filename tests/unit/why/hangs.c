/* Scripted captures end in these hangs, or in none. */
#include "story.h"

enum { END = START + 2000000 };

#define STUCK(thread, KIND, path, ...)                                                                       \
    WAITS(thread, START, END, KIND, path, .outcome = TL_WAIT_UNFINISHED, __VA_ARGS__)

/* The verdict and the sentences; "" if there is no hang. */
static const char *hang_told(bool has_name) {
    const struct tl_capture *capture = story_capture();
    struct tl_ranking ranking = tl_ranking_of(capture, &TL_SELECT_ALL, &story.subject, 1);
    struct tl_hang hang = tl_hang_of(capture, &TL_SELECT_ALL, has_name ? &story.subject : NULL, &ranking);
    story.text = tl_strdup(hang.threads.count ? tl_tell_hang(&hang) : "");
    TL_EACH (hung, &hang.threads) tl_append_phrase(&story.text, " ", tl_tell_hung_thread(capture, hung));
    tl_hang_release(&hang);
    tl_ranking_release(&ranking);
    return story.text;
}

static void unfinished_call(uint32_t thread) {
    tl_span_begin(story.spans[thread], HANDLE, US(START - 10));
    tl_span_abandon(story.spans[thread], US(END));
}

static void two_locks_in_opposite_orders_are_a_deadlock(void **state) {
    (void)state;
    unfinished_call(JANITOR);
    STUCK(JANITOR, FUTEX, "handle|transfer" LOCKING, .key = INNER, .waker = INDEXER);
    STUCK(INDEXER, FUTEX, "audit" LOCKING, .key = OUTER, .waker = JANITOR);
    STUCK(SERVER, EXIT, "main|!pthread_join", .waker = JANITOR);
    STUCK(WORKER, FUTEX, "idle" AWAITING, .key = 8);
    assert_string_equal(hang_told(false),
                        "The capture ends in a deadlock. "
                        "janitor (101), during handle, waited for a lock in transfer, which indexer (102) "
                        "held: 2.00 s so far. "
                        "indexer (102) waited for a lock in audit, which janitor (101) held: 2.00 s so far. "
                        "server (100) waited in main for janitor (101) to end: 2.00 s so far.");
}

static void so_is_a_mutex_that_its_holder_locks_again(void **state) {
    (void)state;
    STUCK(SERVER, FUTEX, "reenter" LOCKING, .key = OUTER, .waker = SERVER);
    assert_string_equal(hang_told(true),
                        "The capture ends in a deadlock. server (100) waited for a lock in reenter, "
                        "which it itself held: 2.00 s so far.");
}

static void so_is_a_cycle_of_a_join_and_a_file_lock(void **state) {
    (void)state;
    STUCK(SERVER, EXIT, "main|!waitpid", .waker = WORKER);
    STUCK(WORKER, FILE_LOCK, "save|!flock", .key = 5, .name = "/run/lock", .waker = SERVER);
    const char *text = hang_told(false);
    assert_true(strstr(text, "ends in a deadlock.") &&
                strstr(text, "in save, on /run/lock, which server (100) held"));
}

static void a_cycle_through_a_pipe_is_only_likely_to_be_one(void **state) {
    (void)state;
    STUCK(SERVER, EXIT, "main|!waitpid", .waker = WORKER);
    STUCK(WORKER, PIPE, "ask|!read", .key = 5, .waker = SERVER);
    assert_non_null(strstr(hang_told(false), "likely deadlock"));
}

static void a_holder_at_work_is_no_deadlock_and_like_waiters_are_counted(void **state) {
    (void)state;
    for (uint32_t thread = INDEXER; thread <= HELPER; thread++)
        STUCK(thread, FUTEX, "take" LOCKING, .key = OUTER, .waker = JANITOR);
    runs(JANITOR, START, END, "loop_for_ever");
    assert_string_equal(
        hang_told(false),
        "The capture ends while these threads still wait. indexer (102) waited for a lock in take, "
        "which janitor (101) held: 2.00 s so far. So did 2 other threads. "
        "janitor (101) mostly ran on the CPU in loop_for_ever.");
}

static void locks_with_unknown_holders_may_be_one(void **state) {
    (void)state;
    STUCK(JANITOR, FUTEX, "transfer" LOCKING, .key = INNER);
    STUCK(INDEXER, FUTEX, "audit" LOCKING, .key = OUTER);
    assert_non_null(strstr(hang_told(false), "may end in a deadlock"));
}

static void a_holder_may_have_ended(void **state) {
    (void)state;
    write_thread(JANITOR, (struct tl_thread_record){.followed_until = US(START - 100)});
    STUCK(SERVER, FUTEX, "take" LOCKING, .key = OUTER, .waker = JANITOR);
    assert_non_null(strstr(hang_told(false), "janitor (101) had ended."));
}

static void the_owner_of_what_is_no_mutex_is_not_trusted(void **state) {
    (void)state;
    unfinished_call(SERVER);
    STUCK(SERVER, FUTEX, "handle|await" AWAITING, .key = OUTER, .waker = SERVER);
    assert_string_equal(
        hang_told(true),
        "The capture ends while these threads still wait. server (100), during handle, waited for "
        "a condition in pthread_cond_wait, under await: 2.00 s so far.");
}

static void a_wait_from_before_the_recording_takes_the_stack_of_its_switch(void **state) {
    (void)state;
    WAIT(SERVER, 0, END, FUTEX, .outcome = TL_WAIT_UNFINISHED, .flags = TL_WAIT_BEGAN_EARLIER, .key = OUTER,
         .waker = SERVER);
    SWITCH(SERVER, 0, END, BLOCKED, at("reenter" LOCKING));
    assert_non_null(strstr(hang_told(false), "in reenter, which it itself held: over 3.00 s so far."));
}

static void a_snapshot_shows_a_hang_in_a_capture_that_is_still_growing(void **state) {
    (void)state;
    WAITS(SERVER, START, START + 1000000, FUTEX, "reenter" LOCKING, .outcome = TL_WAIT_ONGOING, .key = OUTER,
          .waker = SERVER);
    assert_non_null(strstr(hang_told(false), "deadlock"));
}

static void but_not_once_its_wait_has_ended(void **state) {
    (void)state;
    WAITS(SERVER, START, START + 1000000, FUTEX, "take" LOCKING, .outcome = TL_WAIT_ONGOING, .key = OUTER,
          .waker = JANITOR);
    WAITS(SERVER, START, END, FUTEX, "take" LOCKING, .key = OUTER, .waker = JANITOR);
    assert_string_equal(hang_told(false), "");
}

static void a_lost_wake_that_stops_every_thread_is_a_hang(void **state) {
    (void)state;
    STUCK(SERVER, EXIT, "main|!pthread_join", .waker = WORKER);
    STUCK(WORKER, FUTEX, "await" AWAITING, .key = OUTER);
    tl_write_process(scene.scratch.writer, &(struct tl_process_record){.id = 2, .pid = 104});
    write_thread(HELPER, (struct tl_thread_record){.process = 2});
    STUCK(HELPER, SIGNAL, "watchdog|!sigsuspend", .key = 0);
    assert_non_null(strstr(hang_told(false), "worker (103) waited for a condition"));
}

static void an_idle_server_is_no_hang(void **state) {
    (void)state;
    STUCK(SERVER, EXIT, "main|!pthread_join", .waker = WORKER);
    STUCK(WORKER, FUTEX, "await" AWAITING, .key = OUTER);
    STUCK(JANITOR, POLL, "listen|!epoll_wait", .flags = TL_WAIT_POLLS);
    assert_string_equal(hang_told(false), "");
}

static void nor_are_idle_workers_at_an_exit(void **state) {
    (void)state;
    tl_span_begin(story.spans[WORKER], HANDLE, 0);
    tl_span_abandon(story.spans[WORKER], US(END));
    WAITS(WORKER, 10, 20, FUTEX, "handle" AWAITING, .key = OUTER, .waker = SERVER);
    STUCK(WORKER, FUTEX, "handle" AWAITING, .key = OUTER);
    assert_string_equal(hang_told(true), "");
}

static void nor_is_a_wait_that_was_just_under_way(void **state) {
    (void)state;
    slow_call(60000);
    tl_span_begin(story.spans[WORKER], HANDLE, US(END - 5010));
    tl_span_abandon(story.spans[WORKER], US(END));
    WAITS(WORKER, END - 5000, END, FUTEX, "take" LOCKING, .outcome = TL_WAIT_UNFINISHED, .key = OUTER,
          .waker = SERVER);
    assert_string_equal(hang_told(true), "");
}

static void nor_is_the_wait_of_a_thread_that_was_cancelled(void **state) {
    (void)state;
    STUCK(WORKER, FILE_LOCK, "save|!fcntl", .key = 5, .waker = SERVER);
    WAITS(SERVER, END, END + 500000, SLEEP, "main|!sleep", .outcome = TL_WAIT_TIMED_OUT);
    assert_string_equal(hang_told(false), "");
}

static void owners_that_name_each_other_are_believed_without_symbols(void **state) {
    (void)state;
    STUCK(JANITOR, FUTEX, "app+0x10", .key = INNER, .waker = INDEXER);
    STUCK(INDEXER, FUTEX, "app+0x10", .key = OUTER, .waker = JANITOR);
    STUCK(WORKER, FUTEX, "app+0x20", .key = 8, .waker = JANITOR);
    STUCK(HELPER, FUTEX, "app+0x30", .key = 16, .waker = HELPER);
    const char *text = hang_told(false);
    assert_non_null(strstr(text, "likely deadlock"));
    assert_non_null(strstr(text, "janitor (101) waited for a lock in app+0x10, which indexer (102) held"));
    assert_true(!strstr(text, "worker") && !strstr(text, "helper"));
}

static const char *told_of_short_waits(uint64_t second_key) {
    WAITS(JANITOR, END - 150000, END, FUTEX, "a" LOCKING, .outcome = TL_WAIT_UNFINISHED, .key = OUTER);
    WAITS(INDEXER, END - 150000, END, FUTEX, "b" LOCKING, .outcome = TL_WAIT_UNFINISHED, .key = second_key);
    return hang_told(false);
}

static void short_waits_for_two_locks_without_holders_may_be_a_deadlock(void **state) {
    (void)state;
    assert_non_null(strstr(told_of_short_waits(INNER), "may end in a deadlock"));
}

static void short_waits_for_one_lock_are_no_hang(void **state) {
    (void)state;
    assert_string_equal(told_of_short_waits(OUTER), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_TEST(short_waits_for_two_locks_without_holders_may_be_a_deadlock),
        STORY_TEST(short_waits_for_one_lock_are_no_hang),
        STORY_TEST(owners_that_name_each_other_are_believed_without_symbols),
        STORY_TEST(two_locks_in_opposite_orders_are_a_deadlock),
        STORY_TEST(so_is_a_mutex_that_its_holder_locks_again),
        STORY_TEST(so_is_a_cycle_of_a_join_and_a_file_lock),
        STORY_TEST(a_cycle_through_a_pipe_is_only_likely_to_be_one),
        STORY_TEST(a_holder_at_work_is_no_deadlock_and_like_waiters_are_counted),
        STORY_TEST(locks_with_unknown_holders_may_be_one),
        STORY_TEST(a_holder_may_have_ended),
        STORY_TEST(the_owner_of_what_is_no_mutex_is_not_trusted),
        STORY_TEST(a_wait_from_before_the_recording_takes_the_stack_of_its_switch),
        STORY_TEST(a_snapshot_shows_a_hang_in_a_capture_that_is_still_growing),
        STORY_TEST(but_not_once_its_wait_has_ended),
        STORY_TEST(a_lost_wake_that_stops_every_thread_is_a_hang),
        STORY_TEST(an_idle_server_is_no_hang),
        STORY_TEST(nor_are_idle_workers_at_an_exit),
        STORY_TEST(nor_is_a_wait_that_was_just_under_way),
        STORY_TEST(nor_is_the_wait_of_a_thread_that_was_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
