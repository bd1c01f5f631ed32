/* core/format encodes and decodes files, a folder for each format: tick is tickline's own, prof is
 * easy_profiler's and syscap is Sysprof's. It runs on its caller's thread, in the recorder, the tools and
 * profiled programs.
 *
 * This header has the container of a .tick file: its header, its chunks and the compressed blocks inside
 * them. */
#ifndef TL_CORE_FORMAT_TICK_CHUNK_H
#define TL_CORE_FORMAT_TICK_CHUNK_H

#include "core/base/buffer.h"
#include "core/base/cursor.h"

#define TL_FILE_MAGIC "\x89TICK\r\n\x1a"
#define TL_CHUNK_MARKER "\xf1TLc"

enum {
    TL_FORMAT_VERSION = 1,
    TL_MAX_PAYLOAD = 1 << 27, /* of a chunk */
    TL_MAX_BLOCK = 1 << 23,   /* once it is unpacked; span chunks have larger ones */
    TL_MAX_ID = 1 << 24,
};

struct tl_file_header {
    char magic[8];
    uint32_t version;
    uint32_t clock; /* a tl_clock */
    uint8_t id[16];
    uint64_t start_ticks, start_monotonic_ns, start_unix_ns;
    uint32_t reserved;
    uint32_t checksum; /* of the bytes before it */
};
_Static_assert(sizeof(struct tl_file_header) == 64, "on-disk layout; update docs/format.md too");

enum tl_chunk_kind {
    TL_CHUNK_CATALOG = 1,
    TL_CHUNK_SPANS,
    TL_CHUNK_INDEX,
    TL_CHUNK_END,         /* the last index */
    TL_CHUNK_TOTALS,      /* of a flight recording */
    TL_CHUNK_DIGEST,      /* summarises consecutive span chunks; `flags` is the digest's level */
    TL_CHUNK_KINDS,       /* the number of kinds above */
    TL_CHUNK_EVENTS = 64, /* plus a tl_event_kind */
};

/* This flag marks a span chunk that resumes or settles a parked span, and so matters to earlier ranges
 * too. */
enum { TL_CHUNK_UNPARKS = 1 };

struct tl_chunk_header {
    char marker[4];
    uint16_t kind, flags;
    uint32_t size;   /* of the payload that follows */
    uint32_t thread; /* 0 unless the chunk is about one thread */
    uint64_t first, last;
    uint32_t payload_checksum;
    uint32_t checksum; /* of the bytes before it */
};
_Static_assert(sizeof(struct tl_chunk_header) == 40, "on-disk layout; update docs/format.md too");

/* What the index says about a chunk. */
struct tl_chunk_entry {
    uint64_t offset;
    uint32_t kind, flags, size, thread;
    uint64_t first, last;
};

uint32_t tl_file_header_checksum(const struct tl_file_header *header);
uint32_t tl_chunk_header_checksum(const struct tl_chunk_header *header);

/* Callbacks that compress and decompress with zstd. `run` returns the size of its output, or 0 for failure.
 * `is_noise` marks data such as time steps, in which some bytes are commoner than others but sequences hardly
 * repeat. */
struct tl_packer {
    size_t (*run)(void *context, void *out, size_t capacity, const void *in, size_t size, bool is_noise);
    void *context;
};

struct tl_codec {
    size_t (*run)(void *context, void *out, size_t capacity, const void *in, size_t size);
    void *context;
};

/* Appends `plain` as a block, compressed if that makes it smaller. */
void tl_put_block(struct tl_buffer *out, const struct tl_buffer *plain, struct tl_packer compress);
void tl_put_noise_block(struct tl_buffer *out, const struct tl_buffer *plain, struct tl_packer compress);
/* A cursor over the next block's plain bytes, which lie in `in` or in `storage`. Damage, or a size that is
 * not under `limit`, fails both cursors. */
struct tl_cursor tl_take_block(struct tl_cursor *in, size_t limit, struct tl_buffer *storage,
                               struct tl_codec decompress);
void tl_skip_block(struct tl_cursor *in);

/* A difference that may be negative, as a varint with the sign in its lowest bit. */
static inline uint64_t tl_zigzag(uint64_t difference) {
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline void tl_put_signed(struct tl_buffer *out, uint64_t difference) {
    tl_put_varint(out, tl_zigzag(difference));
}

static inline uint64_t tl_take_signed(struct tl_cursor *in) {
    uint64_t folded = tl_take_varint(in);
    return (folded >> 1) ^ (0 - (folded & 1));
}

/* A varint that fails the cursor unless it is less than `limit`. */
static inline uint32_t tl_take_below(struct tl_cursor *in, uint64_t limit) {
    uint64_t value = tl_take_varint(in);
    if (value < limit) return (uint32_t)value;
    tl_cursor_fail(in);
    return 0;
}

#endif
