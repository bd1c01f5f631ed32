#include "core/base/compiler.h"
#include "core/format/syscap/frame.h"

#include <time.h>

enum { COUNTER_SIZE = 128, GROUP_SIZE = 96, GROUP_IDS_SIZE = 32 };

uint64_t tl_syscap_take(struct tl_cursor *bytes, size_t size, bool big_endian) {
    uint64_t value = tl_take_uint(bytes, size);
    return big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

/* `size` is that of the array, one more than the field's. */
static void take_name(struct tl_cursor *bytes, char *name, size_t size) {
    const uint8_t *field = tl_take(bytes, size - 1);
    if (field) memcpy(name, field, size - 1);
    name[field ? size - 1 : 0] = '\0';
}

struct tl_syscap_header tl_syscap_take_header(struct tl_cursor *bytes) {
    struct tl_cursor in = tl_take_cursor(bytes, TL_SYSCAP_HEADER_SIZE);
    tl_take(&in, 5);
    struct tl_syscap_header header = {.big_endian = !(tl_take_u8(&in) & 1)};
    tl_take(&in, 2);
    char date[65];
    take_name(&in, date, sizeof date);
    struct tm parts = {0};
    time_t seconds = strptime(date, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
    header.start_unix_ns = (uint64_t)TL_MAX(seconds, 0) * 1000000000;
    header.start = (int64_t)tl_syscap_take(&in, 8, header.big_endian);
    header.end = (int64_t)tl_syscap_take(&in, 8, header.big_endian);
    return header;
}

size_t tl_syscap_frame_size(const uint8_t *bytes, bool big_endian) {
    struct tl_cursor in = tl_cursor_over(bytes, 2);
    size_t size = tl_syscap_take(&in, 2, big_endian);
    return size < TL_SYSCAP_MIN_FRAME || size % 8 ? 0 : size;
}

struct decoding {
    struct tl_cursor in;
    struct tl_syscap_frame *frame;
};

static uint64_t take(struct decoding *from, size_t size) {
    return tl_syscap_take(&from->in, size, from->frame->big_endian);
}

static void take_count(struct decoding *from, size_t reserved) {
    from->frame->count = (uint32_t)take(from, 2);
    tl_take(&from->in, reserved);
}

static void take_items(struct decoding *from, size_t size) {
    from->frame->items = tl_take_cursor(&from->in, from->frame->count * size);
}

/* The first bit-field of two bytes, which a big-endian compiler puts at the top. */
static bool take_flag(struct decoding *from) {
    return take(from, 2) & (from->frame->big_endian ? 0x8000 : 1);
}

static void take_stack(struct decoding *from) {
    take_count(from, 0);
    from->frame->entering = take_flag(from);
    from->frame->tid = (int32_t)take(from, 4);
    take_items(from, 8);
}

static void take_map(struct decoding *from) {
    struct tl_syscap_frame *frame = from->frame;
    frame->map.start = take(from, 8);
    frame->map.end = take(from, 8);
    frame->map.offset = take(from, 8);
    frame->map.inode = take(from, 8);
    frame->text = tl_take_c_string(&from->in);
    struct tl_cursor rest = from->in; /* may be stale padding */
    const char *id = tl_take_u8(&rest) == '@' ? tl_take_c_string(&rest) : "";
    frame->map.build_id = strlen(id) >= 8 && !id[strspn(id, "0123456789abcdefABCDEF")] ? id : "";
    if (frame->map.end < frame->map.start) tl_cursor_fail(&from->in);
}

static void take_jit_map(struct decoding *from) {
    struct tl_syscap_frame *frame = from->frame;
    frame->count = (uint32_t)take(from, 4);
    frame->items = from->in;
    for (uint32_t i = 0; i < frame->count && !from->in.failed; i++)
        tl_syscap_take_jit_name(&from->in, frame->big_endian);
}

static void take_mark(struct decoding *from) {
    struct tl_syscap_frame *frame = from->frame;
    frame->mark.duration = (int64_t)take(from, 8);
    take_name(&from->in, frame->mark.group, sizeof frame->mark.group);
    take_name(&from->in, frame->mark.name, sizeof frame->mark.name);
    frame->text = tl_take_c_string(&from->in);
}

/* GLib's levels are bits, from 4 for an error to 128 for debugging. */
static void take_log(struct decoding *from) {
    struct tl_syscap_frame *frame = from->frame;
    unsigned levels = take(from, 2) >> 2 & 0x3f;
    frame->log.severity = levels ? TL_LOG_ERROR - __builtin_ctz(levels) : TL_LOG_MESSAGE;
    tl_take(&from->in, 6);
    take_name(&from->in, frame->log.domain, sizeof frame->log.domain);
    frame->text = tl_take_c_string(&from->in);
}

static void take_file(struct decoding *from) {
    from->frame->file.is_last = take_flag(from);
    take_count(from, 0);
    take_name(&from->in, from->frame->file.path, sizeof from->frame->file.path);
    take_items(from, 1);
}

static void take_allocation(struct decoding *from) {
    from->frame->allocation.address = take(from, 8);
    from->frame->allocation.size = take(from, 8);
    from->frame->tid = (int32_t)take(from, 4);
    take_count(from, 2);
    take_items(from, 8);
    if (from->frame->allocation.size > INT64_MAX) tl_cursor_fail(&from->in);
}

static void take_overlay(struct decoding *from) {
    from->frame->overlay.layer = tl_take_u8(&from->in);
    tl_take(&from->in, 7);
    from->frame->text = tl_take_c_string(&from->in);
    from->frame->overlay.destination = tl_take_c_string(&from->in);
}

static void take_dbus(struct decoding *from) {
    struct tl_syscap_frame *frame = from->frame;
    uint16_t bits = (uint16_t)take(from, 2);
    frame->dbus.bus = frame->big_endian ? bits >> 14 : bits & 3;
    frame->dbus.flags = frame->big_endian ? bits & 0x3fff : bits >> 2;
    take_count(from, 0);
    take_items(from, 1);
}

static void take_body(struct decoding *from) {
    struct tl_syscap_frame *frame = from->frame;
    switch (frame->type) {
    case TL_SYSCAP_SAMPLE:
    case TL_SYSCAP_TRACE: take_stack(from); break;
    case TL_SYSCAP_MAP: take_map(from); break;
    case TL_SYSCAP_PROCESS: frame->text = tl_take_c_string(&from->in); break;
    case TL_SYSCAP_FORK: frame->tid = (int32_t)take(from, 4); break;
    case TL_SYSCAP_JIT_MAP: take_jit_map(from); break;
    case TL_SYSCAP_COUNTERS:
    case TL_SYSCAP_COUNTER_SET:
        take_count(from, 6);
        take_items(from, frame->type == TL_SYSCAP_COUNTERS ? COUNTER_SIZE : GROUP_SIZE);
        break;
    case TL_SYSCAP_MARK: take_mark(from); break;
    case TL_SYSCAP_METADATA:
        take_name(&from->in, frame->key, sizeof frame->key);
        frame->text = tl_take_c_string(&from->in);
        break;
    case TL_SYSCAP_LOG: take_log(from); break;
    case TL_SYSCAP_FILE: take_file(from); break;
    case TL_SYSCAP_ALLOCATION: take_allocation(from); break;
    case TL_SYSCAP_OVERLAY: take_overlay(from); break;
    case TL_SYSCAP_DBUS: take_dbus(from); break;
    default: break;
    }
}

bool tl_syscap_decode(struct tl_bytes whole, bool big_endian, struct tl_syscap_frame *frame) {
    *frame = (struct tl_syscap_frame){.big_endian = big_endian, .whole = whole, .text = ""};
    struct decoding from = {tl_cursor_over(whole.data, whole.size), frame};
    tl_take(&from.in, 2);
    frame->cpu = (int16_t)take(&from, 2);
    frame->pid = (int32_t)take(&from, 4);
    frame->time = (int64_t)take(&from, 8);
    frame->type = tl_take_u8(&from.in);
    tl_take(&from.in, 7);
    take_body(&from);
    return !from.in.failed && whole.size <= TL_SYSCAP_MAX_FRAME;
}

static struct tl_cursor items_from(const struct tl_syscap_frame *frame, size_t offset) {
    struct tl_cursor items = frame->items;
    tl_take(&items, offset);
    return items;
}

uint64_t tl_syscap_address(const struct tl_syscap_frame *frame, size_t index) {
    struct tl_cursor in = items_from(frame, index * 8);
    return tl_syscap_take(&in, 8, frame->big_endian);
}

struct tl_syscap_counter tl_syscap_counter(const struct tl_syscap_frame *frame, size_t index) {
    struct tl_cursor in = items_from(frame, index * COUNTER_SIZE);
    struct tl_syscap_counter counter;
    take_name(&in, counter.category, sizeof counter.category);
    take_name(&in, counter.name, sizeof counter.name);
    take_name(&in, counter.description, sizeof counter.description);
    counter.id = (uint32_t)tl_syscap_take(&in, 3, frame->big_endian);
    counter.type = tl_take_u8(&in) ? TL_COUNTER_REAL : TL_COUNTER_INTEGER;
    counter.initial.bits = tl_syscap_take(&in, 8, frame->big_endian);
    return counter;
}

bool tl_syscap_next_reading(const struct tl_syscap_frame *frame, size_t *slot,
                            struct tl_syscap_reading *reading) {
    while (*slot < (size_t)frame->count * TL_SYSCAP_GROUP_SLOTS) {
        size_t group = *slot / TL_SYSCAP_GROUP_SLOTS * GROUP_SIZE;
        size_t place = (*slot)++ % TL_SYSCAP_GROUP_SLOTS;
        struct tl_cursor id = items_from(frame, group + place * 4);
        struct tl_cursor value = items_from(frame, group + GROUP_IDS_SIZE + place * 8);
        reading->id = (uint32_t)tl_syscap_take(&id, 4, frame->big_endian);
        reading->raw = value.at;
        reading->value.bits = tl_syscap_take(&value, 8, frame->big_endian);
        if (reading->id) return true;
    }
    return false;
}

struct tl_syscap_jit_name tl_syscap_take_jit_name(struct tl_cursor *items, bool big_endian) {
    uint64_t address = tl_syscap_take(items, 8, big_endian);
    return (struct tl_syscap_jit_name){address, tl_take_c_string(items)};
}
