#include "reader/analysis/waits/locks.h"

#include "wait_scene.h"

#define WAKE(thread, time, KIND, ...)                                                                        \
    EVENT(WAKE, thread, time, time, .wake = {.kind = TL_WAIT_##KIND, __VA_ARGS__})

static void put(struct tl_buffer *all, char *text) {
    tl_put_chars(all, text);
    tl_free(text);
}

static void put_parties(struct tl_buffer *all, const struct tl_contended_locks *found,
                        const tl_lock_parties *parties, const char *role) {
    TL_EACH (party, parties)
        TL_EACH (each, &party->threads)
            put(all,
                tl_format(" %s %s t%u %d", role,
                          party->depth ? found->functions.functions.items[party->functions[0]].name : "?",
                          each->thread, (int)(each->weight.amount / 1000)));
}

/* Each lock is as "t0 key 8: 2 waits, 500; waiter get t1 500 holder put t2 400". */
static void expect(struct tl_selection selection, bool by_thread, const char *expected) {
    struct tl_contended_locks found = tl_contended_locks_of(scene_capture(), &selection, by_thread);
    struct tl_buffer all = {0};
    TL_EACH (lock, &found.locks) {
        put(&all, tl_format("t%u key %d: %d waits, %d;", lock->thread, (int)lock->key,
                            (int)lock->weight.count, (int)(lock->weight.amount / 1000)));
        put_parties(&all, &found, &lock->waiters, "waiter");
        put_parties(&all, &found, &lock->holders, "holder");
        tl_put_chars(&all, "\n");
    }
    tl_put_u8(&all, 0);
    assert_string_equal((char *)all.bytes, expected);
    tl_buffer_release(&all);
    tl_contended_locks_release(&found);
}

static void a_convoy_names_each_holder_for_its_time(void **state) {
    (void)state;
    uint32_t get = stack("get|!pthread_mutex_lock"), first = 1;
    WAIT(2, 100, 910, FUTEX, .stack = get, .key = 8, .waker = 3, .late = US(10));
    WAIT(1, 300, 1050, FUTEX, .stack = get, .key = 8, .waker = 2, .late = US(50));
    WAKE(3, 900, FUTEX, .key = 8, .stack = stack("evict|!pthread_mutex_unlock"), .woken = 2, .held = US(800));
    WAKE(2, 1000, FUTEX, .key = 8, .stack = stack("get|!pthread_mutex_unlock"), .woken = 1, .held = US(100));
    expect(
        TL_SELECT_ALL, true,
        "t0 key 8: 2 waits, 1500; waiter get t2 800 waiter get t1 700 holder evict t3 800 holder get t2 100\n"
        "t1 key 8: 1 waits, 700; waiter get t1 700 holder evict t3 600 holder get t2 100\n"
        "t2 key 8: 1 waits, 800; waiter get t2 800 holder evict t3 800\n");
    expect((struct tl_selection){.since = US(200), .until = US(500), .threads = &first, .thread_count = 1},
           false, "t0 key 8: 1 waits, 200; waiter get t1 200 holder evict t3 200\n");
    expect((struct tl_selection){.since = US(1010), .until = UINT64_MAX}, false, "");
}

static void only_locks_count_and_each_wait_once(void **state) {
    (void)state;
    uint32_t in_flock = stack("save|!flock");
    WAIT(1, 0, 500, FUTEX, .stack = stack("pop|!pthread_cond_wait"), .key = 16, .waker = 2);
    WAKE(2, 500, FUTEX, .key = 16, .woken = 1, .held = US(500));
    WAIT(1, 1000, 2000, FILE_LOCK, .outcome = TL_WAIT_ONGOING, .stack = in_flock, .key = 5, .waker = 4);
    WAIT(1, 1000, 3000, FILE_LOCK, .outcome = TL_WAIT_UNFINISHED, .stack = in_flock, .key = 5, .waker = 4);
    expect(TL_SELECT_ALL, false, "t0 key 5: 1 waits, 2000; waiter save t1 2000 holder ? t4 2000\n");
}

static void one_release_that_wakes_several_counts_once(void **state) {
    (void)state;
    uint32_t get = stack("get|!pthread_rwlock_rdlock"), put_it = stack("put|!pthread_rwlock_unlock");
    for (uint32_t thread = 1; thread <= 2; thread++) {
        WAIT(thread, 100, 400, FUTEX, .stack = get, .key = 8, .waker = 3);
        WAKE(3, 400, FUTEX, .key = 8, .stack = put_it, .woken = thread, .held = US(300));
    }
    expect(TL_SELECT_ALL, false,
           "t0 key 8: 2 waits, 600; waiter get t1 300 waiter get t2 300 holder put t3 300\n");
}

static void countless_locks_share_one_row(void **state) {
    (void)state;
    for (uint64_t i = 1; i <= TL_MOST_LOCKS + 10; i++) WAIT(1, i, i + 1, FILE_LOCK, .key = i);
    struct tl_contended_locks found = tl_contended_locks_of(scene_capture(), &TL_SELECT_ALL, false);
    assert_int_equal(found.locks.count, TL_MOST_LOCKS + 1);
    assert_true(!found.locks.items[0].key && found.locks.items[0].weight.count == 10);
    tl_contended_locks_release(&found);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_convoy_names_each_holder_for_its_time), SCENE_TEST(only_locks_count_and_each_wait_once),
        SCENE_TEST(one_release_that_wakes_several_counts_once), SCENE_TEST(countless_locks_share_one_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
