/* A growing run of bytes, written little endian. All zeros is an empty one. cursor.h reads it back. */
#ifndef TL_CORE_BASE_BUFFER_H
#define TL_CORE_BASE_BUFFER_H

#include "core/base/compiler.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct tl_buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

/* Returns the end of the buffer, with room for `more` bytes that do not count yet. */
uint8_t *tl_buffer_reserve(struct tl_buffer *buffer, size_t more);
void tl_buffer_release(struct tl_buffer *buffer);

void tl_put(struct tl_buffer *buffer, const void *bytes, size_t size);
void tl_put_u8(struct tl_buffer *buffer, uint8_t value);
void tl_put_u16(struct tl_buffer *buffer, uint16_t value);
void tl_put_u32(struct tl_buffer *buffer, uint32_t value);
void tl_put_u64(struct tl_buffer *buffer, uint64_t value);
/* Unsigned LEB128. */
void tl_put_varint(struct tl_buffer *buffer, uint64_t value);
/* Appends the number in decimal. */
void tl_put_digits(struct tl_buffer *buffer, uint64_t number);
/* Fills with `byte` up to a multiple of `step`. */
void tl_put_padding(struct tl_buffer *buffer, size_t step, uint8_t byte);
/* Overwrites four bytes that were put earlier. */
void tl_set_u32(struct tl_buffer *buffer, size_t offset, uint32_t value);

/* Appends the text without its NUL. Inline, so that a literal becomes a few stores. */
TL_ALWAYS_INLINE void tl_put_chars(struct tl_buffer *buffer, const char *text) {
    size_t size = strlen(text);
    memcpy(tl_buffer_reserve(buffer, size), text, size);
    buffer->size += size;
}

#endif
