/* Real guests, each in a process of its own, against a real collector. */
#include "core/ring/fixed_state.h"
#include "rig.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SP = 0x70000000,
    OVERFLOWING_CALLS = 200000, /* more than a ring of the largest size holds */
};

static void begin(uint32_t site, uint64_t sp) {
    tl_ring_write(TL_TAG(TL_SLOT_BEGIN, site), sp);
}

static void call_at(uint64_t sp, int count) {
    for (int i = 0; i < count; i++) {
        begin('a', sp);
        tl_ring_write(TL_TAG(TL_SLOT_END, 'a'), sp);
    }
}

static void call(int count) {
    call_at(SP, count);
}

static pid_t start_guest(int arena_id, void (*guest)(void)) {
    pid_t pid = fork();
    assert_true(pid >= 0); /* Callers signal it, and -1 would mean every process. */
    if (pid) return pid;
    if (tl_ring_attach(arena_id)) _exit(1);
    guest();
    _exit(0);
}

/* Until the guest ends or stops. Returns its wait status. */
static int drain_while_running(const struct rig *rig, pid_t pid) {
    for (int status = 0;;) {
        uint32_t bell = tl_arena_bell(&rig->view);
        bool ended = waitpid(pid, &status, WNOHANG | WUNTRACED) == pid;
        tl_collector_drain(rig->collector);
        if (ended) return status;
        tl_arena_sleep(&rig->view, bell, 5);
    }
}

static int wait_for(pid_t pid) {
    int status = 0;
    assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
    return status;
}

static void assert_whole(const struct outcome *outcome, uint64_t finished, uint64_t unfinished) {
    for (size_t cause = 0; cause < TL_COUNT(outcome->lost); cause++)
        assert_int_equal(outcome->lost[cause], 0);
    assert_int_equal(outcome->finished, finished);
    assert_int_equal(outcome->unfinished, unfinished);
}

/* Through these the kernel tells of a thread's death. qemu has none. */
static bool has_robust_lists(void) {
    void *head = NULL;
    size_t size = 0;
    return !syscall(SYS_get_robust_list, 0, &head, &size);
}

/* Also checks that every ring and buffer was given back. */
static struct outcome record(void (*guest)(void), int status) {
    struct rig rig = rig_start(false);
    assert_int_equal(drain_while_running(&rig, start_guest(rig.view.id, guest)), status);
    if (!has_robust_lists()) {
        tl_collector_flush(rig.collector);
        tl_collector_drain(rig.collector);
    }
    for (size_t size_class = 0; size_class < TL_SIZE_CLASSES; size_class++)
        for (size_t word = 0; word < TL_MAX_RINGS / 64; word++)
            assert_int_equal(rig.view.arena->taken[size_class][word], 0);
    return rig_finish(&rig);
}

static void *call_in_thread(void *count) {
    call((int)(intptr_t)count);
    return NULL;
}

static void run_threads(int rounds, intptr_t calls) {
    for (int round = 0; round < rounds; round++) {
        pthread_t threads[12];
        for (size_t i = 0; i < TL_COUNT(threads); i++)
            if (pthread_create(&threads[i], NULL, call_in_thread, (void *)calls)) _exit(1);
        for (size_t i = 0; i < TL_COUNT(threads); i++) pthread_join(threads[i], NULL);
    }
}

static void busy_threads(void) {
    run_threads(1, 20000);
}

static void busy_threads_lose_nothing(void **state) {
    (void)state;
    struct outcome outcome = record(busy_threads, 0);
    assert_whole(&outcome, 12 * 20000, 0);
    assert_int_equal(outcome.threads, 12);
}

static void short_threads(void) {
    run_threads(100, 3);
}

static void rings_of_dead_threads_are_reused(void **state) {
    (void)state;
    struct outcome outcome = record(short_threads, 0);
    assert_whole(&outcome, 1200 * 3, 0);
    assert_int_equal(outcome.threads, 1200);
}

static void forks(void) {
    call(1);
    for (int raw = 0; raw < 2; raw++) {
        pid_t child = raw ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
        call(child ? 10 : 100);
        if (!child) _exit(0);
        waitpid(child, NULL, 0);
    }
}

static void a_forked_child_writes_as_itself(void **state) {
    (void)state;
    struct outcome outcome = record(forks, 0);
    assert_whole(&outcome, 221, 0);
    assert_int_equal(outcome.processes, 3);
}

static void killed_inside_a_call(void) {
    begin('b', SP + 64);
    call(5000);
    raise(SIGKILL);
}

static void a_killed_guest_keeps_every_call(void **state) {
    (void)state;
    struct outcome outcome = record(killed_inside_a_call, SIGKILL);
    assert_whole(&outcome, 5000, 1);
}

#define LONG_NAME "a name that takes more than one slot, and so at times wraps around"

static void renames_itself(void) {
    for (int i = 0; i < 3000; i++) {
        tl_ring_write_record(TL_TAG(TL_SLOT_THREAD_NAME, 0), LONG_NAME, sizeof LONG_NAME - 1);
        call(1);
    }
}

static void records_span_slots(void **state) {
    (void)state;
    struct outcome outcome = record(renames_itself, 0);
    assert_whole(&outcome, 3000, 0);
    assert_string_equal(outcome.last_thread_name, LONG_NAME);
}

static volatile sig_atomic_t alarms;

static void on_alarm(int number) {
    (void)number;
    if (alarms == 200) return;
    call_at(SP - 4096, 1);
    alarms++;
}

static void interrupted(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    call(50000);
    while (alarms < 200) pause();
}

static void signal_handlers_may_write(void **state) {
    (void)state;
    struct outcome outcome = record(interrupted, 0);
    assert_whole(&outcome, 50200, 0);
}

static void overflows(void) {
    call(OVERFLOWING_CALLS);
}

static void wait_until_waiting(const struct tl_arena_view *view) {
    while (!atomic_load(&tl_arena_ring(view, 0)->waiting)) {
        tl_arena_bell(view);
        usleep(1000);
    }
}

static void a_ring_grows_and_then_waits(void **state) {
    (void)state;
    struct rig rig = rig_start(false);
    pid_t guest = start_guest(rig.view.id, overflows);
    wait_until_waiting(&rig.view);
    assert_int_equal(tl_arena_ring(&rig.view, 0)->size_class, TL_SIZE_CLASSES - 1);
    assert_int_equal(drain_while_running(&rig, guest), 0);
    struct outcome outcome = rig_finish(&rig);
    assert_whole(&outcome, OVERFLOWING_CALLS, 0);
    assert_true(outcome.pauses > 0);
}

static void overflows_then_goes_on(void) {
    call(OVERFLOWING_CALLS);
    raise(SIGSTOP);
    call(1000);
}

static void overflow_unattended(bool drop) {
    struct rig rig = rig_start(drop);
    pid_t guest = start_guest(rig.view.id, overflows_then_goes_on);
    assert_true(WIFSTOPPED(wait_for(guest)));
    uint64_t dropped = tl_arena_ring(&rig.view, 0)->lost;
    assert_true(dropped > 0);
    tl_collector_drain(rig.collector);
    kill(guest, SIGCONT);
    assert_int_equal(drain_while_running(&rig, guest), 0);
    struct outcome outcome = rig_finish(&rig);
    assert_int_equal(outcome.lost[TL_LOSS_RING_FULL], dropped);
    assert_int_equal(2 * outcome.finished + outcome.unfinished + dropped, 2 * (OVERFLOWING_CALLS + 1000));
    assert_int_equal(outcome.pauses, 0);
}

static void dropped_events_are_counted(void **state) {
    (void)state;
    overflow_unattended(true);
}

static void a_stalled_recorder_is_given_up_on(void **state) {
    (void)state;
    overflow_unattended(false);
}

static void too_many_threads(void) {
    call(10);
    run_threads(1, 5);
}

static void threads_past_the_last_ring_are_counted(void **state) {
    (void)state;
    struct rig rig = rig_start(true);
    memset((void *)rig.view.arena->taken[0], 0xff, sizeof rig.view.arena->taken[0]);
    rig.view.arena->taken[0][0] <<= 1;
    assert_int_equal(wait_for(start_guest(rig.view.id, too_many_threads)), 0);
    struct outcome outcome = rig_finish(&rig);
    assert_int_equal(outcome.finished, 10);
    assert_int_equal(outcome.lost[TL_LOSS_NO_RING], 12 * 5 * 2);
}

static void scribbles_on_events(void) {
    call(10);
    memset(tl_ring_thread.ring->slots, 0xff, 5 * TL_SLOT_SIZE);
    raise(SIGSTOP);
    call(1000);
}

static void scribbles_on_head(void) {
    call(10);
    tl_ring_thread.ring->head += 1 << 20;
    raise(SIGSTOP);
    call(1000);
}

static void recording_goes_on_after_a_scribble(void **state) {
    (void)state;
    void (*const guests[])(void) = {scribbles_on_events, scribbles_on_head};
    for (size_t i = 0; i < TL_COUNT(guests); i++) {
        struct rig rig = rig_start(false);
        pid_t guest = start_guest(rig.view.id, guests[i]);
        assert_true(WIFSTOPPED(wait_for(guest)));
        tl_collector_drain(rig.collector);
        kill(guest, SIGCONT);
        assert_int_equal(drain_while_running(&rig, guest), 0);
        struct outcome outcome = rig_finish(&rig);
        assert_true(outcome.lost[TL_LOSS_DAMAGED_RING] > 0);
        assert_int_equal(outcome.finished, 1000);
    }
}

static void outlives_the_recorder(void) {
    call(OVERFLOWING_CALLS);
    if (tl_ring_arena() || tl_ring_thread.ring->lost > 1) _exit(1);
}

static void *be_short_lived_recorder(void *guest) {
    struct tl_arena_view view;
    if (tl_arena_create(TL_CLOCK_MONOTONIC, false, &view, NULL)) return NULL;
    *(pid_t *)guest = start_guest(view.id, outlives_the_recorder);
    wait_until_waiting(&view);
    return NULL;
}

static void a_guest_outlives_its_recorder(void **state) {
    (void)state;
    if (!has_robust_lists()) skip();
    pid_t guest = 0;
    pthread_t recorder;
    assert_int_equal(pthread_create(&recorder, NULL, be_short_lived_recorder, &guest), 0);
    pthread_join(recorder, NULL);
    assert_int_equal(wait_for(guest), 0);
}

static void another_version_is_refused(void **state) {
    (void)state;
    struct rig rig = rig_start(false);
    rig.view.arena->version++;
    assert_int_equal(tl_ring_attach(rig.view.id), -EPROTO);
    assert_null(tl_ring_arena());
    rig_finish(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(busy_threads_lose_nothing),
        cmocka_unit_test(rings_of_dead_threads_are_reused),
        cmocka_unit_test(a_forked_child_writes_as_itself),
        cmocka_unit_test(a_killed_guest_keeps_every_call),
        cmocka_unit_test(records_span_slots),
        cmocka_unit_test(signal_handlers_may_write),
        cmocka_unit_test(a_ring_grows_and_then_waits),
        cmocka_unit_test(dropped_events_are_counted),
        cmocka_unit_test(a_stalled_recorder_is_given_up_on),
        cmocka_unit_test(threads_past_the_last_ring_are_counted),
        cmocka_unit_test(recording_goes_on_after_a_scribble),
        cmocka_unit_test(a_guest_outlives_its_recorder),
        cmocka_unit_test(another_version_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
