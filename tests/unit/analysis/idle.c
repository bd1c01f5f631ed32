#include "reader/analysis/waits/off_cpu_time.h"
#include "wait_scene.h"

/* A scene has either waits or switches, which stand for the same time. */
static void expect_idle(struct tl_selection selection, uint64_t idle_us, uint64_t blocked_us) {
    struct tl_off_cpu off = tl_off_cpu_of(scene_capture(), &selection);
    assert_int_equal(off.idle.sum.amount, US(idle_us));
    assert_int_equal(off.blocked.sum.amount, US(blocked_us));
    tl_off_cpu_release(&off);
}

static void the_outermost_frequent_wait_is_idle(void **state) {
    (void)state;
    /* The compiler has peeled the first turn off the loop. */
    uint32_t first = stack("loop@1|!epoll_wait"), later = stack("loop@2|!epoll_wait|!__syscall_cancel");
    uint32_t query = stack("loop|handle|!recv"), starting = stack("!waitpid");
    for (int i = 0; i < 5; i++) WAIT(1, 10 * i, 10 * i + 10, EXIT, .stack = starting);
    for (int i = 0; i < 10; i++) {
        WAIT(1, 1000 * i + 100, 1000 * i + 200, SOCKET, .stack = i ? later : first);
        WAIT(1, 1000 * i + 300, 1000 * i + 700, SOCKET, .stack = query);
    }
    expect_idle(TL_SELECT_ALL, 1000, 5050);
    expect_idle((struct tl_selection){.since = US(2150), .until = US(2700)}, 50, 450);
}

static void a_wait_for_most_of_a_life_is_idle(void **state) {
    (void)state;
    uint32_t pop = stack("work|!pthread_cond_wait");
    WAIT(1, 0, 9000, FUTEX, .stack = pop);
    WAIT(2, 0, 4000, FUTEX, .stack = pop);
    for (uint32_t thread = 1; thread <= 2; thread++) EVENT(SAMPLE, thread, 10000, 10000, .sample.period = 1);
    expect_idle(TL_SELECT_ALL, 9000, 13000);
}

static void locks_disks_and_full_pipes_are_never_idle(void **state) {
    (void)state;
    uint32_t call = stack("work|!call");
    WAIT(1, 0, 1000, FUTEX, .stack = stack("work|!pthread_mutex_lock"));
    WAIT(2, 0, 1000, SYNC, .stack = call);
    WAIT(3, 0, 1000, FILE_LOCK, .stack = call);
    WAIT(4, 0, 1000, PIPE, .flags = TL_WAIT_WRITES, .stack = call);
    expect_idle(TL_SELECT_ALL, 0, 4000);
}

static void without_waits_the_functions_tell(void **state) {
    (void)state;
    SWITCH(1, 0, 100, BLOCKED, stack("runtime.notesleep|runtime.futex"));
    SWITCH(2, 0, 200, BLOCKED, stack("main|!poll"));
    SWITCH(3, 0, 400, BLOCKED, stack("wait_for_flush|!fsync"));
    SWITCH(4, 0, 800, BLOCKED, stack("main|!pthread_mutex_lock|!futex_wait"));
    expect_idle(TL_SELECT_ALL, 300, 1500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(the_outermost_frequent_wait_is_idle), SCENE_TEST(a_wait_for_most_of_a_life_is_idle),
        SCENE_TEST(locks_disks_and_full_pipes_are_never_idle), SCENE_TEST(without_waits_the_functions_tell)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
