#include "reader/analysis/memory/collections.h"
#include "scratch.h"

static void write_phase(struct scratch *scratch, uint32_t thread, struct tl_gc_event gc, uint64_t start,
                        uint64_t end) {
    tl_write_event(scratch->writer, &(struct tl_event){TL_EVENT_GC_PHASE, thread == 3 ? 2 : 1, thread, start,
                                                       end - start, .gc = gc});
}

/* Threads 1 and 2 are in process 1, and thread 3 is in process 2. */
static struct tl_capture *two_processes(void) {
    struct scratch scratch = scratch_begin();
    for (uint32_t id = 1; id <= 3; id++)
        tl_write_thread(scratch.writer,
                        &(struct tl_thread_record){.id = id, .process = id == 3 ? 2 : 1, .name = ""});
    const struct {
        uint32_t thread, generation;
        uint64_t start, end;
    } pauses[] = {{1, 0, 10, 20}, {3, 0, 15, 115}, {1, 1, 30, 70}, {1, 0, 40, 50}, {1, 900, 60, 80}};
    for (size_t i = 0; i < TL_COUNT(pauses); i++)
        for (enum tl_gc_phase phase = TL_GC_COLLECTION; phase <= TL_GC_MARK; phase++)
            write_phase(&scratch, pauses[i].thread, (struct tl_gc_event){phase, pauses[i].generation},
                        pauses[i].start, pauses[i].end);
    const uint64_t sizes[] = {100, 700, 300};
    for (size_t i = 0; i < TL_COUNT(sizes); i++)
        tl_write_event(scratch.writer, &(struct tl_event){TL_EVENT_HEAP_SIZE, 1, 1, 25 * i,
                                                          .heap = {sizes[i], sizes[i] / 2}});
    return scratch_capture(&scratch);
}

static void a_range_is_held_once_by_the_pauses_of_its_own_process(void **state) {
    (void)state;
    struct tl_capture *capture = two_processes();
    struct tl_pauses pauses = tl_pauses_of(capture, &TL_SELECT_ALL);
    for (uint64_t since = 0; since < 100; since++) {
        uint64_t held = 0;
        for (uint64_t until = since; until < 100; until++) {
            assert_int_equal(tl_pauses_between(&pauses, 1, since, until).held, held);
            held += (until >= 10 && until < 20) || (until >= 30 && until < 80);
        }
    }
    struct tl_pause_run run = tl_pauses_between(&pauses, 1, 20, 31);
    assert_int_equal(run.count, 1);
    assert_int_equal(run.items->generation, 1);
    assert_int_equal(tl_pauses_between(&pauses, 2, 0, 1000).held, 100);
    assert_int_equal(tl_pauses_between(&pauses, 3, 0, 1000).count, 0);
    TL_RELEASE(&pauses.all);
    tl_capture_close(capture);
}

static void a_thread_selects_the_collections_of_its_process(void **state) {
    (void)state;
    struct tl_capture *capture = two_processes();
    struct tl_selection bystander = {.until = UINT64_MAX, .threads = (uint32_t[]){2}, .thread_count = 1};
    struct tl_collection_stats *stats = tl_collection_stats_new(capture, &bystander);
    assert_int_equal(stats->all.collections, 4);
    assert_int_equal(stats->all.paused, 60);
    assert_int_equal(stats->all.p50, 10);
    assert_int_equal(stats->all.longest[0].start, 30);
    assert_int_equal(stats->all.longest[1].start, 60);
    assert_int_equal(stats->generations[0].collections, 2);
    assert_int_equal(stats->generations[TL_GENERATIONS - 1].collections, 1);
    assert_int_equal(stats->heaps.items->peak.reserved, 700);
    assert_int_equal(stats->heaps.items->last.size.used, 150);
    tl_collection_stats_free(stats);
    tl_capture_close(capture);
}

static void a_range_has_what_starts_in_it(void **state) {
    (void)state;
    struct tl_capture *capture = two_processes();
    struct tl_collection_stats *stats =
        tl_collection_stats_new(capture, &(struct tl_selection){.since = 12, .until = 40});
    assert_int_equal(stats->all.collections, 2);
    assert_int_equal(stats->all.paused, 140);
    assert_int_equal(stats->heaps.items->count, 1);
    tl_collection_stats_free(stats);
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_is_held_once_by_the_pauses_of_its_own_process),
        cmocka_unit_test(a_thread_selects_the_collections_of_its_process),
        cmocka_unit_test(a_range_has_what_starts_in_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
