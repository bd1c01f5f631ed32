#include "output/export/protobuf.h"

#include "core/base/memory.h"
#include "core/base/utf8.h"

#include <string.h>

enum wire_type { VARINT, FIXED_64, SIZED };

static void put_tag(struct tl_buffer *out, uint32_t field, enum wire_type type) {
    tl_put_varint(out, (uint64_t)field << 3 | type);
}

void tl_proto_number(struct tl_buffer *out, uint32_t field, uint64_t value) {
    put_tag(out, field, VARINT);
    tl_put_varint(out, value);
}

void tl_proto_fixed64(struct tl_buffer *out, uint32_t field, uint64_t value) {
    put_tag(out, field, FIXED_64);
    tl_put(out, &value, sizeof value);
}

void tl_proto_double(struct tl_buffer *out, uint32_t field, double value) {
    put_tag(out, field, FIXED_64);
    tl_put(out, &value, sizeof value);
}

void tl_proto_bytes(struct tl_buffer *out, uint32_t field, const void *bytes, size_t size) {
    put_tag(out, field, SIZED);
    tl_put_varint(out, size);
    tl_put(out, bytes, size);
}

void tl_proto_text(struct tl_buffer *out, uint32_t field, const char *text) {
    char *valid = tl_valid_utf8(text);
    tl_proto_bytes(out, field, valid, strlen(valid));
    tl_free(valid);
}

/* Leaves one byte for the size, which is enough for most messages. */
size_t tl_proto_open(struct tl_buffer *out, uint32_t field) {
    put_tag(out, field, SIZED);
    tl_put_varint(out, 0);
    return out->size;
}

void tl_proto_close(struct tl_buffer *out, size_t start) {
    size_t size = out->size - start;
    size_t more = 0;
    for (size_t rest = size >> 7; rest; rest >>= 7) more++;
    if (more) {
        tl_buffer_reserve(out, more);
        memmove(out->bytes + start + more, out->bytes + start, size);
    }
    out->size = start - 1;
    tl_put_varint(out, size);
    out->size += size;
}
