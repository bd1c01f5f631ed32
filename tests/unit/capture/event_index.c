/* A walk gives the same events with an index as without, and reads much less. */
#include "core/capture/event_index.h"
#include "core/capture/event_walk.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 300, EVENTS = 60000 };

#define KINDS (TL_EVENT_BIT(TL_EVENT_IO) | TL_EVENT_BIT(TL_EVENT_COUNTER))

/* Thread 1 is busy. Some counters are of no thread. Times repeat and run back, and `bytes` tells events
 * apart. */
static struct tl_buffer mixed_threads(void) {
    struct scratch scratch = scratch_begin();
    uint64_t seed = 1;
    for (uint64_t i = 0; i < EVENTS; i++) {
        uint32_t thread = random_below(&seed, 4) ? 1 + (uint32_t)random_below(&seed, THREADS) : 1;
        struct tl_event event = {TL_EVENT_IO,
                                 1,
                                 thread,
                                 i / 8 + random_below(&seed, 40),
                                 random_below(&seed, 100),
                                 .io = {.bytes = i, .path = "/path"}};
        if (i % 2 == 0)
            event = (struct tl_event){TL_EVENT_COUNTER, 1, i % 1000 ? thread : 0, i / 8, .counter = {1, {i}}};
        tl_write_event(scratch.writer, &event);
        if (i % 10000 == 9999) tl_writer_flush(scratch.writer);
    }
    return scratch_bytes(&scratch);
}

/* Returns the number of events. */
static size_t assert_same_walks(const struct tl_capture *capture, struct tl_selection selection) {
    struct tl_event_walk *indexed = tl_event_walk_new(capture, &selection, KINDS);
    struct tl_selection range = {selection.since, selection.until, .overlapping = selection.overlapping};
    struct tl_event_walk *all = tl_event_walk_new(capture, &range, KINDS);
    size_t count = 0;
    for (const struct tl_event *want; (want = tl_event_walk_next(all));) {
        if (!tl_selects_thread(&selection, want->thread)) continue;
        const struct tl_event *got = tl_event_walk_next(indexed);
        assert_non_null(got);
        assert_true(got->kind == want->kind && got->thread == want->thread && got->time == want->time);
        assert_true(got->kind == TL_EVENT_IO
                        ? got->io.bytes == want->io.bytes && !strcmp(got->io.path, "/path")
                        : got->counter.value.bits == want->counter.value.bits);
        count++;
    }
    assert_null(tl_event_walk_next(indexed));
    tl_event_walk_free(indexed);
    tl_event_walk_free(all);
    return count;
}

static void any_thread_and_range_read_alike_in_any_memory(void **state) {
    (void)state;
    struct tl_buffer file = mixed_threads();
    struct tl_capture *capture = open_bytes(file.bytes, file.size);
    uint64_t seed = 2, count = 0;
    for (size_t bytes = 1; bytes <= TL_EVENT_INDEX_BYTES; bytes *= 64) {
        struct tl_event_index *index = tl_event_index_new(capture, bytes);
        for (int round = 0; round < 24; round++) {
            uint32_t thread = (uint32_t)random_below(&seed, round % 3 ? THREADS + 2 : 3);
            uint64_t since = random_below(&seed, EVENTS / 8);
            count += assert_same_walks(
                capture,
                (struct tl_selection){since, since + random_below(&seed, EVENTS / 32), round % 2, &thread, 1,
                                      .omits_threadless = random_below(&seed, 2), .index = index});
        }
        tl_event_index_free(index);
    }
    assert_true(count > 10000 && tl_capture_is_complete(capture));
    tl_capture_close(capture);
    tl_buffer_release(&file);
}

static uint64_t bytes_read(void) {
    char line[64] = "";
    FILE *counts = fopen("/proc/self/io", "r");
    assert_true(counts && fgets(line, sizeof line, counts) && strncmp(line, "rchar:", strlen("rchar:")) == 0);
    fclose(counts);
    return strtoull(line + strlen("rchar:"), NULL, 10);
}

/* How many times the file is read, at most, to go through all the threads, with a walk for each kind. */
static uint64_t readings_with(size_t bytes) {
    struct tl_buffer file = mixed_threads();
    struct tl_capture *capture = open_bytes(file.bytes, file.size);
    struct tl_event_index *index = tl_event_index_new(capture, bytes);
    uint64_t before = bytes_read(), count = 0;
    for (uint32_t thread = 0; thread <= THREADS; thread++) {
        struct tl_selection own = {0, UINT64_MAX, false, &thread, 1, .index = index};
        for (enum tl_event_kind kind = 0; kind < TL_EVENT_KINDS; kind++) {
            struct tl_event_walk *walk = tl_event_walk_new(capture, &own, TL_EVENT_BIT(kind));
            for (const struct tl_event *event; (event = tl_event_walk_next(walk));)
                count += event->thread == thread;
            tl_event_walk_free(walk);
        }
    }
    uint64_t readings = (bytes_read() - before) / file.size + 1;
    assert_int_equal(count, EVENTS);
    tl_event_index_free(index);
    tl_capture_close(capture);
    tl_buffer_release(&file);
    return readings;
}

static void all_threads_in_turn_read_the_file_a_few_times(void **state) {
    (void)state;
    assert_in_range(readings_with(TL_EVENT_INDEX_BYTES), 1, 2);
    /* The events take about 2 MB. */
    assert_in_range(readings_with(256 << 10), 3, 12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_thread_and_range_read_alike_in_any_memory),
        cmocka_unit_test(all_threads_in_turn_read_the_file_a_few_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
