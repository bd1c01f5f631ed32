/* The kept captures must, between them, hold every kind that the format has. See CONTRIBUTING.md. */
#include "core/capture/chunk_reader.h"
#include "core/capture/event_walk.h"
#include "core/format/tick/span_decoder.h"
#include "core/format/tick/span_digest.h"
#include "scratch.h"

#include <glob.h>

/* A bit for each kind that was seen. */
static struct {
    uint64_t chunks, records, events, ops, pieces, sites, losses, values, allocations, digest_levels;
} seen;

static void see(uint64_t *kinds, unsigned kind) {
    *kinds |= (uint64_t)1 << kind;
}

static void see_records(struct tl_cursor in, struct tl_codec decompress) {
    struct tl_buffer storage = {0};
    struct tl_cursor records = tl_take_block(&in, TL_MAX_BLOCK, &storage, decompress);
    union tl_record record;
    for (enum tl_record_kind kind; (kind = tl_take_record(&records, &record));) {
        see(&seen.records, kind);
        if (kind == TL_RECORD_SITE) see(&seen.sites, record.site.kind);
        if (kind == TL_RECORD_LOSS) see(&seen.losses, record.loss.cause);
    }
    assert_false(records.failed);
    tl_buffer_release(&storage);
}

static void see_spans(const struct tl_chunk_entry *entry, struct tl_cursor in, struct tl_codec decompress) {
    struct tl_span_decoder decoder = {0};
    struct tl_span_tally summary = {0};
    assert_true(tl_span_decoder_open(&decoder, entry, in, decompress));
    if (tl_span_decoder_summary(&decoder, &summary))
        TL_EACH (piece, &summary.pieces) see(&seen.pieces, piece->kind);
    tl_span_decoder_rewind(&decoder);
    for (struct tl_span_event event; tl_span_decoder_next(&decoder, &event);) see(&seen.ops, event.op);
    assert_false(decoder.failed);
    tl_tally_release(&summary);
    tl_span_decoder_release(&decoder);
}

static void see_digest(const struct tl_chunk_entry *entry, struct tl_cursor in, struct tl_codec decompress) {
    struct tl_buffer storage = {0};
    struct tl_digest digest = {0};
    struct tl_cursor plain = tl_take_block(&in, TL_MAX_BLOCK, &storage, decompress);
    tl_take_digest(&plain, &digest, entry);
    assert_true(!plain.failed && !plain.left && digest.sites.count);
    see(&seen.digest_levels, entry->flags);
    tl_digest_release(&digest);
    tl_buffer_release(&storage);
}

static void see_chunks(const struct tl_capture *capture) {
    struct tl_codec decompress = {tl_decompress, tl_compressor_new()};
    struct tl_buffer storage = {0};
    struct tl_chunk chunk = {0};
    for (uint64_t at = sizeof(struct tl_file_header); tl_capture_read_entry(capture, at, &chunk.entry);
         at += sizeof(struct tl_chunk_header) + chunk.entry.size) {
        uint32_t kind = chunk.entry.kind;
        struct tl_cursor in = tl_capture_read_chunk(capture, &chunk, &storage);
        if (kind < TL_CHUNK_EVENTS) see(&seen.chunks, kind);
        if (kind == TL_CHUNK_INDEX || kind == TL_CHUNK_END) tl_take_u64(&in);
        if (kind == TL_CHUNK_INDEX || kind == TL_CHUNK_END || kind == TL_CHUNK_CATALOG)
            see_records(in, decompress);
        if (kind == TL_CHUNK_SPANS) see_spans(&chunk.entry, in, decompress);
        if (kind == TL_CHUNK_DIGEST) see_digest(&chunk.entry, in, decompress);
    }
    tl_buffer_release(&storage);
    tl_compressor_free(decompress.context);
}

static void see_events(const struct tl_capture *capture) {
    const struct tl_selection all = TL_SELECT_ALL;
    struct tl_event_walk *walk = tl_event_walk_new(capture, &all, TL_EVENT_BIT(TL_EVENT_KINDS) - 1);
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        see(&seen.events, event->kind);
        if (event->kind == TL_EVENT_VALUE) see(&seen.values, event->value.type);
        if (event->kind == TL_EVENT_ALLOCATION) see(&seen.allocations, event->allocation.action);
    }
    tl_event_walk_free(walk);
}

static void expect(const char *what, uint64_t kinds, unsigned first, unsigned end) {
    for (unsigned kind = first; kind < end; kind++)
        if (!(kinds >> kind & 1)) fail_msg("no kept capture has %s %u; see CONTRIBUTING.md", what, kind);
}

static void no_kind_is_missing(void **state) {
    (void)state;
    glob_t files;
    assert_int_equal(glob(KEPT "/*.tick", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct tl_capture *capture;
        struct tl_error error;
        if (tl_capture_open(files.gl_pathv[i], &capture, &error)) fail_msg("%s", error.message);
        see_chunks(capture);
        see_events(capture);
        assert_true(tl_capture_is_complete(capture));
        tl_capture_close(capture);
    }
    globfree(&files);
    expect("chunk kind", seen.chunks, TL_CHUNK_CATALOG, TL_CHUNK_KINDS);
    expect("record kind", seen.records, TL_RECORD_SITE, TL_RECORD_KINDS);
    expect("event kind", seen.events, 0, TL_EVENT_KINDS);
    expect("span op", seen.ops, 0, TL_OP_BEGIN + 1);
    expect("piece kind", seen.pieces, 0, TL_PIECE_KINDS);
    expect("site kind", seen.sites, TL_SITE_HOOK, TL_SITE_KINDS);
    expect("loss cause", seen.losses, TL_LOSS_RING_FULL, TL_LOSS_CAUSES);
    expect("value type", seen.values, 0, TL_VALUE_TYPES);
    expect("allocation action", seen.allocations, 0, TL_ALLOCATION_ACTIONS);
    expect("digest level", seen.digest_levels, 0, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_kind_is_missing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
