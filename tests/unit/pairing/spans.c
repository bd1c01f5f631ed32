/* Scripted events, put straight into rings. The nth of a script happens at time n. */
#include "rig.h"

#include <linux/futex.h>
#include <stdlib.h>

struct step {
    uint32_t kind, site;
    uint64_t sp;
    uint32_t thread;
};

/* Stacks grow down. The last two are far from the first. */
enum {
    S0 = 0x70009000,
    S1 = S0 - 0x100,
    S2 = S1 - 0x100,
    S3 = S2 - 0x100,
    LOW = 0x10009000,
    HIGH = 0x7f009000
};

#define ON(thread, kind, site, sp) ((struct step){TL_SLOT_##kind, site, sp, thread})
#define DO(kind, site, sp) ON(0, kind, site, sp)
/* Each maps a whole recorder's memory, which is slow under sanitizers. */
enum { RANDOM_SCRIPTS = 420 };

#define SCRIPT(...) ((const struct step[]){__VA_ARGS__, {0}})
#define EXPECT(expected, ...) assert_string_equal(play(SCRIPT(__VA_ARGS__))->spans, expected)

static void append(const struct rig *rig, struct step step, uint64_t time) {
    struct tl_ring *ring = tl_arena_ring(&rig->view, step.thread);
    rig->view.arena->taken[0][0] |= 1ULL << step.thread;
    ring->image = 1;
    ring->live = tl_ring_seal(ring);
    ring->buffer[0] = step.thread;
    *tl_life_word(&ring->life) = FUTEX_OWNER_DIED;
    struct tl_slot *slots = (struct tl_slot *)tl_arena_buffer(&rig->view, 0, step.thread);
    slots[ring->head / TL_SLOT_SIZE] =
        tl_slot_make(rig->origin + time, step.sp, TL_TAG(step.kind, step.site));
    ring->head += TL_SLOT_SIZE;
}

static const struct outcome *play(const struct step *steps) {
    static struct outcome outcome;
    struct rig rig = rig_start(false);
    for (uint64_t i = 0; steps[i].kind; i++) append(&rig, steps[i], i + 1);
    tl_collector_drain(rig.collector);
    outcome = rig_finish(&rig);
    return &outcome;
}

static void calls_nest(void **state) {
    (void)state;
    EXPECT("a:3-4 b:2-5 b:6-7 a:1-8 ", DO(BEGIN, 'a', S0), DO(BEGIN, 'b', S1), DO(BEGIN, 'a', S2),
           DO(END, 'a', S2), DO(END, 'b', S1), DO(BEGIN, 'b', S1), DO(END, 'b', S1), DO(END, 'a', S0));
}

static void an_exit_with_no_entry_is_ignored(void **state) {
    (void)state;
    EXPECT("a:2-5 ", DO(END, 'b', S0), DO(BEGIN, 'a', S0), DO(END, 'b', S1), DO(RETURN, 0, S0),
           DO(END, 'a', S0));
}

static void a_call_whose_end_is_not_seen_is_unfinished(void **state) {
    (void)state;
    EXPECT("b:2-3 a:1-3? ", DO(BEGIN, 'a', S0), DO(BEGIN, 'b', S1), DO(END, 'b', S1));
    EXPECT("a:1-2? ", DO(BEGIN, 'a', S0), DO(ESCAPE, 'a', S0));
    EXPECT("a:1-2? b:2-3 ", DO(BEGIN, 'a', S0), DO(BEGIN, 'b', S0), DO(END, 'b', S0));
    EXPECT("a:1-3 b:2-3? ", DO(BEGIN, 'a', S0), DO(BEGIN, 'b', S1), DO(END, 'a', S0));
}

static void a_tail_call_lasts_until_the_return(void **state) {
    (void)state;
    EXPECT("b:3-4 a:1-4 ", DO(BEGIN, 'a', S0), DO(TAIL, 'a', S0), DO(BEGIN, 'b', S0), DO(END, 'b', S0));
    EXPECT("b:3-4 a:1-5 ", DO(BEGIN, 'a', S0), DO(TAIL, 'a', S0), DO(BEGIN, 'b', S1), DO(END, 'b', S1),
           DO(RETURN, 0, S0));
}

static void mutual_tail_calls_do_not_nest(void **state) {
    (void)state;
    EXPECT("a:again b:3-6 a:1-6 ", DO(BEGIN, 'a', S0), DO(TAIL, 'a', S0), DO(BEGIN, 'b', S0),
           DO(TAIL, 'b', S0), DO(BEGIN, 'a', S0), DO(END, 'a', S0));
}

static void a_part_clone_continues_its_call(void **state) {
    (void)state;
    EXPECT("a:1-4 ", DO(BEGIN, 'a', S0), DO(TAIL, 'a', S0), DO(BEGIN_PART, 'a', S0), DO(END, 'a', S0));
    EXPECT("a:1-4 ", DO(BEGIN, 'a', S0), DO(BEGIN_PART, 'a', S1), DO(END, 'a', S1), DO(END, 'a', S0));
    EXPECT("a:1-2 ", DO(BEGIN_PART, 'a', S0), DO(END, 'a', S0));
}

static void an_exception_ends_calls_where_it_lands(void **state) {
    (void)state;
    EXPECT("c:3-4 b:2-4 a:1-5 ", DO(BEGIN, 'a', S0), DO(BEGIN, 'b', S1), DO(BEGIN, 'c', S2),
           DO(CATCH, 0, S1 + 8), DO(END, 'a', S0));
}

static void a_longjmp_ends_the_calls_that_it_leaves(void **state) {
    (void)state;
    EXPECT("b:2-4 c:3-4 d:5-6 a:1-7 ", DO(BEGIN, 'a', S0), DO(BEGIN, 'b', S1), DO(BEGIN, 'c', S2),
           DO(JUMP, 0, S1 + 8), DO(BEGIN, 'd', S1), DO(END, 'd', S1), DO(END, 'a', S0));
}

static void a_longjmp_leaves_a_signal_stack(void **state) {
    (void)state;
    EXPECT("a:1-5 h:3-4 b:2-4 ", DO(BEGIN, 'a', S0), DO(BEGIN, 'b', S1), DO(BEGIN, 'h', HIGH),
           DO(JUMP, 0, S1 + 8), DO(END, 'a', S0));
}

static void a_coroutine_left_by_longjmp_can_go_on(void **state) {
    (void)state;
    EXPECT("c:2-5 a:1-6 ", DO(BEGIN, 'a', S0), DO(BEGIN, 'c', LOW), DO(JUMP, 0, S1), DO(JUMP, 0, LOW - 64),
           DO(END, 'c', LOW), DO(END, 'a', S0));
}

static void a_coroutine_resumes_on_another_thread(void **state) {
    (void)state;
    EXPECT("a:1-6 c:3-8 ", ON(0, BEGIN, 'a', S0), ON(0, SUSPEND, 0, S1), ON(0, BEGIN, 'c', LOW),
           ON(0, SUSPEND, 0, LOW - 64), ON(0, RESUME, 0, S1), ON(0, END, 'a', S0), ON(1, RESUME, 0, LOW - 64),
           ON(1, END, 'c', LOW));
    /* The thread that resumes it is drained first. */
    EXPECT("c:1-4 ", ON(1, BEGIN, 'c', LOW), ON(1, SUSPEND, 0, LOW - 64), ON(0, RESUME, 0, LOW - 64),
           ON(0, END, 'c', LOW));
}

static void a_coroutine_moves_by_unseen_means(void **state) {
    (void)state;
    EXPECT("c:2-3 a:1-4 ", ON(1, BEGIN, 'a', S0), ON(1, BEGIN, 'c', LOW), ON(0, END, 'c', LOW),
           ON(1, END, 'a', S0));
}

/* A record with no data, and with these two words. */
static void append_task(const struct rig *rig, struct step step, uint64_t time, uint64_t start) {
    append(rig, step, time);
    struct tl_ring *ring = tl_arena_ring(&rig->view, step.thread);
    struct tl_slot *slots = (struct tl_slot *)tl_arena_buffer(&rig->view, 0, step.thread);
    slots[ring->head / TL_SLOT_SIZE] = (struct tl_slot){start, rig->origin + start};
    ring->head += TL_SLOT_SIZE;
}

/* The rig checks that each end has the id of its begin. */
static void a_task_keeps_its_id_whichever_end_is_read_first(void **state) {
    (void)state;
    struct rig rig = rig_start(false);
    append_task(&rig, ON(0, TASK_BEGIN, 'a', 0), 1, 1);
    append_task(&rig, ON(1, TASK_BEGIN, 'b', 0), 2, 2);
    append_task(&rig, ON(0, TASK_END, 'b', 0), 3, 2);
    append_task(&rig, ON(1, TASK_END, 'a', 0), 4, 1);
    tl_collector_drain(rig.collector);
    assert_int_equal(rig_finish(&rig).finished, 2);
}

static void no_end_is_trusted_across_a_loss(void **state) {
    (void)state;
    const struct outcome *outcome = play(SCRIPT(DO(BEGIN, 'a', S0), DO(LOSS, 0, 6), DO(END, 'a', S0)));
    assert_string_equal(outcome->spans, "a:1-1? ");
    assert_int_equal(outcome->lost[TL_LOSS_RING_FULL], 6);
}

static void append_argument(const struct rig *rig, uint32_t owner, uint64_t sp, uint64_t time) {
    append(rig, (struct step){TL_SLOT_ARGUMENT, 'v', 0, 0}, time);
    struct tl_ring *ring = tl_arena_ring(&rig->view, 0);
    *(struct tl_slot *)(tl_arena_buffer(&rig->view, 0, 0) + ring->head) =
        (struct tl_slot){sp, (uint64_t)owner << 32 | TL_VALUE_IS_ARGUMENT << 8 | TL_VALUE_STRING};
    ring->head += TL_SLOT_SIZE;
}

static void the_argument_of_a_lost_call_goes_to_no_other(void **state) {
    (void)state;
    struct rig rig = rig_start(false);
    append_argument(&rig, 'a', S0, 1);
    append(&rig, DO(LOSS, 0, 2), 2);
    append_argument(&rig, 'a', S0, 3);
    append(&rig, DO(BEGIN, 'a', S0), 4);
    assert_int_equal(rig_finish(&rig).values, 1);
}

static void an_event_that_no_guest_writes_is_damage(void **state) {
    (void)state;
    const struct step nonsense[] = {DO(BEGIN, '!', S1),
                                    {50, 0, 0, 0},
                                    {TL_SLOT_THREAD_NAME, 0, 1 << 20, 0},
                                    {TL_SLOT_THREAD_NAME, 0, 64, 0}};
    for (size_t i = 0; i < TL_COUNT(nonsense); i++) {
        const struct outcome *outcome = play(SCRIPT(DO(BEGIN, 'a', S0), nonsense[i], DO(END, 'a', S0)));
        assert_string_equal(outcome->spans, "a:1-1? ");
        assert_true(outcome->lost[TL_LOSS_DAMAGED_RING] > 0);
    }
}

/* Three calls, 10 ns long and 100 ms apart, with the second's end on a core whose clock is off. */
static struct outcome play_with_skew(int64_t skew) {
    enum { APART = 100000000 };
    struct rig rig = rig_start(false);
    for (uint64_t i = 0; i < 3; i++) {
        append(&rig, DO(BEGIN, 'a' + (uint32_t)i, S0), i * APART);
        append(&rig, DO(END, 'a' + (uint32_t)i, S0), i * APART + 10 + (i == 1 ? (uint64_t)skew : 0));
    }
    return rig_finish(&rig);
}

static void a_small_step_back_is_told_and_takes_no_time(void **state) {
    (void)state;
    struct outcome outcome = play_with_skew(-2000010);
    assert_string_equal(outcome.spans, "a:0-10 b:100000000-100000000 c:200000000-200000010 ");
    assert_non_null(strstr(outcome.warning, "backwards by up to 2 ms"));
    assert_string_equal(play_with_skew(-100).warning, "");
}

static void an_impossible_time_ends_no_span(void **state) {
    (void)state;
    const int64_t skews[] = {-50000000, -500000000, 3600000000000};
    for (size_t i = 0; i < TL_COUNT(skews); i++) {
        struct outcome outcome = play_with_skew(skews[i]);
        assert_string_equal(outcome.spans, "a:0-10 b:100000000-100000000? c:200000000-200000010 ");
        assert_int_equal(outcome.lost[TL_LOSS_WRONG_TIME], 1);
        assert_int_equal(outcome.lost[TL_LOSS_DAMAGED_RING], 0);
    }
}

/* Whatever the order, each entry becomes exactly one span, in a capture that decodes. */
static void every_entry_is_counted_in_any_script(void **state) {
    (void)state;
    static const uint64_t places[] = {S0, S1, S2, S3, LOW, LOW - 64, HIGH};
    static const uint32_t kinds[] = {TL_SLOT_BEGIN,   TL_SLOT_BEGIN,  TL_SLOT_BEGIN, TL_SLOT_END,
                                     TL_SLOT_RETURN,  TL_SLOT_ESCAPE, TL_SLOT_CATCH, TL_SLOT_JUMP,
                                     TL_SLOT_SUSPEND, TL_SLOT_RESUME, TL_SLOT_TAIL};
    unsigned seed = 1;
    for (int round = 0; round < RANDOM_SCRIPTS; round++) {
        struct step steps[200] = {0};
        uint64_t entries = 0;
        for (size_t i = 0; i + 1 < TL_COUNT(steps); i++) {
            steps[i] = (struct step){kinds[rand_r(&seed) % TL_COUNT(kinds)], 'a' + rand_r(&seed) % 3,
                                     places[rand_r(&seed) % (1 + round % TL_COUNT(places))],
                                     rand_r(&seed) % (1 + round % 3)};
            entries += steps[i].kind == TL_SLOT_BEGIN;
        }
        const struct outcome *outcome = play(steps);
        assert_int_equal(outcome->finished + outcome->unfinished + outcome->repeats, entries);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_nest),
        cmocka_unit_test(an_exit_with_no_entry_is_ignored),
        cmocka_unit_test(a_call_whose_end_is_not_seen_is_unfinished),
        cmocka_unit_test(a_tail_call_lasts_until_the_return),
        cmocka_unit_test(mutual_tail_calls_do_not_nest),
        cmocka_unit_test(a_part_clone_continues_its_call),
        cmocka_unit_test(an_exception_ends_calls_where_it_lands),
        cmocka_unit_test(a_longjmp_ends_the_calls_that_it_leaves),
        cmocka_unit_test(a_longjmp_leaves_a_signal_stack),
        cmocka_unit_test(a_coroutine_left_by_longjmp_can_go_on),
        cmocka_unit_test(a_coroutine_resumes_on_another_thread),
        cmocka_unit_test(a_coroutine_moves_by_unseen_means),
        cmocka_unit_test(a_task_keeps_its_id_whichever_end_is_read_first),
        cmocka_unit_test(no_end_is_trusted_across_a_loss),
        cmocka_unit_test(the_argument_of_a_lost_call_goes_to_no_other),
        cmocka_unit_test(an_event_that_no_guest_writes_is_damage),
        cmocka_unit_test(a_small_step_back_is_told_and_takes_no_time),
        cmocka_unit_test(an_impossible_time_ends_no_span),
        cmocka_unit_test(every_entry_is_counted_in_any_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
