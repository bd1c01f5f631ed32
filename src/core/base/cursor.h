/* The one way to read untrusted bytes. A read past the end gives zero and sets `failed`, which stays set, so
 * a parser checks once, after a whole record. Little endian. Allocates nothing. */
#ifndef TL_CORE_BASE_CURSOR_H
#define TL_CORE_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct tl_cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct tl_cursor tl_cursor_over(const void *bytes, size_t size) {
    return (struct tl_cursor){bytes, size, false};
}

static inline void tl_cursor_fail(struct tl_cursor *cursor) {
    cursor->failed = true;
    cursor->left = 0;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *tl_take(struct tl_cursor *cursor, uint64_t size) {
    if (size > cursor->left || !cursor->at) {
        if (size) tl_cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    cursor->at += size;
    cursor->left -= size;
    return bytes;
}

/* A cursor over the next `size` bytes alone. */
static inline struct tl_cursor tl_take_cursor(struct tl_cursor *cursor, uint64_t size) {
    const uint8_t *bytes = tl_take(cursor, size);
    return (struct tl_cursor){bytes, bytes ? size : 0, cursor->failed};
}

/* An unsigned integer of up to eight bytes. */
static inline uint64_t tl_take_uint(struct tl_cursor *cursor, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = tl_take(cursor, size);
    if (bytes) memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t tl_take_u8(struct tl_cursor *cursor) {
    return (uint8_t)tl_take_uint(cursor, 1);
}

static inline uint16_t tl_take_u16(struct tl_cursor *cursor) {
    return (uint16_t)tl_take_uint(cursor, 2);
}

static inline uint32_t tl_take_u32(struct tl_cursor *cursor) {
    return (uint32_t)tl_take_uint(cursor, 4);
}

static inline uint64_t tl_take_u64(struct tl_cursor *cursor) {
    return tl_take_uint(cursor, 8);
}

static inline uint64_t tl_take_leb128(struct tl_cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = tl_take_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64) value |= UINT64_MAX << (shift + 7);
        return value;
    }
    tl_cursor_fail(cursor);
    return 0;
}

static inline uint64_t tl_take_varint(struct tl_cursor *cursor) {
    return tl_take_leb128(cursor, false);
}

/* A NUL-terminated string, in place; "" on failure. */
static inline const char *tl_take_c_string(struct tl_cursor *cursor) {
    size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    const uint8_t *text = tl_take(cursor, length + 1);
    return text ? (const char *)text : "";
}

#endif
