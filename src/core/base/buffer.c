#include "core/base/buffer.h"

#include "core/base/array.h"
#include "core/base/decimal.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied as they lie in memory");

uint8_t *tl_buffer_reserve(struct tl_buffer *buffer, size_t more) {
    if (!buffer->bytes || more > buffer->capacity - buffer->size)
        buffer->bytes = tl_array_grow(buffer->bytes, &buffer->capacity, buffer->size + more, 1);
    return buffer->bytes + buffer->size;
}

void tl_buffer_release(struct tl_buffer *buffer) {
    tl_free(buffer->bytes);
    *buffer = (struct tl_buffer){0};
}

void tl_put(struct tl_buffer *buffer, const void *bytes, size_t size) {
    if (!size) return;
    memcpy(tl_buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

void tl_put_u8(struct tl_buffer *buffer, uint8_t value) {
    tl_put(buffer, &value, sizeof value);
}

void tl_put_u16(struct tl_buffer *buffer, uint16_t value) {
    tl_put(buffer, &value, sizeof value);
}

void tl_put_u32(struct tl_buffer *buffer, uint32_t value) {
    tl_put(buffer, &value, sizeof value);
}

void tl_put_u64(struct tl_buffer *buffer, uint64_t value) {
    tl_put(buffer, &value, sizeof value);
}

void tl_put_varint(struct tl_buffer *buffer, uint64_t value) {
    uint8_t *out = tl_buffer_reserve(buffer, 10);
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    buffer->size = (size_t)(out - buffer->bytes);
}

void tl_put_digits(struct tl_buffer *buffer, uint64_t number) {
    char *at = (char *)tl_buffer_reserve(buffer, TL_MOST_DIGITS);
    buffer->size += (size_t)(tl_spell_decimal(at, number) - at);
}

void tl_put_padding(struct tl_buffer *buffer, size_t step, uint8_t byte) {
    while (buffer->size % step) tl_put_u8(buffer, byte);
}

void tl_set_u32(struct tl_buffer *buffer, size_t offset, uint32_t value) {
    memcpy(buffer->bytes + offset, &value, sizeof value);
}
