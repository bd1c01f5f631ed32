#include "tick_mutator.h"

#include "core/base/array.h"
#include "core/capture/compression.h"
#include "core/format/tick/writer.h"
#include "target.h"

#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_BLOCK = 1 << 16, WORTH_COMPRESSING = 1024, GROWTH = 64 };

struct chunk {
    struct tl_chunk_entry entry;
    struct tl_cursor payload;
};

typedef TL_ARRAY(struct chunk) chunks;

static unsigned state;
static struct tl_compressor *compressor;

static size_t below(size_t limit) {
    return (size_t)rand_r(&state) % limit;
}

/* Sums and products overflow at the ends of a type's range, which changed bytes seldom reach. */
static uint64_t changed_number(uint64_t number) {
    static const unsigned widths[] = {0, 7, 16, 24, 31, 32, 62, 63};
    switch (below(5)) {
    case 0: return below(12);
    case 1: return number + below(5) - 2;
    case 2: return UINT64_MAX - below(3);
    case 3: return (1ULL << widths[below(TL_COUNT(widths))]) - below(2);
    default: return number ^ 1ULL << below(64);
    }
}

static void put_rest(struct tl_buffer *out, struct tl_cursor in) {
    tl_put(out, in.at, in.left);
}

static void change_bytes(struct tl_buffer *out, struct tl_cursor in) {
    size_t start = out->size;
    if (in.left && below(3)) {
        size_t kept = below(in.left);
        while (kept && in.at[kept - 1] & 0x80) kept--; /* to the start of a varint */
        tl_put(out, tl_take(&in, kept), kept);
        tl_put_varint(out, changed_number(tl_take_varint(&in)));
        put_rest(out, in);
        return;
    }
    put_rest(out, in);
    tl_buffer_reserve(out, GROWTH);
    out->size = start + LLVMFuzzerMutate(out->bytes + start, in.left, in.left + GROWTH);
}

static bool take_record(struct tl_cursor *in, uint8_t *kind, struct tl_cursor *body) {
    *kind = tl_take_u8(in);
    *body = tl_take_cursor(in, tl_take_u32(in));
    return !in->failed;
}

static void change_record(struct tl_buffer *out, struct tl_cursor in) {
    uint8_t kind;
    struct tl_cursor body;
    size_t count = 0;
    for (struct tl_cursor all = in; take_record(&all, &kind, &body);) count++;
    for (size_t i = 0, chosen = below(count + !count); take_record(&in, &kind, &body); i++) {
        if (i == chosen && !below(8)) continue;
        tl_put_u8(out, kind);
        tl_put_u32(out, 0);
        size_t start = out->size;
        (i == chosen ? change_bytes : put_rest)(out, body);
        tl_set_u32(out, start - sizeof(uint32_t), (uint32_t)(out->size - start));
    }
}

static void change_payload(struct tl_buffer *out, const struct chunk *chunk) {
    uint32_t kind = chunk->entry.kind;
    struct tl_cursor in = chunk->payload;
    for (int numbers = kind == TL_CHUNK_SPANS ? 2 : kind >= TL_CHUNK_EVENTS; numbers--;) tl_take_varint(&in);
    size_t blocks = 0;
    for (struct tl_cursor all = in; all.left; blocks++) tl_skip_block(&all);
    if (!blocks || !below(12)) {
        change_bytes(out, chunk->payload);
        return;
    }
    for (size_t skipped = below(blocks); skipped--;) tl_skip_block(&in);
    tl_put(out, chunk->payload.at, chunk->payload.left - in.left);
    struct tl_buffer storage = {0}, changed = {0};
    struct tl_cursor plain =
        tl_take_block(&in, LARGEST_BLOCK, &storage, (struct tl_codec){tl_decompress, compressor});
    (kind == TL_CHUNK_CATALOG && below(12) ? change_record : change_bytes)(&changed, plain);
    tl_put_block(out, &changed,
                 (struct tl_packer){changed.size >= WORTH_COMPRESSING ? tl_compress : NULL, compressor});
    put_rest(out, in);
    tl_buffer_release(&storage);
    tl_buffer_release(&changed);
}

static void change_chunk(chunks *all, struct tl_buffer *storage) {
    struct chunk *chunk = &all->items[below(all->count)];
    /* Most chunks hold events, and most of the format lies in the others. */
    for (int i = 0; i < 2 && chunk->entry.kind >= TL_CHUNK_EVENTS; i++)
        chunk = &all->items[below(all->count)];
    struct tl_chunk_entry *entry = &chunk->entry;
    struct chunk copy = *chunk;
    switch (below(24)) {
    case 0:
        entry->kind = (uint32_t)(below(2) ? below(8) : TL_CHUNK_EVENTS + below(TL_EVENT_KINDS + 1));
        break;
    case 1: entry->flags = (uint16_t)changed_number(entry->flags); break;
    case 2: entry->thread = (uint32_t)changed_number(entry->thread); break;
    case 3: entry->first = changed_number(entry->first); break;
    case 4: entry->last = changed_number(entry->last); break;
    case 5: TL_PUSH(all, copy); break;
    case 6: *chunk = all->items[--all->count]; break;
    default:
        change_payload(storage, chunk);
        chunk->payload = tl_cursor_over(storage->bytes, storage->size);
        entry->size = (uint32_t)storage->size;
        /* Or else most changes to a time would count as damage. */
        if (entry->kind >= TL_CHUNK_EVENTS) entry->first = 0;
        if (!below(entry->kind >= TL_CHUNK_EVENTS ? 2 : 4)) entry->last = UINT64_MAX >> below(3);
    }
}

/* Without those of the index, which the writer makes anew. */
static chunks take_chunks(struct tl_cursor in) {
    chunks all = {0};
    for (struct tl_chunk_header header; in.left >= sizeof header;) {
        memcpy(&header, tl_take(&in, sizeof header), sizeof header);
        struct chunk chunk = {
            {0, header.kind, header.flags, header.size, header.thread, header.first, header.last},
            tl_take_cursor(&in, header.size)};
        if (!in.failed && header.kind != TL_CHUNK_INDEX && header.kind != TL_CHUNK_END) TL_PUSH(&all, chunk);
    }
    return all;
}

static struct tl_buffer assemble(struct tl_file_header header, const chunks *all) {
    int fd = memory_file(NULL, 0);
    struct tl_writer *writer = tl_writer_new(&(struct tl_writer_options){.fd = fd});
    TL_EACH (chunk, all) tl_write_chunk(writer, &chunk->entry, chunk->payload.at);
    if (below(8)) tl_writer_finish(writer);
    tl_writer_free(writer);
    struct tl_buffer file = read_descriptor(fd);
    close(fd);
    header.checksum = tl_file_header_checksum(&header);
    memcpy(file.bytes, &header, sizeof header);
    return file;
}

size_t mutate_tick(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    state = seed;
    if (!compressor) compressor = tl_compressor_new();
    struct tl_file_header header;
    if (size < sizeof header || !below(32)) return LLVMFuzzerMutate(bytes, size, capacity);
    memcpy(&header, bytes, sizeof header);
    if (!below(32)) LLVMFuzzerMutate((uint8_t *)&header.clock, sizeof header - 12, sizeof header - 12);
    if (!below(3)) header.id[0] = (uint8_t)below(256);
    chunks all = take_chunks(tl_cursor_over(bytes + sizeof header, size - sizeof header));
    struct tl_buffer storage = {0};
    if (all.count) change_chunk(&all, &storage);
    struct tl_buffer file = assemble(header, &all);
    size = TL_MIN(file.size, capacity);
    memcpy(bytes, file.bytes, size);
    tl_buffer_release(&file);
    tl_buffer_release(&storage);
    TL_RELEASE(&all);
    return size;
}
