#include "core/capture/span_walk.h"
#include "core/base/hash.h"
#include "core/base/map.h"
#include "model.h"

#include <stdio.h>

/* The same whatever the order of the calls. */
struct digest {
    uint64_t calls, hash, self, entered, left;
};

static void add_call(struct digest *digest, uint32_t site, uint32_t thread, uint64_t start, uint64_t end,
                     bool finished) {
    uint64_t fields[] = {site, thread, start, end, finished};
    digest->calls++;
    digest->hash += tl_hash(0, fields, sizeof fields);
}

static void digest_entry(void *context, struct tl_walked_span *span) {
    const struct tl_walked_span *parent = tl_span_parent(span);
    assert_true(!parent || (parent->depth + 1 == span->depth && parent->entered <= span->entered));
    span->tag = ++((struct digest *)context)->entered;
}

static void digest_ending(void *context, const struct tl_walked_span *span) {
    if (span->ending != TL_SPAN_PARKED)
        add_call(context, span->site, span->thread, span->start, span->end, span->ending == TL_SPAN_FINISHED);
}

static void digest_exit(void *context, const struct tl_walked_span *span) {
    struct digest *digest = context;
    assert_int_not_equal(span->tag, 0);
    digest->left++;
    digest->self += span->self;
    digest_ending(context, span);
}

static struct digest digest_walk(const struct tl_capture *capture, const struct tl_selection *selection) {
    struct digest digest = {0};
    struct tl_span_visitor visitor = {&digest, digest_entry, digest_exit, .settle = digest_ending};
    tl_capture_walk_spans(capture, selection, &visitor);
    assert_int_equal(digest.entered, digest.left);
    return digest;
}

static struct digest digest_model(const struct model *model, const struct tl_selection *selection) {
    struct digest digest = {0};
    TL_EACH (call, &model->calls) {
        if (call->is_repeat || !tl_selects_time(selection, call->start)) continue;
        for (uint32_t thread = 1; thread <= MODEL_THREADS; thread++)
            if (tl_selects_thread(selection, thread)) digest.self += call->self[thread];
        if (tl_selects_thread(selection, call->thread))
            add_call(&digest, call->site, call->thread, call->start, call->end, call->finished);
    }
    return digest;
}

static void every_selected_call_comes_back_as_it_was_written(void **state) {
    (void)state;
    for (uint64_t round = 1, seed = 0; round <= 30; round++) {
        struct model model = model_run((struct model_options){round, 3000, round * 10, 5 * round, round % 2});
        struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
        for (int i = 0; i < 20; i++) {
            struct tl_selection selection = i ? model_selection(&model, &seed) : TL_SELECT_ALL;
            struct digest got = digest_walk(capture, &selection);
            struct digest want = digest_model(&model, &selection);
            assert_int_equal(got.calls, want.calls);
            assert_int_equal(got.hash, want.hash);
            assert_int_equal(got.self, want.self);
        }
        tl_capture_close(capture);
        model_release(&model);
    }
}

static void windows_side_by_side_hold_all_the_time_once(void **state) {
    (void)state;
    struct model model = model_run((struct model_options){3, 5000, 100, .ops_per_parking = 50});
    struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
    uint64_t self = 0;
    for (uint64_t since = 0, width = model.length / 301; since <= model.length; since += width)
        self += digest_walk(capture, &(struct tl_selection){since, since + width, .overlapping = true}).self;
    assert_int_equal(self, digest_model(&model, &TL_SELECT_ALL).self);
    tl_capture_close(capture);
    model_release(&model);
}

static void spell_exit(void *text, const struct tl_walked_span *span) {
    sprintf((char *)text + strlen(text), "%u@%u %d-%d %c; ", span->site, span->depth, (int)span->entered,
            (int)span->end, "FUPC"[span->ending]);
}

static void assert_walk(const struct tl_capture *capture, struct tl_selection selection,
                        const char *expected) {
    char text[256] = "";
    tl_capture_walk_spans(capture, &selection, &(struct tl_span_visitor){text, .leave = spell_exit});
    assert_string_equal(text, expected);
}

static void a_range_follows_spans_and_a_window_clips_them(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin();
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    tl_span_begin(encoder, 1, 0);
    tl_span_begin(encoder, 2, 10);
    tl_span_end(encoder, 20);
    tl_span_begin(encoder, 3, 30);
    tl_span_encoder_flush(encoder);
    uint64_t cut = tl_writer_size(scratch.writer);
    tl_span_end(encoder, 90);
    tl_span_end(encoder, 100);
    tl_span_encoder_close(encoder);
    struct tl_buffer file = scratch_bytes(&scratch);

    struct tl_capture *capture = open_bytes(file.bytes, file.size);
    assert_walk(capture, (struct tl_selection){.since = 15, .until = 40}, "3@1 30-90 F; ");
    assert_walk(capture, (struct tl_selection){15, 40, .overlapping = true},
                "2@1 15-20 F; 3@1 30-40 C; 1@0 15-40 C; ");
    assert_walk(capture, (struct tl_selection){50, 60, .overlapping = true}, "3@1 50-60 C; 1@0 50-60 C; ");
    tl_capture_close(capture);
    capture = open_bytes(file.bytes, cut);
    assert_walk(capture, TL_SELECT_ALL, "2@1 10-20 F; 3@1 30-30 U; 1@0 0-30 U; ");
    tl_capture_close(capture);
    tl_buffer_release(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_selected_call_comes_back_as_it_was_written),
        cmocka_unit_test(windows_side_by_side_hold_all_the_time_once),
        cmocka_unit_test(a_range_follows_spans_and_a_window_clips_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
