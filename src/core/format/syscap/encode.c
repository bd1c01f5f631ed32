#include "core/base/compiler.h"
#include "core/format/syscap/frame.h"

#include <time.h>

/* These limits let a text fit in a frame with its other fields, and with a second text in a map or an
 * overlay. */
enum { MAX_TEXT = 65000, MAX_PATH_TEXT = 16000, GROUP_SIZE = 96, GROUP_IDS_SIZE = 32 };

static size_t fitting_length(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    for (int back = 0; back < 3 && length && (text[length] & 0xc0) == 0x80; back++) length--;
    return length;
}

void tl_syscap_set_name(char *name, size_t size, const char *text) {
    size_t length = fitting_length(text, size - 2);
    memcpy(name, text, length);
    name[length] = '\0';
}

static void put_zeros(struct tl_buffer *out, size_t count) {
    memset(tl_buffer_reserve(out, count), 0, count);
    out->size += count;
}

static void put_name(struct tl_buffer *out, const char *text, size_t field) {
    size_t length = fitting_length(text, field - 1);
    tl_put(out, text, length);
    put_zeros(out, field - length);
}

static void put_text(struct tl_buffer *out, const char *text, size_t limit) {
    put_name(out, text, fitting_length(text, limit) + 1);
}

void tl_syscap_put_header(struct tl_buffer *out, const struct tl_syscap_header *header) {
    time_t seconds = (time_t)(header->start_unix_ns / 1000000000);
    struct tm parts;
    char date[64] = "";
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
    tl_put_u32(out, TL_SYSCAP_MAGIC);
    tl_put(out, "\1\1\0", 4); /* version 1, little endian */
    put_name(out, date, sizeof date);
    tl_put_u64(out, (uint64_t)header->start);
    tl_put_u64(out, (uint64_t)header->end);
    tl_put_padding(out, TL_SYSCAP_HEADER_SIZE, 0);
}

static void put_map(struct tl_buffer *out, const struct tl_syscap_frame *frame) {
    tl_put_u64(out, frame->map.start);
    tl_put_u64(out, frame->map.end);
    tl_put_u64(out, frame->map.offset);
    tl_put_u64(out, frame->map.inode);
    put_text(out, frame->text, MAX_PATH_TEXT);
    if (!*frame->map.build_id) return;
    tl_put_u8(out, '@');
    put_text(out, frame->map.build_id, MAX_PATH_TEXT);
}

static void put_overlay(struct tl_buffer *out, const struct tl_syscap_frame *frame) {
    tl_put_u32(out, frame->overlay.layer);
    tl_put_u16(out, (uint16_t)fitting_length(frame->text, MAX_PATH_TEXT));
    tl_put_u16(out, (uint16_t)fitting_length(frame->overlay.destination, MAX_PATH_TEXT));
    put_text(out, frame->text, MAX_PATH_TEXT);
    put_text(out, frame->overlay.destination, MAX_PATH_TEXT);
}

/* Appends the fields between the frame's header and its items. */
static void put_fields(struct tl_buffer *out, const struct tl_syscap_frame *frame) {
    switch (frame->type) {
    case TL_SYSCAP_SAMPLE:
    case TL_SYSCAP_TRACE:
        tl_put_u16(out, (uint16_t)frame->count);
        tl_put_u16(out, frame->entering);
        tl_put_u32(out, (uint32_t)frame->tid);
        break;
    case TL_SYSCAP_MAP: put_map(out, frame); break;
    case TL_SYSCAP_PROCESS: put_text(out, frame->text, MAX_TEXT); break;
    case TL_SYSCAP_FORK: tl_put_u32(out, (uint32_t)frame->tid); break;
    case TL_SYSCAP_JIT_MAP: tl_put_u32(out, frame->count); break;
    case TL_SYSCAP_COUNTERS:
    case TL_SYSCAP_COUNTER_SET: tl_put_u64(out, frame->count); break;
    case TL_SYSCAP_MARK:
        tl_put_u64(out, (uint64_t)frame->mark.duration);
        put_name(out, frame->mark.group, sizeof frame->mark.group - 1);
        put_name(out, frame->mark.name, sizeof frame->mark.name - 1);
        put_text(out, frame->text, MAX_TEXT);
        break;
    case TL_SYSCAP_METADATA:
        put_name(out, frame->key, sizeof frame->key - 1);
        put_text(out, frame->text, MAX_TEXT);
        break;
    case TL_SYSCAP_LOG:
        tl_put_u64(out, 128U >> TL_MIN(frame->log.severity, TL_LOG_ERROR));
        put_name(out, frame->log.domain, sizeof frame->log.domain - 1);
        put_text(out, frame->text, MAX_TEXT);
        break;
    case TL_SYSCAP_FILE:
        tl_put_u16(out, frame->file.is_last);
        tl_put_u16(out, (uint16_t)frame->count);
        put_name(out, frame->file.path, sizeof frame->file.path - 1);
        break;
    case TL_SYSCAP_ALLOCATION:
        tl_put_u64(out, frame->allocation.address);
        tl_put_u64(out, frame->allocation.size);
        tl_put_u32(out, (uint32_t)frame->tid);
        tl_put_u32(out, frame->count);
        break;
    case TL_SYSCAP_OVERLAY: put_overlay(out, frame); break;
    case TL_SYSCAP_DBUS:
        tl_put_u16(out, (uint16_t)(frame->dbus.flags << 2 | frame->dbus.bus));
        tl_put_u16(out, (uint16_t)frame->count);
        break;
    default: break;
    }
}

void tl_syscap_put_frame(struct tl_buffer *out, const struct tl_syscap_frame *frame) {
    size_t start = out->size;
    tl_put_u32(out, 0);
    tl_put_u32(out, (uint32_t)frame->pid);
    tl_put_u64(out, (uint64_t)frame->time);
    tl_put_u64(out, frame->type);
    put_fields(out, frame);
    if (frame->items.left) tl_put(out, frame->items.at, frame->items.left);
    tl_put_padding(out, 8, 0);
    tl_set_u32(out, start, (uint32_t)(uint16_t)frame->cpu << 16 | (uint32_t)(out->size - start));
}

void tl_syscap_put_counter(struct tl_buffer *items, const struct tl_counter_record *counter, uint32_t id) {
    put_name(items, counter->category, 32);
    put_name(items, counter->name, 32);
    put_name(items, counter->description, 52);
    tl_put_u32(items, (uint32_t)(counter->type == TL_COUNTER_REAL) << 24 | id);
    tl_put_u64(items, counter->initial.bits);
}

void tl_syscap_put_reading(struct tl_buffer *items, size_t index, uint32_t id, union tl_number value) {
    size_t place = index % TL_SYSCAP_GROUP_SLOTS;
    if (!place) put_zeros(items, GROUP_SIZE);
    size_t group = items->size - GROUP_SIZE;
    tl_set_u32(items, group + place * 4, id);
    memcpy(items->bytes + group + GROUP_IDS_SIZE + place * 8, &value, sizeof value);
}

void tl_syscap_put_jit_name(struct tl_buffer *items, struct tl_syscap_jit_name entry) {
    tl_put_u64(items, entry.address);
    put_text(items, entry.name, MAX_PATH_TEXT);
}
