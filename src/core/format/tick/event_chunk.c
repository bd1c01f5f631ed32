#include "core/format/tick/event_chunk.h"

#include "core/base/compiler.h"

/* An event takes at least five bytes. */
enum { BATCH_BYTES = 1 << 19, MAX_EVENTS = BATCH_BYTES / 4 };

// clang-format off
#define F(type, member) {TL_FIELD_##type, offsetof(struct tl_event, member)}
#define EVENT(...) {{F(DELTA, time), F(U64, duration), F(ID, process), F(ID, thread), __VA_ARGS__}}
#define NOTE EVENT(F(ID, note.site), F(TEXT, note.text))

static const struct tl_field_list layouts[TL_EVENT_KINDS] = {
    [TL_EVENT_VALUE] = EVENT(F(ID, value.site), F(ID, value.owner), F(U32, value.type), F(U32, value.flags),
                             F(DELTA, value.id), F(BYTES, value.data)),
    [TL_EVENT_SPAN_NAME] = NOTE,
    [TL_EVENT_INSTANT] = NOTE,
    [TL_EVENT_LOG] = EVENT(F(U32, log.severity), F(TEXT, log.domain), F(TEXT, log.text)),
    [TL_EVENT_FRAME_MARK] = NOTE,
    [TL_EVENT_MARK] = NOTE,
    [TL_EVENT_COUNTER] = EVENT(F(ID, counter.id), F(U64, counter.value.bits)),
    [TL_EVENT_SAMPLE] = EVENT(F(ID, sample.stack), F(U32, sample.cpu), F(U64, sample.period)),
    [TL_EVENT_SWITCH] = EVENT(F(U32, off_cpu.reason), F(ID, off_cpu.stack), F(U32, off_cpu.next_tid),
                              F(TEXT, off_cpu.next_name)),
    [TL_EVENT_MAP] = EVENT(F(DELTA, map.address), F(U64, map.size), F(U64, map.file_offset), F(U64, map.inode),
                           F(ID, map.module)),
    [TL_EVENT_JIT_NAME] = EVENT(F(DELTA, jit.address), F(U64, jit.size), F(TEXT, jit.name)),
    [TL_EVENT_ALLOCATION] = EVENT(F(U32, allocation.action), F(DELTA, allocation.address),
                                  F(U64, allocation.size), F(ID, allocation.stack), F(ID, allocation.type)),
    [TL_EVENT_GC_PHASE] = EVENT(F(U32, gc.phase), F(U32, gc.generation)),
    [TL_EVENT_HEAP_SIZE] = EVENT(F(DELTA, heap.reserved), F(DELTA, heap.used)),
    [TL_EVENT_IO] = EVENT(F(U32, io.operation), F(U64, io.bytes), F(U32, io.error), F(TEXT, io.path)),
    [TL_EVENT_FILE] = EVENT(F(TEXT, file.path), F(U64, file.offset), F(BYTES, file.data)),
    [TL_EVENT_EXIT] = EVENT(F(U32, exit_status)),
    [TL_EVENT_SOURCE_FRAME] = EVENT(F(U32, source.big_endian), F(BYTES, source.frame), F(BYTES, source.links)),
};
// clang-format on

TL_ALWAYS_INLINE size_t put_number(struct tl_buffer *column, uint64_t value) {
    enum { LONGEST = 10, MORE = 0x80 };
    if (TL_UNLIKELY(column->capacity - column->size < LONGEST)) tl_buffer_reserve(column, LONGEST);
    uint8_t *bytes = column->bytes;
    size_t size = column->size;
    for (; value >= MORE; value >>= 7) bytes[size++] = (uint8_t)(value | MORE);
    bytes[size++] = (uint8_t)value;
    return column->size = size;
}

/* These come by the million. Unrolled, the loop has no trace of the layout left. */
static size_t put_allocation(struct tl_event_batch *batch, const struct tl_event *event) {
    size_t bytes = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < TL_MAX_FIELDS; i++) {
        struct tl_field field = layouts[TL_EVENT_ALLOCATION].fields[i];
        if (field.type)
            bytes += put_number(&batch->columns[i], tl_field_number(field, event, &batch->previous[i]));
    }
    return bytes;
}

bool tl_event_batch_add(struct tl_event_batch *batch, const struct tl_event *event) {
    const struct tl_field *fields = layouts[event->kind].fields;
    bool is_allocation = event->kind == TL_EVENT_ALLOCATION;
    size_t bytes = is_allocation ? put_allocation(batch, event) : 0;
    for (size_t i = 0; !is_allocation && fields[i].type; i++) {
        tl_put_field(&batch->columns[i], fields[i], event, &batch->previous[i]);
        bytes += batch->columns[i].size;
    }
    batch->first = batch->count++ ? TL_MIN(batch->first, event->time) : event->time;
    batch->last = TL_MAX(batch->last, event->time + TL_MIN(event->duration, UINT64_MAX - event->time));
    return bytes >= BATCH_BYTES;
}

void tl_event_batch_pack(struct tl_event_batch *batch, enum tl_event_kind kind, struct tl_buffer *out,
                         struct tl_packer compress) {
    tl_put_varint(out, batch->count);
    for (size_t i = 0; layouts[kind].fields[i].type; i++) {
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
    tl_put_fields(out, &layouts[event->kind], event);
}

void tl_take_lone_event(struct tl_cursor *in, struct tl_event *event) {
    *event = (struct tl_event){.kind = (enum tl_event_kind)tl_take_below(in, TL_EVENT_KINDS)};
    tl_take_fields(in, &layouts[event->kind], event);
}

void tl_event_decoder_open(struct tl_event_decoder *decoder, enum tl_event_kind kind,
                           struct tl_cursor payload, struct tl_codec decompress) {
    decoder->kind = kind;
    decoder->left = tl_take_below(&payload, MAX_EVENTS + 1);
    for (size_t i = 0; layouts[kind].fields[i].type; i++) {
        decoder->columns[i] = tl_take_block(&payload, TL_MAX_BLOCK, &decoder->storage[i], decompress);
        decoder->previous[i] = 0;
    }
    decoder->failed = payload.failed;
}

bool tl_event_decoder_next(struct tl_event_decoder *decoder, struct tl_event *event) {
    if (decoder->failed || !decoder->left) return false;
    decoder->left--;
    *event = (struct tl_event){.kind = decoder->kind};
    const struct tl_field *fields = layouts[decoder->kind].fields;
    for (size_t i = 0; fields[i].type; i++) {
        tl_take_field(&decoder->columns[i], fields[i], event, &decoder->previous[i]);
        decoder->failed |= decoder->columns[i].failed;
    }
    return !decoder->failed;
}

void tl_event_decoder_release(struct tl_event_decoder *decoder) {
    for (size_t i = 0; i < TL_MAX_FIELDS; i++) tl_buffer_release(&decoder->storage[i]);
}
