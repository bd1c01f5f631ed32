#include "core/format/tick/chunk.h"

#include "core/base/crc32c.h"

enum { WORTH_COMPRESSING = 64, TWO_VARINTS = 20 };

uint32_t tl_file_header_checksum(const struct tl_file_header *header) {
    return tl_crc32c(header, offsetof(struct tl_file_header, checksum));
}

uint32_t tl_chunk_header_checksum(const struct tl_chunk_header *header) {
    return tl_crc32c(header, offsetof(struct tl_chunk_header, checksum));
}

static void put_block(struct tl_buffer *out, const struct tl_buffer *plain, struct tl_packer compress,
                      bool is_noise) {
    /* Compress past where the sizes will go, then close the gap. */
    uint8_t *packed = tl_buffer_reserve(out, plain->size + TWO_VARINTS) + TWO_VARINTS;
    size_t size = 0;
    if (compress.run && plain->size >= WORTH_COMPRESSING)
        size = compress.run(compress.context, packed, plain->size - 1, plain->bytes, plain->size, is_noise);
    tl_put_varint(out, plain->size);
    tl_put_varint(out, size);
    if (!size) {
        tl_put(out, plain->bytes, plain->size);
        return;
    }
    memmove(out->bytes + out->size, packed, size);
    out->size += size;
}

void tl_put_block(struct tl_buffer *out, const struct tl_buffer *plain, struct tl_packer compress) {
    put_block(out, plain, compress, false);
}

void tl_put_noise_block(struct tl_buffer *out, const struct tl_buffer *plain, struct tl_packer compress) {
    put_block(out, plain, compress, true);
}

struct tl_cursor tl_take_block(struct tl_cursor *in, size_t limit, struct tl_buffer *storage,
                               struct tl_codec decompress) {
    size_t size = tl_take_below(in, limit);
    uint64_t packed_size = tl_take_varint(in);
    if (!packed_size) return tl_take_cursor(in, size);

    const uint8_t *packed = tl_take(in, packed_size);
    storage->size = 0;
    if (packed && size && decompress.run &&
        decompress.run(decompress.context, tl_buffer_reserve(storage, size), size, packed, packed_size) ==
            size)
        return tl_cursor_over(storage->bytes, size);
    tl_cursor_fail(in);
    return *in;
}

void tl_skip_block(struct tl_cursor *in) {
    uint64_t size = tl_take_varint(in);
    uint64_t packed_size = tl_take_varint(in);
    tl_take(in, packed_size ? packed_size : size);
}
