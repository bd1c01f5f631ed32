#include "rig.h"

#include "core/base/map.h"
#include "core/format/tick/catalog.h"
#include "core/format/tick/span_decoder.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static uint32_t resolve_letter(void *context, uint32_t site) {
    (void)context;
    return site >= 'a' && site <= 'z' ? site : 0;
}

static char last_warning[sizeof((struct outcome){0}).warning];

static void keep_warning(void *context, const char *text) {
    (void)context;
    snprintf(last_warning, sizeof last_warning, "%s", text);
}

struct rig rig_start(bool drop) {
    struct rig rig = {.fd = memfd_create("capture", 0), .origin = tl_monotonic_ns() - 1000000000};
    static struct tl_arena_view view;
    assert_int_equal(tl_arena_create(TL_CLOCK_MONOTONIC, drop, &view, NULL), 0);
    rig.view = view;
    rig.writer = tl_writer_new(&(struct tl_writer_options){.fd = rig.fd, .start = {rig.origin, rig.origin}});
    static struct tl_catalog_writer catalog;
    static struct tl_thread_table thread_table;
    tl_thread_table_release(&thread_table);
    thread_table = (struct tl_thread_table){.writer = rig.writer};
    catalog = (struct tl_catalog_writer){.writer = rig.writer};
    rig.collector = tl_collector_new(&(struct tl_collector_options){
        .view = &view,
        .ingest = {&catalog, &thread_table, .origin = rig.origin, .resolve_hook = resolve_letter},
        .warn = keep_warning});
    *last_warning = 0;
    return rig;
}

static void note_span(struct outcome *outcome, uint32_t site, uint64_t start, uint64_t end, bool finished) {
    outcome->finished += finished;
    outcome->unfinished += !finished;
    if (outcome->spans[sizeof outcome->spans - 2]) return;
    size_t used = strlen(outcome->spans);
    snprintf(outcome->spans + used, sizeof outcome->spans - used, "%c:%" PRIu64 "-%" PRIu64 "%s ", (char)site,
             start, end, finished ? "" : "?");
}

/* By id: the site of each span, and how many more stays have left the stack than come back. */
static struct tl_map known_spans, parked_spans;
static TL_ARRAY(uint64_t) open_ids;

/* Threads' chunks come in any order, so a resume may be read before its begin. */
static void check_id(struct tl_span_decoder *decoder, struct tl_span_event event) {
    bool unparks =
        event.op == TL_OP_RESUME || event.op == TL_OP_SETTLE || event.op == TL_OP_SETTLE_UNFINISHED;
    if (event.op <= TL_OP_PARK) {
        uint64_t id = open_ids.items[--open_ids.count];
        tl_map_set(&parked_spans, id, tl_map_get(&parked_spans, id) + (event.op == TL_OP_PARK));
    }
    if (event.op != TL_OP_BEGIN && !unparks) return;
    uint64_t id = tl_span_decoder_id(decoder);
    uint64_t site = decoder->sites.items[event.span.site];
    assert_true(id && (!tl_map_get(&known_spans, id) || tl_map_get(&known_spans, id) == site));
    tl_map_set(&known_spans, id, site);
    tl_map_set(&parked_spans, id, tl_map_get(&parked_spans, id) - unparks);
    if (event.op == TL_OP_BEGIN || event.op == TL_OP_RESUME) TL_PUSH(&open_ids, id);
}

static void take_event(struct outcome *outcome, struct tl_span_decoder *decoder, struct tl_span_event event) {
    struct tl_span span = event.span;
    size_t used = 0;
    check_id(decoder, event);
    switch (event.op) {
    case TL_OP_PAUSE: outcome->pauses++; break;
    case TL_OP_PARK: decoder->open.count--; break;
    case TL_OP_RESUME: TL_PUSH(&decoder->open, span); break;
    case TL_OP_REPEAT:
        outcome->repeats++;
        used = strlen(outcome->spans);
        snprintf(outcome->spans + used, sizeof outcome->spans - used, "%c:again ",
                 (char)decoder->sites.items[span.site]);
        break;
    case TL_OP_SETTLE:
    case TL_OP_SETTLE_UNFINISHED:
        note_span(outcome, decoder->sites.items[span.site], span.start, span.start + event.duration,
                  event.op == TL_OP_SETTLE);
        break;
    case TL_OP_END:
    case TL_OP_ABANDON:
        span = decoder->open.items[--decoder->open.count];
        note_span(outcome, decoder->sites.items[span.site], span.start, event.time, event.op == TL_OP_END);
        break;
    default: TL_PUSH(&decoder->open, (struct tl_span){span.site, event.time, 0});
    }
}

static void read_spans(struct outcome *outcome, const struct tl_chunk_header *header,
                       struct tl_cursor payload) {
    struct tl_span_decoder decoder = {0};
    struct tl_chunk_entry entry = {.kind = header->kind,
                                   .flags = header->flags,
                                   .size = header->size,
                                   .thread = header->thread,
                                   .first = header->first,
                                   .last = header->last};
    assert_true(tl_span_decoder_open(&decoder, &entry, payload, (struct tl_codec){0}));
    open_ids.count = 0;
    TL_EACH (id, &decoder.open_ids) TL_PUSH(&open_ids, *id);
    tl_span_decoder_rewind(&decoder);
    for (struct tl_span_event event; tl_span_decoder_next(&decoder, &event);)
        take_event(outcome, &decoder, event);
    assert_false(decoder.failed);
    tl_span_decoder_release(&decoder);
}

static void read_catalog(struct outcome *outcome, struct tl_cursor payload) {
    struct tl_buffer storage = {0};
    struct tl_cursor records = tl_take_block(&payload, TL_MAX_PAYLOAD, &storage, (struct tl_codec){0});
    union tl_record record;
    for (enum tl_record_kind kind; (kind = tl_take_record(&records, &record));) {
        if (kind == TL_RECORD_LOSS) outcome->lost[record.loss.cause] += record.loss.events;
        if (kind == TL_RECORD_PROCESS) outcome->processes++;
        if (kind != TL_RECORD_THREAD) continue;
        outcome->threads = TL_MAX(outcome->threads, record.thread.id);
        snprintf(outcome->last_thread_name, sizeof outcome->last_thread_name, "%s", record.thread.name);
    }
    assert_false(records.failed);
    tl_buffer_release(&storage);
}

static struct outcome read_capture(int fd, size_t size) {
    struct outcome outcome = {0};
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    struct tl_cursor in = tl_cursor_over(bytes, size);
    tl_take(&in, sizeof(struct tl_file_header));
    for (const uint8_t *at; in.left && (at = tl_take(&in, sizeof(struct tl_chunk_header)));) {
        struct tl_chunk_header header;
        memcpy(&header, at, sizeof header);
        struct tl_cursor payload = tl_take_cursor(&in, header.size);
        if (header.kind == TL_CHUNK_SPANS) read_spans(&outcome, &header, payload);
        if (header.kind == TL_CHUNK_EVENTS + TL_EVENT_VALUE) outcome.values += tl_take_varint(&payload);
        if (header.kind == TL_CHUNK_CATALOG) read_catalog(&outcome, payload);
    }
    assert_false(in.failed);
    assert_int_equal(parked_spans.count, 0);
    tl_map_release(&known_spans);
    munmap(bytes, size);
    return outcome;
}

struct outcome rig_finish(struct rig *rig) {
    tl_arena_stop(&rig->view);
    uint64_t lost = tl_collector_close(rig->collector).lost_events;
    tl_arena_destroy(&rig->view);
    assert_int_equal(tl_writer_finish(rig->writer), 0);
    struct outcome outcome = read_capture(rig->fd, tl_writer_size(rig->writer));
    memcpy(outcome.warning, last_warning, sizeof last_warning);
    tl_writer_free(rig->writer);
    close(rig->fd);
    for (size_t cause = 0; cause < TL_COUNT(outcome.lost); cause++) lost -= outcome.lost[cause];
    assert_int_equal(lost, 0);
    return outcome;
}
