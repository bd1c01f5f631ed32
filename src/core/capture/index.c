/* Finds a capture's chunks. */
#include "core/capture/compression.h"
#include "core/capture/state.h"

#include <stdlib.h>

enum { HEADER = sizeof(struct tl_chunk_header), SEARCH_WINDOW = 1 << 16 };

static uint64_t end_of(const struct tl_chunk_entry *entry) {
    return entry->offset + HEADER + entry->size;
}

struct index_reader {
    struct tl_capture *capture;
    struct tl_compressor *compressor;
    struct tl_buffer payload, block;
};

/* Takes the entries of one part of the index. Their chunks must fill the file between the previous part and
 * this one, which also bounds their number. */
static bool read_index_part(struct index_reader *reader, struct tl_chunk *part, uint64_t *previous) {
    struct tl_capture *capture = reader->capture;
    struct tl_cursor in = tl_capture_read_chunk(capture, part, &reader->payload);
    *previous = tl_take_u64(&in);
    struct tl_cursor records = tl_take_block(&in, TL_MAX_BLOCK, &reader->block,
                                             (struct tl_codec){tl_decompress, reader->compressor});
    struct tl_chunk_entry before;
    if (in.failed || (*previous && !tl_capture_read_entry(capture, *previous, &before))) return false;

    uint64_t expected = *previous ? end_of(&before) : sizeof capture->header;
    union tl_record record;
    for (enum tl_record_kind kind; (kind = tl_take_record(&records, &record));) {
        if (kind != TL_RECORD_CHUNK) continue;
        if (record.chunk.offset != expected || expected >= part->entry.offset) return false;
        TL_PUSH(&capture->chunks, (struct tl_chunk){.entry = record.chunk});
        expected = end_of(&record.chunk);
    }
    return !records.failed && expected == part->entry.offset;
}

static bool read_index(struct index_reader *reader) {
    struct tl_capture *capture = reader->capture;
    uint64_t offset = 0;
    struct tl_chunk part = {0};
    if (!tl_capture_read(capture, capture->size - sizeof offset, &offset, sizeof offset) ||
        !tl_capture_read_entry(capture, offset, &part.entry) || part.entry.kind != TL_CHUNK_END ||
        end_of(&part.entry) != capture->size)
        return false;
    while (read_index_part(reader, &part, &offset)) {
        if (!offset) return true;
        if (!tl_capture_read_entry(capture, offset, &part.entry)) break;
    }
    return false;
}

/* The offset of the first valid chunk header from `offset` on, or the file's size. */
static uint64_t search_for_chunk(const struct tl_capture *capture, uint64_t offset) {
    uint8_t *window = tl_alloc(SEARCH_WINDOW, 1);
    uint64_t found = capture->size;
    for (; offset + HEADER <= capture->size && found == capture->size; offset += SEARCH_WINDOW - HEADER) {
        size_t size = TL_MIN(capture->size - offset, (uint64_t)SEARCH_WINDOW);
        if (!tl_capture_read(capture, offset, window, size)) continue;
        struct tl_chunk_entry entry;
        for (const uint8_t *at = window; (at = memmem(at, size - (size_t)(at - window), TL_CHUNK_MARKER, 4));
             at++) {
            if (!tl_capture_read_entry(capture, offset + (uint64_t)(at - window), &entry)) continue;
            found = entry.offset;
            break;
        }
    }
    tl_free(window);
    return found;
}

static void scan(struct tl_capture *capture) {
    capture->chunks.count = 0;
    capture->cut_off = true;
    for (uint64_t offset = sizeof capture->header; offset + HEADER <= capture->size;) {
        struct tl_chunk_entry entry;
        if (!tl_capture_read_entry(capture, offset, &entry)) {
            capture->damaged_parts++;
            offset = search_for_chunk(capture, offset + 1);
            continue;
        }
        offset = end_of(&entry);
        if (offset > capture->size) break;
        capture->cut_off &= entry.kind != TL_CHUNK_END;
        TL_PUSH(&capture->chunks, (struct tl_chunk){.entry = entry});
    }
    /* The file has an end chunk, so its index should have been usable: count that as damage. */
    if (!capture->cut_off && !capture->damaged_parts) capture->damaged_parts = 1;
}

static int compare_chunks(const void *left, const void *right) {
    const struct tl_chunk_entry *a = &((const struct tl_chunk *)left)->entry;
    const struct tl_chunk_entry *b = &((const struct tl_chunk *)right)->entry;
    if (a->kind != b->kind) return TL_COMPARE(a->kind, b->kind);
    return a->thread != b->thread ? TL_COMPARE(a->thread, b->thread) : TL_COMPARE(a->offset, b->offset);
}

void tl_capture_find_chunks(struct tl_capture *capture) {
    struct index_reader reader = {.capture = capture, .compressor = tl_compressor_new()};
    TL_RESERVE(&capture->chunks, 1); /* so that an empty list has an address too */
    if (!read_index(&reader)) scan(capture);
    TL_SORT(&capture->chunks, compare_chunks);
    tl_compressor_free(reader.compressor);
    tl_buffer_release(&reader.payload);
    tl_buffer_release(&reader.block);
}
