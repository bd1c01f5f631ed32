#include "reader/analysis/spans/span_stats.h"
#include "core/capture/chunk_reader.h"
#include "model.h"

#include <stdlib.h>

struct expected {
    uint64_t calls, unfinished, total, self, unfinished_total;
    TL_ARRAY(uint64_t) durations;
};

static void expect_call(struct expected *site, const struct model_call *call,
                        const struct tl_selection *selection) {
    for (uint32_t thread = 1; thread <= MODEL_THREADS; thread++)
        if (tl_selects_thread(selection, thread)) site->self += call->self[thread];
    if (!tl_selects_thread(selection, call->thread)) return;
    site->calls++;
    if (call->is_repeat) return;
    uint64_t total = call->outer <= selection->since ? call->end - call->start : 0;
    site->total += total;
    site->unfinished += !call->finished;
    site->unfinished_total += call->finished ? 0 : total;
    if (call->finished) TL_PUSH(&site->durations, call->end - call->start);
}

static int ascending(const void *left, const void *right) {
    return TL_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t exact_percentile(const struct expected *site, unsigned percent) {
    return site->durations.count ? site->durations.items[(site->durations.count * percent + 99) / 100 - 1]
                                 : 0;
}

static void assert_within_1_percent(uint64_t value, uint64_t exact) {
    assert_in_range(value, exact - exact / 100, exact + exact / 100);
}

static struct tl_site_stats stats_of_site(const struct tl_span_stats *stats, uint32_t id) {
    TL_EACH (site, &stats->sites)
        if (site->site == id) return *site;
    return (struct tl_site_stats){0};
}

static void check_selection(const struct model *model, const struct tl_capture *capture,
                            const struct tl_selection *selection) {
    struct expected sites[MODEL_SITES + 1] = {0};
    TL_EACH (call, &model->calls)
        if (tl_selects_time(selection, call->start)) expect_call(&sites[call->site], call, selection);
    struct tl_span_stats stats = tl_span_stats_of(capture, selection);
    for (uint32_t id = 1; id <= MODEL_SITES; id++) {
        struct expected *want = &sites[id];
        struct tl_site_stats got = stats_of_site(&stats, id);
        TL_SORT(&want->durations, ascending);
        assert_int_equal(got.calls, want->calls);
        assert_int_equal(got.unfinished, want->unfinished);
        assert_int_equal(got.self_ns, want->self);
        assert_int_equal(got.total_ns, TL_MAX(want->total, want->self));
        assert_int_equal(got.unfinished_ns, want->unfinished_total);
        assert_int_equal(got.max_ns, exact_percentile(want, 100));
        assert_within_1_percent(got.p50_ns, exact_percentile(want, 50));
        assert_within_1_percent(got.p99_ns, exact_percentile(want, 99));
        assert_false(got.partial);
        TL_RELEASE(&want->durations);
    }
    tl_span_stats_release(&stats);
}

static void check_program(struct model_options options, int selections) {
    struct model model = model_run(options);
    struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
    check_selection(&model, capture, &TL_SELECT_ALL);
    while (selections--) {
        struct tl_selection selection = model_selection(&model, &options.seed);
        check_selection(&model, capture, &selection);
    }
    tl_capture_close(capture);
    model_release(&model);
}

static void small_chunks_give_exact_figures_for_any_selection(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++)
        check_program((struct model_options){seed, 3000, seed * 10, .ops_per_parking = 5 * seed}, 20);
}

static void summaries_give_exact_figures_for_any_selection(void **state) {
    (void)state;
    check_program((struct model_options){1, 600000, 40000, .ops_per_parking = 3000}, 20);
}

static void the_worst_call_has_its_time_thread_and_pause(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin();
    for (uint32_t thread = 1; thread <= 3; thread++) {
        struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, thread);
        tl_span_begin(encoder, 1, 100 * thread);
        if (thread == 2) tl_span_pause(encoder, TL_PAUSE_HOOKING, 210, 240);
        tl_span_end(encoder, 100 * thread + (thread == 2 ? 50 : 10));
        tl_span_begin(encoder, 1, 1000);
        tl_span_abandon(encoder, 2000);
        tl_span_encoder_close(encoder);
    }
    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_span_stats stats = tl_span_stats_of(capture, &TL_SELECT_ALL);
    struct tl_site_stats site = stats_of_site(&stats, 1);
    assert_int_equal(site.max_ns, 50);
    assert_int_equal(site.max_start_ns, 200);
    assert_int_equal(site.max_thread, 2);
    assert_true(site.max_paused);
    assert_int_equal(site.total_ns, 3070);
    assert_int_equal(site.self_ns, 3040);
    assert_int_equal(stats.paused_ns, 30);
    tl_span_stats_release(&stats);
    tl_capture_close(capture);
}

/* Site 1 is open through three chunks. Site 2 ends in the second, in which site 3 begins. */
static struct tl_span_stats stats_without_chunk(size_t lost) {
    struct scratch scratch = scratch_begin();
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    tl_span_begin(encoder, 1, 0);
    tl_span_begin(encoder, 2, 10);
    tl_span_begin(encoder, 4, 15);
    uint64_t id = tl_span_park(encoder, 20);
    tl_span_encoder_flush(encoder);
    tl_span_end(encoder, 30);
    tl_span_settle(encoder, id, 4, 15, 20, true);
    tl_span_begin(encoder, 3, 40);
    tl_span_encoder_flush(encoder);
    tl_span_end(encoder, 50);
    tl_span_end(encoder, 60);
    tl_span_encoder_close(encoder);

    struct tl_buffer file = scratch_bytes(&scratch);
    struct tl_capture *capture = open_bytes(file.bytes, file.size);
    file.bytes[tl_capture_chunks(capture, TL_CHUNK_SPANS).begin[lost].entry.offset + 44] ^= 1;
    tl_capture_close(capture);
    capture = open_bytes(file.bytes, file.size);
    struct tl_span_stats stats = tl_span_stats_of(capture, &TL_SELECT_ALL);
    tl_capture_close(capture);
    tl_buffer_release(&file);
    return stats;
}

static void assert_one_call(const struct tl_span_stats *stats, uint32_t id, bool finished, uint64_t total) {
    struct tl_site_stats site = stats_of_site(stats, id);
    assert_int_equal(site.calls, 1);
    assert_int_equal(site.unfinished, !finished);
    assert_int_equal(site.total_ns, total);
    assert_int_equal(site.max_ns, finished ? total : 0);
    assert_true(site.partial);
}

static void a_span_whose_end_is_lost_is_unfinished(void **state) {
    (void)state;
    struct tl_span_stats stats = stats_without_chunk(1);
    assert_one_call(&stats, 1, true, 60);
    assert_one_call(&stats, 2, false, 10);
    assert_one_call(&stats, 3, true, 10);
    assert_one_call(&stats, 4, false, 5);
    tl_span_stats_release(&stats);

    stats = stats_without_chunk(2);
    assert_one_call(&stats, 1, false, 40);
    assert_one_call(&stats, 2, true, 20);
    assert_one_call(&stats, 3, false, 0);
    assert_one_call(&stats, 4, true, 5);
    tl_span_stats_release(&stats);
}

static void a_loss_makes_just_its_thread_partial(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin();
    for (uint32_t thread = 1; thread <= 2; thread++) {
        struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, thread);
        tl_span_begin(encoder, 1, 0);
        tl_span_end(encoder, 5);
        tl_span_encoder_close(encoder);
    }
    tl_write_loss(scratch.writer, &(struct tl_loss_record){2, TL_LOSS_RING_FULL, 5, 7});
    struct tl_capture *capture = scratch_capture(&scratch);
    for (uint32_t thread = 1; thread <= 2; thread++) {
        struct tl_selection selection = {.until = UINT64_MAX, .threads = &thread, .thread_count = 1};
        struct tl_span_stats stats = tl_span_stats_of(capture, &selection);
        assert_int_equal(stats_of_site(&stats, 1).partial, thread == 2);
        tl_span_stats_release(&stats);
    }
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_chunks_give_exact_figures_for_any_selection),
        cmocka_unit_test(summaries_give_exact_figures_for_any_selection),
        cmocka_unit_test(the_worst_call_has_its_time_thread_and_pause),
        cmocka_unit_test(a_span_whose_end_is_lost_is_unfinished),
        cmocka_unit_test(a_loss_makes_just_its_thread_partial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
