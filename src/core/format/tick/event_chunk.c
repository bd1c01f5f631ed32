#include "core/format/tick/event_chunk.h"

#include "core/base/compiler.h"
#include "core/format/tick/event_schema.h"

/* An event takes at least five bytes. */
enum { BATCH_BYTES = 1 << 19, MAX_EVENTS = BATCH_BYTES / 4 };

TL_ALWAYS_INLINE size_t put_number(struct tl_buffer *column, uint64_t value) {
    enum { LONGEST = 10, MORE = 0x80 };
    if (TL_UNLIKELY(column->capacity - column->size < LONGEST)) tl_buffer_reserve(column, LONGEST);
    uint8_t *bytes = column->bytes;
    size_t size = column->size;
    for (; value >= MORE; value >>= 7) bytes[size++] = (uint8_t)(value | MORE);
    bytes[size++] = (uint8_t)value;
    return column->size = size;
}

/* Allocations come by the million. With its own copy of the schemas, the compiler can unroll this loop into
 * plain stores. */
static size_t put_allocation(struct tl_event_batch *batch, const struct tl_event *event) {
    static const struct tl_event_schema schemas[] = {TL_EVENT_TABLE(TL_KIND_SCHEMA)};
    size_t bytes = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < TL_MAX_FIELDS; i++) {
        struct tl_field field = schemas[TL_EVENT_ALLOCATION].layout.fields[i];
        if (field.type)
            bytes += put_number(&batch->columns[i], tl_field_number(field, event, &batch->previous[i]));
    }
    return bytes;
}

bool tl_event_batch_add(struct tl_event_batch *batch, const struct tl_event *event) {
    const struct tl_field *fields = tl_event_schemas[event->kind].layout.fields;
    bool is_allocation = event->kind == TL_EVENT_ALLOCATION;
    size_t bytes = is_allocation ? put_allocation(batch, event) : 0;
    for (size_t i = 0; !is_allocation && fields[i].type; i++) {
        tl_put_field(&batch->columns[i], fields[i], event, &batch->previous[i]);
        bytes += batch->columns[i].size;
    }
    batch->first = batch->count++ ? TL_MIN(batch->first, event->time) : event->time;
    batch->last = TL_MAX(batch->last, tl_event_end(event));
    return bytes >= BATCH_BYTES;
}

void tl_event_batch_pack(struct tl_event_batch *batch, enum tl_event_kind kind, struct tl_buffer *out,
                         struct tl_packer compress) {
    tl_put_varint(out, batch->count);
    for (size_t i = 0; tl_event_schemas[kind].layout.fields[i].type; i++) {
        tl_put_block(out, &batch->columns[i], compress);
        batch->columns[i].size = 0;
        batch->previous[i] = 0;
    }
    batch->count = batch->first = batch->last = 0;
}

void tl_event_batch_release(struct tl_event_batch *batch) {
    for (size_t i = 0; i < TL_MAX_FIELDS; i++) tl_buffer_release(&batch->columns[i]);
}

void tl_put_lone_event(struct tl_buffer *out, const struct tl_event *event) {
    tl_put_varint(out, event->kind);
    tl_put_fields(out, &tl_event_schemas[event->kind].layout, event);
}

void tl_take_lone_event(struct tl_cursor *in, struct tl_event *event) {
    *event = (struct tl_event){.kind = (enum tl_event_kind)tl_take_below(in, TL_EVENT_KINDS)};
    tl_take_fields(in, &tl_event_schemas[event->kind].layout, event);
}

void tl_event_decoder_open(struct tl_event_decoder *decoder, enum tl_event_kind kind,
                           struct tl_cursor payload, struct tl_codec decompress) {
    decoder->kind = kind;
    decoder->left = tl_take_below(&payload, MAX_EVENTS + 1);
    const struct tl_field *fields = tl_event_schemas[kind].layout.fields;
    size_t i = 0;
    for (; fields[i].type && (payload.left || !fields[i].is_optional); i++) {
        decoder->columns[i] = tl_take_block(&payload, TL_MAX_BLOCK, &decoder->storage[i], decompress);
        decoder->previous[i] = 0;
    }
    decoder->column_count = i;
    decoder->failed = payload.failed;
}

bool tl_event_decoder_next(struct tl_event_decoder *decoder, struct tl_event *event) {
    if (decoder->failed || !decoder->left) return false;
    decoder->left--;
    *event = (struct tl_event){.kind = decoder->kind};
    const struct tl_field *fields = tl_event_schemas[decoder->kind].layout.fields;
    for (size_t i = 0; i < decoder->column_count; i++) {
        tl_take_field(&decoder->columns[i], fields[i], event, &decoder->previous[i]);
        decoder->failed |= decoder->columns[i].failed;
    }
    return !decoder->failed;
}

struct tl_thread_runs tl_event_decoder_threads(const struct tl_event_decoder *decoder) {
    return (struct tl_thread_runs){decoder->columns[TL_THREAD_COLUMN], decoder->failed ? 0 : decoder->left};
}

bool tl_next_thread_run(struct tl_thread_runs *runs, struct tl_thread_run *run) {
    *run = (struct tl_thread_run){0};
    for (; runs->left; runs->left--, run->events++) {
        struct tl_cursor rest = runs->column;
        uint32_t thread = tl_take_below(&rest, TL_MAX_ID);
        if (run->events && thread != run->thread) break;
        runs->column = rest;
        run->thread = thread;
    }
    return run->events;
}

void tl_event_decoder_release(struct tl_event_decoder *decoder) {
    for (size_t i = 0; i < TL_MAX_FIELDS; i++) tl_buffer_release(&decoder->storage[i]);
}
