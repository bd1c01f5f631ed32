#include "core/base/crc32c.h"
#include "core/capture/event_walk.h"
#include "core/capture/span_reader.h"
#include "core/capture/span_walk.h"
#include "core/format/tick/writer_state.h"
#include "model.h"

#include <errno.h>

enum { HEADER = sizeof(struct tl_chunk_header) };

static void count_finished(void *count, const struct tl_walked_span *span) {
    *(uint64_t *)count += span->ending == TL_SPAN_FINISHED;
}

struct outcome {
    uint64_t finished, events;
    struct tl_capture_health health;
    bool complete;
};

static void read_summaries(const struct tl_capture *capture) {
    struct tl_selection all = TL_SELECT_ALL;
    struct tl_span_tally tally = {.until = UINT64_MAX};
    struct tl_span_reader reader;
    tl_span_reader_init(&reader, capture, &all);
    while (tl_span_reader_next(&reader))
        if (!tl_span_decoder_summary(&reader.decoder, &tally))
            tl_span_decoder_replay(&reader.decoder, &tally);
    tl_span_reader_release(&reader);
    tl_tally_release(&tally);
}

static struct outcome read_everything(const void *bytes, size_t size) {
    struct outcome outcome = {0};
    struct tl_capture *capture = open_bytes(bytes, size);
    tl_capture_walk_spans(capture, &TL_SELECT_ALL,
                          &(struct tl_span_visitor){&outcome.finished, .leave = count_finished});
    read_summaries(capture);
    struct tl_event_walk *walk = tl_event_walk_new(capture, &TL_SELECT_ALL, TL_ALL_EVENTS);
    while (tl_event_walk_next(walk)) outcome.events++;
    tl_event_walk_free(walk);
    outcome.health = tl_capture_health(capture);
    outcome.complete = tl_capture_is_complete(capture);
    tl_capture_close(capture);
    return outcome;
}

static struct model small_model(void) {
    return model_run((struct model_options){1, 400, 50, .ops_per_parking = 40});
}

static void assert_refused(const void *bytes, size_t size, int code, const char *words) {
    struct tl_capture *capture = NULL;
    struct tl_error error;
    assert_int_equal(try_bytes(bytes, size, &capture, &error), -code);
    assert_non_null(strstr(error.message, words));
}

static void what_is_no_capture_is_refused_with_the_reason(void **state) {
    (void)state;
    assert_refused("", 0, EINVAL, "empty");
    assert_refused("SELECT 1;", 9, EINVAL, "not a capture");
    struct tl_file_header header = {.version = TL_FORMAT_VERSION + 1};
    memcpy(header.magic, TL_FILE_MAGIC, sizeof header.magic);
    header.checksum = tl_file_header_checksum(&header);
    assert_refused(&header, sizeof header, ENOTSUP, "sample needs a newer tickline");
    for (size_t size = 1; size < sizeof header; size++) assert_refused(&header, size, EINVAL, "cut off");
}

static void a_file_cut_at_any_length_gives_its_whole_chunks(void **state) {
    (void)state;
    struct model model = small_model();
    uint64_t finished = 0;
    for (size_t size = sizeof(struct tl_file_header); size < model.file.size; size++) {
        struct outcome cut = read_everything(model.file.bytes, size);
        assert_true(cut.health.cut_off && !cut.health.damaged_parts && cut.finished >= finished);
        finished = cut.finished;
    }
    struct outcome whole = read_everything(model.file.bytes, model.file.size);
    assert_true(whole.complete && finished > 100);
    assert_int_equal(finished, whole.finished);
    model_release(&model);
}

static uint64_t most_finished_in_a_chunk(const struct tl_buffer *file) {
    uint64_t most = 0;
    uint64_t before = 0;
    for (size_t size = sizeof(struct tl_file_header); size < file->size;) {
        struct tl_chunk_header header;
        memcpy(&header, file->bytes + size, HEADER);
        size += HEADER + header.size;
        uint64_t finished = read_everything(file->bytes, size).finished;
        most = TL_MAX(most, finished - before);
        before = finished;
    }
    return most;
}

static void any_flipped_byte_is_noticed_and_costs_one_chunk(void **state) {
    (void)state;
    struct model model = small_model();
    uint64_t all = read_everything(model.file.bytes, model.file.size).finished;
    uint64_t most = most_finished_in_a_chunk(&model.file);
    for (size_t at = offsetof(struct tl_file_header, clock); at < model.file.size; at++) {
        model.file.bytes[at] ^= 1 << at % 8;
        /* Without its last byte the file is read without its index. */
        for (size_t cut = 0; cut < 2; cut++) {
            struct outcome damaged = read_everything(model.file.bytes, model.file.size - cut);
            assert_false(damaged.complete);
            assert_in_range(damaged.finished, all - most, all);
        }
        model.file.bytes[at] ^= 1 << at % 8;
    }
    model_release(&model);
}

/* Changes one chunk's payload, and mends its checksums. */
static void forge(struct tl_buffer *file, uint64_t *seed) {
    size_t target = random_below(seed, file->size);
    struct tl_chunk_header header;
    size_t at = sizeof(struct tl_file_header);
    for (;; at += HEADER + header.size) {
        memcpy(&header, file->bytes + at, HEADER);
        if (target < at + HEADER + header.size) break;
    }
    uint8_t *payload = file->bytes + at + HEADER;
    size_t reach = 1 + (header.size - 1) / (1 + random_below(seed, 2) * 15); /* summaries come early */
    payload[random_below(seed, reach)] = (uint8_t)random_below(seed, 256);
    header.payload_checksum = tl_crc32c(payload, header.size);
    header.checksum = tl_chunk_header_checksum(&header);
    memcpy(file->bytes + at, &header, HEADER);
}

static void assert_forgeries_are_survived(const struct tl_buffer *file, int rounds) {
    int noticed = 0;
    struct tl_buffer forged = {0};
    for (uint64_t seed = 1; rounds--; forged.size = 0) {
        tl_put(&forged, file->bytes, file->size);
        for (int i = 0; i <= rounds % 3; i++) forge(&forged, &seed);
        noticed += !read_everything(forged.bytes, forged.size).complete;
    }
    assert_int_not_equal(noticed, 0);
    tl_buffer_release(&forged);
}

static void malformed_chunks_with_good_checksums_are_survived(void **state) {
    (void)state;
    struct model small = model_run((struct model_options){2, 400, 50, 20, .plain = true});
    assert_forgeries_are_survived(&small.file, 3000);
    model_release(&small);
    struct model summarised = model_run((struct model_options){2, 60000, 1000000, 5000, .plain = true});
    assert_forgeries_are_survived(&summarised.file, 100);
    model_release(&summarised);

    struct scratch scratch = scratch_begin_with(TL_CLOCK_MONOTONIC, false);
    for (enum tl_event_kind kind = 0; kind < TL_EVENT_KINDS; kind++)
        tl_write_event(scratch.writer, &(struct tl_event){.kind = kind});
    struct tl_buffer events = scratch_bytes(&scratch);
    assert_forgeries_are_survived(&events, 2000);
    tl_buffer_release(&events);
}

static void unknown_chunks_and_records_are_skipped(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin();
    tl_put(&scratch.writer->catalog, "\xee\x02\0\0\0hi", 7);
    tl_write_warning(scratch.writer, "after it");
    for (uint32_t kind = TL_CHUNK_END + 1; kind < 200; kind += TL_CHUNK_EVENTS + TL_EVENT_KINDS) {
        tl_put(tl_writer_begin_chunk(scratch.writer), "news", 4);
        tl_writer_end_chunk(scratch.writer, (struct tl_chunk_entry){.kind = kind});
    }
    tl_write_event(scratch.writer, &(struct tl_event){.kind = TL_EVENT_EXIT});
    struct tl_buffer file = scratch_bytes(&scratch);
    struct outcome outcome = read_everything(file.bytes, file.size);
    assert_true(outcome.complete && outcome.events == 1);
    struct tl_capture *capture = open_bytes(file.bytes, file.size);
    assert_int_equal(tl_capture_catalog(capture)->warnings.count, 1);
    tl_capture_close(capture);
    tl_buffer_release(&file);
}

static void an_index_in_many_parts_finds_every_chunk(void **state) {
    (void)state;
    struct scratch scratch = scratch_begin();
    for (uint64_t time = 0; time < 10000; time++) {
        tl_write_event(scratch.writer, &(struct tl_event){.kind = TL_EVENT_EXIT, .time = time});
        tl_writer_flush(scratch.writer);
    }
    assert_int_not_equal(scratch.writer->last_index, 0);
    struct tl_buffer file = scratch_bytes(&scratch);
    struct outcome outcome = read_everything(file.bytes, file.size);
    assert_true(outcome.complete && outcome.events == 10000);
    tl_buffer_release(&file);
}

static void a_catalog_that_unpacks_without_end_is_cut_short(void **state) {
    (void)state;
    enum { WARNINGS = 2000000 };
    struct scratch scratch = scratch_begin();
    for (int i = 0; i < WARNINGS; i++) tl_write_warning(scratch.writer, "");
    struct tl_capture *capture = scratch_capture(&scratch);
    assert_in_range(tl_capture_catalog(capture)->warnings.count, 1, WARNINGS - 1);
    assert_false(tl_capture_is_complete(capture));
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_no_capture_is_refused_with_the_reason),
        cmocka_unit_test(a_file_cut_at_any_length_gives_its_whole_chunks),
        cmocka_unit_test(any_flipped_byte_is_noticed_and_costs_one_chunk),
        cmocka_unit_test(malformed_chunks_with_good_checksums_are_survived),
        cmocka_unit_test(unknown_chunks_and_records_are_skipped),
        cmocka_unit_test(an_index_in_many_parts_finds_every_chunk),
        cmocka_unit_test(a_catalog_that_unpacks_without_end_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
