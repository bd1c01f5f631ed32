#include "core/base/crc32c.h"
#include "core/capture/span_reader.h"
#include "model.h"

struct sums {
    uint64_t paused;
    struct tl_span_figures figures[MODEL_SITES + 1];
    uint64_t buckets[MODEL_SITES + 1]; /* a sum that a wrong bucket or count would change */
};

static void add_up(const struct tl_span_tally *tally, struct sums *sums) {
    sums->paused = tally->paused;
    TL_EACH (site, &tally->sites) sums->figures[site->id] = site->figures;
    TL_EACH (duration, &tally->durations)
        sums->buckets[tally->sites.items[duration->site].id] +=
            (duration->bucket + 1U) * (uint64_t)duration->count;
    TL_EACH (piece, &tally->pieces) {
        uint32_t id = tally->sites.items[piece->span.site].id;
        tl_figures_add_piece(&sums->figures[id], piece, 0);
        if (tl_piece_is_finished(piece)) sums->buckets[id] += tl_bucket_of(piece->duration) + 1;
    }
}

static void assert_same_sums(const struct sums *a, const struct sums *b) {
    assert_int_equal(a->paused, b->paused);
    assert_memory_equal(a->buckets, b->buckets, sizeof a->buckets);
    for (size_t id = 1; id <= MODEL_SITES; id++)
        assert_memory_equal(&a->figures[id], &b->figures[id], offsetof(struct tl_span_figures, max_start));
}

static void a_summary_says_what_decoding_says(void **state) {
    (void)state;
    struct model model = model_run((struct model_options){5, 500000, 40000, .ops_per_parking = 3000});
    struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
    struct tl_selection all = TL_SELECT_ALL;
    struct tl_span_tally tally = {.until = UINT64_MAX};
    struct tl_span_reader reader;
    int summaries = 0;
    for (tl_span_reader_init(&reader, capture, &all); tl_span_reader_next(&reader);) {
        if (!tl_span_decoder_summary(&reader.decoder, &tally)) continue;
        struct sums summarised = {0};
        struct sums decoded = {0};
        add_up(&tally, &summarised);
        assert_true(tl_span_decoder_replay(&reader.decoder, &tally));
        add_up(&tally, &decoded);
        assert_same_sums(&summarised, &decoded);
        summaries++;
    }
    assert_true(summaries >= 5 && tl_capture_is_complete(capture));
    tl_span_reader_release(&reader);
    tl_tally_release(&tally);
    tl_capture_close(capture);
    model_release(&model);
}

/* From no time at all to hours, through more distinct steps than the table of usual ones holds. */
static uint64_t some_step(uint64_t *seed) {
    return random_below(seed, (uint64_t)1 << (random_below(seed, 50) ? 10 : random_below(seed, 45)));
}

static void full_chunks_keep_every_site_and_step(void **state) {
    (void)state;
    enum { CALLS = TL_CHUNK_OPS + 1000, SITES = 40000 };
    struct scratch scratch = scratch_begin();
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    for (uint64_t i = 0, seed = 1, time = 0; i < CALLS; i++) {
        tl_span_begin(encoder, (uint32_t)(1 + i % SITES * 401), time += some_step(&seed));
        tl_span_end(encoder, ++time);
    }
    tl_span_encoder_close(encoder);

    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_selection all = TL_SELECT_ALL;
    struct tl_span_reader reader;
    uint64_t ops = 0;
    uint64_t seed = 1;
    uint64_t time = 0;
    for (tl_span_reader_init(&reader, capture, &all); tl_span_reader_next(&reader);) {
        tl_span_decoder_rewind(&reader.decoder);
        for (struct tl_span_event event; tl_span_decoder_next(&reader.decoder, &event); ops++) {
            assert_int_equal(event.op, ops % 2 ? TL_OP_END : TL_OP_BEGIN);
            assert_int_equal(event.time, time += ops % 2 ? 1 : some_step(&seed));
            if (event.op == TL_OP_BEGIN)
                assert_int_equal(reader.decoder.sites.items[event.span.site], 1 + ops / 2 % SITES * 401);
        }
    }
    assert_int_equal(ops, 2 * CALLS);
    tl_span_reader_release(&reader);
    tl_capture_close(capture);
}

/* The example in docs/format.md. Files already written depend on these bytes. */
static void the_bytes_of_a_chunk_do_not_change(void **state) {
    (void)state;
    static const uint8_t payload[] = {0, 0, 4, 0, 1, 7, 0, 0, 0,  0, 2, 0, 8, 0, 0,
                                      0, 2, 0, 0, 1, 3, 0, 1, 30, 0, 2, 0, 0, 2};
    struct scratch scratch = scratch_begin();
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    tl_span_begin(encoder, 7, 100);
    tl_span_end(encoder, 130);
    tl_span_encoder_close(encoder);
    struct tl_buffer file = scratch_bytes(&scratch);
    assert_memory_equal(file.bytes, "\x89TICK\r\n\x1a\1\0\0\0", 12);
    assert_memory_equal(file.bytes + 64, "\xf1TLc\2\0\0\0\x1d\0\0\0\1\0\0\0\x64\0\0\0\0\0\0\0\x82", 25);
    assert_memory_equal(file.bytes + 104, payload, sizeof payload);
    assert_int_equal(tl_crc32c("123456789", 9), 0xe3069283);
    tl_buffer_release(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_summary_says_what_decoding_says),
        cmocka_unit_test(full_chunks_keep_every_site_and_step),
        cmocka_unit_test(the_bytes_of_a_chunk_do_not_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
