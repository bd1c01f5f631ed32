#include "core/format/prof/file.h"

#include "core/base/compiler.h"

static size_t text_size(const char *text) {
    return (text ? strnlen(text, TL_PROF_MAX_TEXT) : 0) + 1;
}

static void put_text(struct tl_buffer *out, const char *text) {
    tl_put(out, text, text_size(text) - 1);
    tl_put_u8(out, 0);
}

static size_t begin_sized(struct tl_buffer *out) {
    tl_put_u16(out, 0);
    return out->size;
}

static size_t end_sized(struct tl_buffer *out, size_t start) {
    uint16_t size = (uint16_t)(out->size - start);
    memcpy(out->bytes + start - sizeof size, &size, sizeof size);
    return size;
}

static void put_signature_and_version(struct tl_buffer *out) {
    tl_put_u32(out, TL_PROF_SIGNATURE);
    tl_put_u32(out, TL_PROF_VERSION(2, 1, 0));
}

void tl_prof_put_header(struct tl_buffer *out, const struct tl_prof_header *header) {
    put_signature_and_version(out);
    tl_put_u64(out, header->pid);
    tl_put_u64(out, (uint64_t)header->frequency);
    tl_put_u64(out, header->begin);
    tl_put_u64(out, header->end);
    tl_put_u64(out, header->record_bytes);
    tl_put_u64(out, header->descriptor_bytes);
    tl_put_u32(out, header->records);
    tl_put_u32(out, header->descriptors);
    tl_put_u32(out, header->threads);
    tl_put_u16(out, header->bookmarks);
    tl_put_u16(out, 0);
}

void tl_prof_put_thread(struct tl_buffer *out, uint64_t tid, const char *name) {
    tl_put_u64(out, tid);
    tl_put_u16(out, (uint16_t)text_size(name));
    put_text(out, name);
}

size_t tl_prof_put_descriptor(struct tl_buffer *out, const struct tl_prof_descriptor *descriptor) {
    size_t start = begin_sized(out);
    tl_put_u32(out, descriptor->id);
    tl_put_u32(out, descriptor->line);
    tl_put_u32(out, descriptor->colour ? descriptor->colour : TL_PROF_DEFAULT_COLOUR);
    tl_put_u8(out, descriptor->type);
    tl_put_u8(out, descriptor->status);
    tl_put_u16(out, (uint16_t)text_size(descriptor->name));
    put_text(out, descriptor->name);
    put_text(out, descriptor->file);
    return end_sized(out, start);
}

static size_t begin_interval(struct tl_buffer *out, uint64_t begin, uint64_t end) {
    size_t start = begin_sized(out);
    tl_put_u64(out, begin);
    tl_put_u64(out, end);
    return start;
}

static void put_value(struct tl_buffer *out, const struct tl_prof_value *value) {
    size_t size = TL_MIN(value->size, (size_t)TL_PROF_MAX_DATA);
    tl_put_u16(out, 0);
    tl_put_u16(out, (uint16_t)size);
    tl_put_u8(out, value->type);
    tl_put_u8(out, value->is_array);
    tl_put_u64(out, value->id);
    tl_put(out, value->data, size);
}

size_t tl_prof_put_record(struct tl_buffer *out, const struct tl_prof_record *record, bool is_value) {
    size_t start = begin_interval(out, record->begin, record->end);
    tl_put_u32(out, record->descriptor);
    if (is_value)
        put_value(out, &record->value);
    else
        put_text(out, record->name);
    return end_sized(out, start);
}

size_t tl_prof_put_switch(struct tl_buffer *out, const struct tl_prof_switch *wait) {
    size_t start = begin_interval(out, wait->begin, wait->end);
    tl_put_u64(out, wait->next_tid);
    put_text(out, wait->next_name);
    return end_sized(out, start);
}

size_t tl_prof_put_bookmark(struct tl_buffer *out, const struct tl_prof_bookmark *bookmark) {
    size_t start = begin_sized(out);
    tl_put_u64(out, bookmark->ns);
    tl_put_u32(out, bookmark->colour);
    put_text(out, bookmark->text);
    return end_sized(out, start);
}

void tl_prof_put_descriptor_list(struct tl_buffer *out, const struct tl_prof_descriptor *descriptors,
                                 uint32_t count) {
    put_signature_and_version(out);
    tl_put_u32(out, count);
    size_t total_at = out->size;
    uint64_t total = 0;
    tl_put_u64(out, total);
    for (uint32_t i = 0; i < count; i++) total += tl_prof_put_descriptor(out, &descriptors[i]);
    memcpy(out->bytes + total_at, &total, sizeof total);
}

static void take_totals(struct tl_cursor *in, struct tl_prof_header *header) {
    if (header->version < TL_PROF_VERSION(2, 0, 0)) {
        header->records = tl_take_u32(in);
        header->record_bytes = tl_take_u64(in);
        header->descriptors = tl_take_u32(in);
        header->descriptor_bytes = tl_take_u64(in);
        return;
    }
    header->record_bytes = tl_take_u64(in);
    header->descriptor_bytes = tl_take_u64(in);
    header->records = tl_take_u32(in);
    header->descriptors = tl_take_u32(in);
    if (header->version < TL_PROF_VERSION(2, 1, 0)) return;
    header->threads = tl_take_u32(in);
    header->bookmarks = tl_take_u16(in);
    tl_take_u16(in);
}

struct tl_prof_header tl_prof_take_header(struct tl_cursor *in) {
    struct tl_prof_header header = {0};
    if (tl_take_u32(in) != TL_PROF_SIGNATURE) tl_cursor_fail(in);
    header.version = tl_take_u32(in);
    if (header.version > TL_PROF_VERSION(1, 0, 0))
        header.pid = tl_take_uint(in, tl_prof_tid_size(header.version));
    header.frequency = (int64_t)tl_take_u64(in);
    header.begin = tl_take_u64(in);
    header.end = tl_take_u64(in);
    take_totals(in, &header);
    return header;
}

struct tl_prof_descriptor tl_prof_take_descriptor(struct tl_cursor *in) {
    struct tl_prof_descriptor descriptor = {.id = tl_take_u32(in)};
    descriptor.line = tl_take_u32(in);
    descriptor.colour = tl_take_u32(in);
    descriptor.type = tl_take_u8(in);
    descriptor.status = tl_take_u8(in);
    struct tl_cursor name = tl_take_cursor(in, tl_take_u16(in));
    descriptor.name = tl_take_c_string(&name);
    descriptor.file = tl_take_c_string(in);
    if (name.failed || descriptor.type > TL_PROF_VALUE) tl_cursor_fail(in);
    return descriptor;
}

struct tl_prof_record tl_prof_take_record(struct tl_cursor *in) {
    struct tl_prof_record record = {.begin = tl_take_u64(in)};
    record.end = tl_take_u64(in);
    record.descriptor = tl_take_u32(in);
    record.name = tl_take_c_string(in);
    return record;
}

struct tl_prof_value tl_prof_take_value(struct tl_cursor *in) {
    tl_take_u8(in);
    struct tl_prof_value value = {.size = tl_take_u16(in)};
    value.type = tl_take_u8(in);
    value.is_array = tl_take_u8(in);
    value.id = tl_take_u64(in);
    value.data = tl_take(in, value.size);
    return value;
}

struct tl_prof_switch tl_prof_take_switch(struct tl_cursor *in, uint32_t version) {
    struct tl_prof_switch wait = {.begin = tl_take_u64(in)};
    wait.end = tl_take_u64(in);
    wait.next_tid = tl_take_uint(in, tl_prof_tid_size(version));
    wait.next_name = tl_take_c_string(in);
    return wait;
}

struct tl_prof_bookmark tl_prof_take_bookmark(struct tl_cursor *in) {
    struct tl_prof_bookmark bookmark = {.ns = tl_take_u64(in)};
    bookmark.colour = tl_take_u32(in);
    bookmark.text = tl_take_c_string(in);
    return bookmark;
}

uint64_t tl_prof_ns(const struct tl_prof_header *header, uint64_t ticks) {
    __uint128_t ns =
        header->frequency > 0 ? (__uint128_t)ticks * 1000000000 / (uint64_t)header->frequency : ticks;
    return ns < INT64_MAX ? (uint64_t)ns : INT64_MAX;
}
