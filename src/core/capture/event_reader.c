#include "core/capture/event_reader.h"

void tl_event_reader_open(struct tl_event_reader *reader, const struct tl_capture *capture,
                          struct tl_chunk *chunk, struct tl_compressor *compressor) {
    reader->chunk = chunk;
    tl_event_decoder_open(&reader->decoder, chunk->entry.kind - TL_CHUNK_EVENTS,
                          tl_capture_read_chunk(capture, chunk, &reader->payload),
                          (struct tl_codec){tl_decompress, compressor});
    if (reader->decoder.failed) chunk->damaged = true;
}

bool tl_event_reader_next(struct tl_event_reader *reader, struct tl_event *event) {
    struct tl_chunk *chunk = reader->chunk;
    while (tl_event_decoder_next(&reader->decoder, event)) {
        if (event->time >= chunk->entry.first && event->time <= chunk->entry.last) return true;
        /* Chunks are chosen and merged by their bounds, so such an event would come out of order. */
        chunk->damaged = true;
    }
    if (reader->decoder.failed) chunk->damaged = true;
    return false;
}

size_t tl_event_reader_bytes(const struct tl_event_reader *reader) {
    size_t bytes = reader->payload.capacity;
    for (size_t i = 0; i < TL_MAX_FIELDS; i++) bytes += reader->decoder.storage[i].capacity;
    return bytes;
}

void tl_event_reader_release(struct tl_event_reader *reader) {
    tl_buffer_release(&reader->payload);
    tl_event_decoder_release(&reader->decoder);
}
