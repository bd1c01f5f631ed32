/* Reads the events of one chunk, as they were written, and marks the chunk if it is damaged. */
#ifndef TL_CORE_CAPTURE_EVENT_READER_H
#define TL_CORE_CAPTURE_EVENT_READER_H

#include "core/capture/chunk_reader.h"
#include "core/capture/compression.h"
#include "core/format/tick/event_chunk.h"

/* All zeros is ready to open, and it can be opened again. */
struct tl_event_reader {
    struct tl_chunk *chunk;
    struct tl_buffer payload;
    struct tl_event_decoder decoder;
};

void tl_event_reader_open(struct tl_event_reader *reader, const struct tl_capture *capture,
                          struct tl_chunk *chunk, struct tl_compressor *compressor);
/* False at the end. The event borrows from the reader until that is opened again. */
bool tl_event_reader_next(struct tl_event_reader *reader, struct tl_event *event);
/* The bytes of memory that the reader holds. */
size_t tl_event_reader_bytes(const struct tl_event_reader *reader);
void tl_event_reader_release(struct tl_event_reader *reader);

#endif
