/* Whatever a capture's waits say, a chain ends, repeats no thread, and accounts for no more time than there
 * was. */
#include "story.h"

enum { ROUNDS = 300, EVENTS = 120, LENGTH_US = 400000 };

static uint64_t seed;

static uint32_t below(uint32_t limit) {
    return (uint32_t)random_below(&seed, limit);
}

/* Now and then any value, as in a damaged file. */
static uint64_t mostly(uint64_t value) {
    return below(40) ? value : UINT64_MAX >> below(64);
}

static uint32_t any_stack(void) {
    static const char *const paths[] = {"",
                                        "take" LOCKING,
                                        "await" AWAITING,
                                        "a|helper|!syscall",
                                        "b|helper|!poll",
                                        "PyEval_RestoreThread" AWAITING,
                                        "spin|!sched_yield",
                                        "work"};
    return at(paths[below(TL_COUNT(paths))]);
}

static void write_any_event(void) {
    struct tl_event event = {.process = 1, .thread = 1 + below(STORY_THREADS)};
    event.time = mostly(US(below(LENGTH_US))) / 2 * 2;
    event.duration = TL_MIN(mostly(US(below(LENGTH_US / 4))), UINT64_MAX - event.time);
    enum tl_wait_kind kind = below(2) ? TL_WAIT_FUTEX : (enum tl_wait_kind)below(TL_WAIT_KINDS + 1);
    uint32_t other = below(STORY_THREADS + 1);
    switch (below(8)) {
    case 0:
        event.kind = TL_EVENT_SAMPLE;
        event.sample = (struct tl_sample_event){any_stack(), 1, mostly(US(PERIOD))};
        break;
    case 1:
        event.kind = below(4) ? TL_EVENT_SWITCH : TL_EVENT_GC_PHASE;
        if (event.kind == TL_EVENT_GC_PHASE)
            event.gc.phase = TL_GC_PAUSE;
        else
            event.off_cpu = (struct tl_switch_event){
                .reason = below(4), .stack = any_stack(), .left_cpu = 1, .resumed_cpu = 1};
        break;
    case 2:
        event.kind = TL_EVENT_WAKE;
        event.wake = (struct tl_wake_event){kind,        below(32), below(3),
                                            any_stack(), other,     mostly(US(below(LENGTH_US)))};
        break;
    default:
        event.kind = TL_EVENT_SWITCH;
        event.off_cpu.reason = TL_SWITCH_BLOCKED;
        tl_write_event(scene.scratch.writer, &event);
        event.kind = TL_EVENT_WAIT;
        event.wait = (struct tl_wait_event){kind,
                                            below(2) ? TL_WAIT_ENDED : below(TL_WAIT_OUTCOMES + 1),
                                            below(32),
                                            any_stack(),
                                            mostly(below(3)),
                                            below(2) ? "peer" : "",
                                            other,
                                            mostly(US(below(3000)))};
    }
    tl_write_event(scene.scratch.writer, &event);
}

/* Returns the number of links. */
static size_t check_chain(const struct tl_explanation *first) {
    uint32_t threads = 0;
    uint64_t most_ns = first->call.duration;
    size_t count = 0;
    for (const struct tl_explanation *link = first; link; link = link->next, count++) {
        assert_false(threads & 1U << link->call.thread);
        threads |= 1U << link->call.thread;
        uint64_t ns = 0;
        for (enum tl_part part = 0; part < TL_PARTS; part++) {
            assert_true(link->evidence.part_ns[part] <= most_ns);
            ns += link->evidence.part_ns[part];
        }
        assert_true(ns == link->evidence.duration_ns && ns <= most_ns);
        most_ns = ns;
    }
    return count;
}

static void check_hang(void) {
    struct tl_hang hang = tl_hang_of(scene.capture, &TL_SELECT_ALL, NULL, NULL);
    assert_true(hang.threads.count <= STORY_THREADS);
    TL_EACH (hung, &hang.threads) tl_free(tl_tell_hung_thread(scene.capture, hung));
    tl_hang_release(&hang);
}

static void any_waits_give_sound_chains(void **state) {
    size_t longest = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        begin_story(state);
        seed = round;
        story.is_rough = round % 3 == 0;
        for (uint64_t start = 0; start < LENGTH_US; start += LENGTH_US / 8)
            span(SERVER, HANDLE, start, start + 1 + below(LENGTH_US / 8 - 1));
        for (uint32_t i = below(EVENTS); i; i--) write_any_event();
        for (size_t rank = 0; rank < 3; rank++) {
            size_t links = check_chain(explained(rank));
            longest = TL_MAX(longest, links);
            assert_true(tl_starts_with(told(rank), "It "));
        }
        check_hang();
        end_story(state);
    }
    assert_true(longest >= 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_waits_give_sound_chains)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
