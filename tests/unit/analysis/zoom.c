#include "core/base/crc32c.h"
#include "core/capture/chunk_reader.h"
#include "core/capture/span_walk.h"
#include "model.h"
#include "reader/analysis/zoom/cover.h"
#include "reader/analysis/zoom/picture.h"

enum { WIDTH = 500, USUAL = 1, RARE = 2, FRAME = 3 };

/* Every stay of one thread, from a plain walk. */
struct truth {
    TL_ARRAY(tl_box_row) rows;
};

static void note_stay(void *context, const struct tl_walked_span *span) {
    struct truth *truth = (struct truth *)context + span->thread;
    TL_EXTEND(&truth->rows, span->depth + 1);
    uint32_t flags = span->ending == TL_SPAN_UNFINISHED ? TL_BOX_UNFINISHED : 0;
    TL_PUSH(&truth->rows.items[span->depth], tl_box_of(span->site, span->entered, span->end, flags));
}

static struct tl_picture picture_of(const struct tl_capture *capture, const struct tl_slow_calls *slow,
                                    uint64_t since, uint64_t until) {
    static const uint32_t wanted = RARE;
    return tl_picture_of(capture,
                         &(struct tl_picture_request){{since, .until = until}, WIDTH, &wanted, 1, slow});
}

/* Returns whether the box is rough. Outside the range, a coroutine's may have its call's start or end. */
static bool check_box(const struct tl_box *box, const struct tl_box *stay, const struct tl_box *end,
                      const struct tl_selection *range) {
    uint64_t pixel = (range->until - range->since) / WIDTH + 1;
    assert_true(TL_MAX(box->start, range->since) <= TL_MAX(stay->start, range->since));
    assert_true(TL_MIN(box->end, range->until) >= TL_MIN(end[-1].end, range->until));
    if (box->count == 1) {
        assert_int_equal(box->site, stay->site);
        assert_int_equal(TL_MAX(box->start, range->since), TL_MAX(stay->start, range->since));
        assert_int_equal(TL_MIN(box->end, range->until), TL_MIN(stay->end, range->until));
        if (stay->end < range->until) assert_int_equal(box->flags & TL_BOX_UNFINISHED, stay->flags);
    }
    if (box->flags & TL_BOX_ROUGH) return true;
    bool matches = false;
    for (; stay != end; stay++) {
        assert_true(box->count == 1 || stay->end - stay->start < pixel);
        matches |= stay->site == RARE;
    }
    assert_int_equal(matches, !!(box->flags & TL_BOX_MATCHES));
    return false;
}

static bool overlaps(const struct tl_box *box, const struct tl_selection *range) {
    return tl_selects_interval(range, box->start, box->end - box->start);
}

/* A rough box may begin before the range. An empty stay at its start may belong to the box before. */
static const struct tl_box *first_in(const struct tl_box *box, const tl_box_row *truth) {
    size_t first = 0;
    while (truth->items[first].start < box->start) first++;
    while (first + box->count < truth->count && truth->items[first + box->count].start < box->end) first++;
    return &truth->items[first];
}

/* The boxes' counts share out the row's stays. Returns how many boxes are rough. */
static size_t check_row(const tl_box_row *row, const tl_box_row *truth, const struct tl_selection *range) {
    size_t rough = 0;
    const struct tl_box *stay = truth->items;
    const struct tl_box *end = stay + truth->count;
    while (stay != end && !overlaps(stay, range)) stay++;
    TL_EACH (box, row) {
        if (box == row->items && box->flags & TL_BOX_ROUGH) stay = first_in(box, truth);
        assert_in_range(box->count, 1, (uint64_t)(end - stay));
        rough += check_box(box, stay, stay + box->count, range);
        stay += box->count;
    }
    assert_true(stay == end || !overlaps(stay, range));
    return rough;
}

static size_t check_picture(const struct tl_picture *picture, const struct truth *truths,
                            const struct tl_selection *range) {
    size_t rough = 0;
    for (uint32_t id = 1; id <= MODEL_THREADS; id++) {
        struct tl_box_rows rows = {0};
        TL_EACH (thread, &picture->threads)
            if (thread->thread == id) rows = thread->spans;
        assert_true(rows.rows.count <= truths[id].rows.count);
        for (size_t depth = 0; depth < truths[id].rows.count; depth++)
            rough += check_row(depth < rows.rows.count ? &rows.rows.items[depth] : &(tl_box_row){0},
                               &truths[id].rows.items[depth], range);
    }
    return rough;
}

/* Returns how many boxes were rough. */
static size_t check_zooms(const void *bytes, size_t size, size_t count) {
    struct tl_capture *capture = open_bytes(bytes, size);
    struct truth truths[MODEL_THREADS + 1] = {0};
    tl_capture_walk_spans(capture, &TL_SELECT_ALL, &(struct tl_span_visitor){truths, .leave = note_stay});
    size_t rough = 0;
    uint64_t seed = size;
    for (size_t i = 0; i < count; i++) {
        uint64_t whole = tl_capture_length(capture) + 1;
        uint64_t length = i < 4 ? whole - i * (whole / 8) : whole >> (i % 16);
        struct tl_selection range = {random_below(&seed, whole - length + 1), .overlapping = true};
        range.until = range.since + length;
        struct tl_picture picture = picture_of(capture, &(struct tl_slow_calls){0}, range.since, range.until);
        rough += check_picture(&picture, truths, &range);
        tl_picture_release(&picture);
    }
    for (uint32_t id = 1; id <= MODEL_THREADS; id++) {
        TL_EACH (row, &truths[id].rows) TL_RELEASE(row);
        TL_RELEASE(&truths[id].rows);
    }
    tl_capture_close(capture);
    return rough;
}

static void small_chunks_are_drawn_exactly(void **state) {
    (void)state;
    struct model model = model_run((struct model_options){3, 20000, 40, .ops_per_parking = 50});
    assert_int_equal(check_zooms(model.file.bytes, model.file.size, 64), 0);
    assert_int_equal(check_zooms(model.file.bytes, model.file.size * 2 / 3, 32), 0);
    model_release(&model);
}

static void digests_account_for_every_span(void **state) {
    (void)state;
    struct model model = model_run((struct model_options){5, 2600000, 30000, .ops_per_parking = 300});
    assert_true(check_zooms(model.file.bytes, model.file.size, 12));

    struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
    struct tl_chunk_run digests = tl_capture_chunks(capture, TL_CHUNK_DIGEST);
    for (const struct tl_chunk *digest = digests.begin; digest < digests.end; digest += 3)
        model.file.bytes[digest->entry.offset + sizeof(struct tl_chunk_header)] ^= 1;
    assert_true(check_zooms(model.file.bytes, model.file.size - 1, 3));
    tl_capture_close(capture);
    model_release(&model);
}

static void ignore_stay(void *context, const struct tl_stay *stay) {
    (void)context;
    (void)stay;
}

static void check_order(void *accepted, const struct tl_digest *digest) {
    TL_EACH (row, &digest->rows.rows)
        TL_EACH (box, row) assert_in_range(box->start, box == row->items ? 0 : box[-1].end, box->end);
    ++*(size_t *)accepted;
}

static void a_forged_digest_is_refused_or_in_order(void **state) {
    (void)state;
    struct model model = model_run((struct model_options){9, 60000, 30000, 300, .plain = true});
    struct tl_capture *sound = open_bytes(model.file.bytes, model.file.size);
    const struct tl_chunk_entry *entry = &tl_capture_chunks(sound, TL_CHUNK_DIGEST).begin->entry;
    assert_int_equal(entry->kind, TL_CHUNK_DIGEST);
    uint8_t *at = model.file.bytes + entry->offset;
    const struct tl_selection selection = {.until = UINT64_MAX, .threads = &entry->thread, .thread_count = 1};
    size_t accepted = 0;
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct tl_chunk_header header;
        memcpy(&header, at, sizeof header);
        uint8_t *byte = at + sizeof header + random_below(&seed, header.size);
        uint8_t change = (uint8_t)(1U << random_below(&seed, 8));
        *byte ^= change;
        header.payload_checksum = tl_crc32c(at + sizeof header, header.size);
        header.checksum = tl_chunk_header_checksum(&header);
        memcpy(at, &header, sizeof header);
        struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
        tl_cover_spans(capture,
                       &(struct tl_cover){&selection, UINT64_MAX, &accepted, ignore_stay, check_order, NULL});
        tl_capture_close(capture);
        *byte ^= change;
    }
    assert_in_range(accepted, 1, 199);
    tl_capture_close(sound);
    model_release(&model);
}

/* Frames of short calls inside `depth` others. One call is long, and another longer because of a pause. */
static struct tl_capture *planted_capture(size_t depth, size_t frames, uint64_t *planted) {
    struct scratch scratch = scratch_begin();
    for (uint32_t id = USUAL; id <= FRAME; id++)
        tl_write_site(scratch.writer, &(struct tl_site){.id = id, .name = "site"});
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    uint64_t now = 0;
    for (size_t i = 0; i < depth; i++) tl_span_begin(encoder, FRAME, now);
    for (size_t frame = 0; frame < frames; frame++) {
        struct tl_span_edge edges[1000];
        for (size_t i = 0; i < TL_COUNT(edges); i++) {
            if (frame == frames / 3 && i == 501) {
                *planted = now;
                now += 15000;
            }
            edges[i] = (struct tl_span_edge){now += 100, i % 2 ? 0 : USUAL};
        }
        tl_span_edges(encoder, edges, TL_COUNT(edges));
        if (frame != frames / 2) continue;
        tl_span_begin(encoder, USUAL, now);
        tl_span_pause(encoder, TL_PAUSE_RING_FULL, now, now + 50000);
        tl_span_end(encoder, now += 50100);
    }
    for (size_t i = 0; i < depth; i++) tl_span_end(encoder, now);
    tl_span_encoder_close(encoder);
    return scratch_capture(&scratch);
}

static void check_planted(size_t depth, size_t frames) {
    uint64_t planted = 0;
    struct tl_capture *capture = planted_capture(depth, frames, &planted);
    uint64_t length = tl_capture_length(capture);
    struct tl_slow_calls *slow = tl_slow_calls_new(capture);
    assert_int_equal(slow->count, 1);
    for (unsigned zoom = 0; zoom < 20; zoom += 3) {
        struct tl_picture picture =
            picture_of(capture, slow, planted - (planted >> zoom), planted + 1 + (length >> zoom));
        const struct tl_box_rows *rows = &picture.threads.items[0].spans;
        assert_int_equal(rows->deeper, depth >= TL_MOST_ROWS);
        assert_int_equal(rows->rows.items[0].items[0].end, length);
        size_t flagged = 0;
        TL_EACH (box, &TL_LAST(&rows->rows)) {
            if (!(box->flags & TL_BOX_SLOW)) continue;
            assert_int_equal(box->longest_start, planted);
            assert_int_equal(box->longest_duration, 15100);
            flagged++;
        }
        assert_int_equal(flagged, 1);
        tl_picture_release(&picture);
    }
    tl_slow_calls_free(slow);
    tl_capture_close(capture);
}

static void a_slow_call_shows_at_every_zoom(void **state) {
    (void)state;
    check_planted(2, 10);
    check_planted(2, 5000);
    check_planted(100, 10);
    check_planted(100, 600);
}

static void slow_calls_within_one_pixel_are_all_placed(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin();
    tl_write_site(scratch.writer, &(struct tl_site){.id = USUAL, .name = "site"});
    tl_write_site(scratch.writer, &(struct tl_site){.id = RARE, .name = "mark"});
    struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, 1);
    for (uint64_t call = 0; call < 1000; call++) {
        uint64_t duration = call % 400 == 100 ? 20000 : 10;
        tl_span_begin(encoder, USUAL, call * 30000);
        tl_span_end(encoder, call * 30000 + duration);
        tl_write_event(scratch.writer, &(struct tl_event){TL_EVENT_MARK, 0, 1, call * 30000, duration,
                                                          .note = {.site = RARE, .text = ""}});
    }
    tl_span_encoder_close(encoder);
    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_slow_calls *slow = tl_slow_calls_new(capture);
    struct tl_picture picture = picture_of(capture, slow, 0, 1ULL << 40);
    const struct tl_thread_picture *thread = picture.threads.items;
    const tl_box_row *rows[] = {thread->spans.rows.items, thread->marks.rows.items};
    for (size_t i = 0; i < TL_COUNT(rows); i++) {
        assert_int_equal(rows[i]->count, 3);
        uint64_t calls = 0;
        TL_EACH (box, rows[i]) {
            assert_true(box->flags & TL_BOX_SLOW);
            assert_int_equal(box->longest_start, (100 + 400 * (box - rows[i]->items)) * 30000);
            calls += box->count;
        }
        assert_int_equal(calls, 1000);
    }
    tl_picture_release(&picture);
    tl_slow_calls_free(slow);
    tl_capture_close(capture);
}

static void many_threads_share_a_bounded_picture(void **state) {
    (void)state;
    enum { THREADS = 400, CALLS = 400 };
    struct scratch scratch = scratch_begin();
    for (uint32_t id = 1; id <= THREADS; id++) {
        struct tl_span_encoder *encoder = tl_span_encoder_new(scratch.writer, id);
        for (uint64_t call = 0; call < CALLS; call++) {
            tl_span_begin(encoder, USUAL, call * 1000);
            tl_span_end(encoder, call * 1000 + 900);
        }
        tl_span_encoder_close(encoder);
    }
    struct tl_capture *capture = scratch_capture(&scratch);
    struct tl_picture picture = picture_of(capture, &(struct tl_slow_calls){0}, 0, UINT64_MAX);
    size_t boxes = 0;
    uint64_t calls = 0;
    TL_EACH (thread, &picture.threads) {
        boxes += thread->spans.rows.items[0].count;
        TL_EACH (box, &thread->spans.rows.items[0]) calls += box->count;
    }
    assert_int_equal(calls, THREADS * CALLS);
    assert_in_range(boxes, THREADS, TL_MOST_BOXES);
    tl_picture_release(&picture);
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_chunks_are_drawn_exactly),
        cmocka_unit_test(digests_account_for_every_span),
        cmocka_unit_test(a_forged_digest_is_refused_or_in_order),
        cmocka_unit_test(a_slow_call_shows_at_every_zoom),
        cmocka_unit_test(slow_calls_within_one_pixel_are_all_placed),
        cmocka_unit_test(many_threads_share_a_bounded_picture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
