#include "recorder/flight/records.h"

#include "core/base/array.h"

#include <string.h>

enum { UNTIDY_BYTES = 1 << 18 };

static uint64_t key_of_id(enum tl_record_kind kind, uint32_t id) {
    return (uint64_t)kind << 32 | id;
}

/* Records with one key replace each other. 0 for one that nothing replaces. */
static uint64_t key_of(enum tl_record_kind kind, const union tl_record *record) {
    switch (kind) {
    case TL_RECORD_SITE: return key_of_id(kind, record->site.id);
    case TL_RECORD_PROCESS: return key_of_id(kind, record->process.id);
    case TL_RECORD_THREAD: return key_of_id(kind, record->thread.id);
    case TL_RECORD_COUNTER: return key_of_id(kind, record->counter.id);
    case TL_RECORD_STACK_FRAME: return key_of_id(kind, record->stack_frame.id);
    case TL_RECORD_STACK: return key_of_id(kind, record->stack.id);
    default: return 0;
    }
}

/* In place, since a second buffer each time would leave ever more holes in the heap. `after` is the number of
 * bytes that followed the record. */
static void keep_only(struct tl_buffer *bytes,
                      bool (*stays)(const void *context, enum tl_record_kind kind,
                                    const union tl_record *record, size_t after),
                      const void *context) {
    size_t size = bytes->size, start = 0;
    union tl_record record;
    struct tl_cursor in = tl_cursor_over(bytes->bytes, size);
    bytes->size = 0;
    for (enum tl_record_kind kind; (kind = tl_take_record(&in, &record)); start = size - in.left) {
        if (!stays(context, kind, &record, in.left)) continue;
        memmove(bytes->bytes + bytes->size, bytes->bytes + start, size - in.left - start);
        bytes->size += size - in.left - start;
    }
}

static bool is_latest(const void *latest, enum tl_record_kind kind, const union tl_record *record,
                      size_t after) {
    uint64_t place = tl_map_get(latest, key_of(kind, record));
    return !place || place == after + 1;
}

/* A thread may take a new name for every job. Stacks are many, and never change. */
static void remove_replaced(struct tl_flight_records *records) {
    struct tl_map latest = {0}; /* by key, 1 more than the number of bytes that follow the record */
    union tl_record record;
    struct tl_cursor in = tl_cursor_over(records->bytes.bytes, records->bytes.size);
    for (enum tl_record_kind kind; (kind = tl_take_record(&in, &record));)
        if (kind != TL_RECORD_STACK && key_of(kind, &record))
            tl_map_set(&latest, key_of(kind, &record), in.left + 1);
    keep_only(&records->bytes, is_latest, &latest);
    tl_map_release(&latest);
    records->tidy_size = records->bytes.size;
}

void tl_flight_records_add(struct tl_flight_records *records, enum tl_record_kind kind, const void *record) {
    tl_put_record(&records->bytes, kind, record);
    if (records->bytes.size > 2 * records->tidy_size + UNTIDY_BYTES) remove_replaced(records);
}

void tl_need_record(struct tl_map *needed, enum tl_record_kind kind, uint32_t id) {
    if (id) tl_map_set(needed, key_of_id(kind, id), 1);
}

bool tl_has_record(const struct tl_map *set, enum tl_record_kind kind, uint32_t id) {
    return tl_map_get(set, key_of_id(kind, id));
}

struct removal {
    const struct tl_map *unneeded, *stayed;
};

static bool is_spared(const void *context, enum tl_record_kind kind, const union tl_record *record,
                      size_t after) {
    (void)after;
    const struct removal *removal = context;
    uint64_t key = kind == TL_RECORD_COUNTER ? key_of_id(TL_RECORD_PROCESS, record->counter.process)
                                             : key_of(kind, record);
    return !tl_map_get(removal->unneeded, key) || tl_map_get(removal->stayed, key);
}

void tl_flight_records_remove(struct tl_flight_records *records, struct tl_map *unneeded) {
    struct tl_map stayed = {0};
    union tl_record record;
    struct tl_cursor in = tl_cursor_over(records->bytes.bytes, records->bytes.size);
    for (enum tl_record_kind kind; (kind = tl_take_record(&in, &record));)
        if (kind == TL_RECORD_THREAD && !tl_map_get(unneeded, key_of(kind, &record)))
            tl_need_record(&stayed, TL_RECORD_PROCESS, record.thread.process);
    keep_only(&records->bytes, is_spared, &(struct removal){unneeded, &stayed});
    records->tidy_size = TL_MIN(records->tidy_size, records->bytes.size);
    tl_map_release(unneeded);
    *unneeded = stayed;
}

static bool is_needed(const struct tl_map *needed, enum tl_record_kind kind, const union tl_record *record) {
    return kind == TL_RECORD_SITE || !key_of(kind, record) || tl_map_get(needed, key_of(kind, record));
}

/* From the last record to the first, since a stack follows its caller's. */
static void need_references(const struct tl_buffer *bytes, struct tl_map *needed) {
    TL_ARRAY(struct tl_stack_record) stacks = {0};
    union tl_record record;
    struct tl_cursor in = tl_cursor_over(bytes->bytes, bytes->size);
    for (enum tl_record_kind kind; (kind = tl_take_record(&in, &record));) {
        if (kind == TL_RECORD_STACK) TL_PUSH(&stacks, record.stack);
        if (!is_needed(needed, kind, &record)) continue;
        if (kind == TL_RECORD_THREAD) tl_need_record(needed, TL_RECORD_PROCESS, record.thread.process);
        if (kind == TL_RECORD_COUNTER) tl_need_record(needed, TL_RECORD_PROCESS, record.counter.process);
    }
    for (size_t i = stacks.count; i--;) {
        if (!tl_map_get(needed, key_of_id(TL_RECORD_STACK, stacks.items[i].id))) continue;
        tl_need_record(needed, TL_RECORD_STACK, stacks.items[i].caller);
        tl_need_record(needed, TL_RECORD_STACK_FRAME, stacks.items[i].stack_frame);
    }
    TL_RELEASE(&stacks);
}

void tl_write_needed_records(struct tl_writer *writer, const struct tl_buffer *bytes, struct tl_map *needed) {
    need_references(bytes, needed);
    union tl_record record;
    struct tl_cursor in = tl_cursor_over(bytes->bytes, bytes->size);
    for (enum tl_record_kind kind; (kind = tl_take_record(&in, &record));)
        if (is_needed(needed, kind, &record)) tl_write_record(writer, kind, &record);
}
