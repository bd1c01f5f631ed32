/* Finds, reads and checks single chunks. The walks are built on this. */
#ifndef TL_CORE_CAPTURE_CHUNK_READER_H
#define TL_CORE_CAPTURE_CHUNK_READER_H

#include "core/capture/capture.h"

#include <stdatomic.h>

struct tl_chunk {
    struct tl_chunk_entry entry;
    atomic_bool damaged; /* set by the first reader that finds the damage */
};

struct tl_chunk_run {
    struct tl_chunk *begin, *end;
};

/* The chunks of a kind, by thread and then as in the file. */
struct tl_chunk_run tl_capture_chunks(const struct tl_capture *capture, uint32_t kind);
struct tl_chunk_run tl_capture_thread_chunks(const struct tl_capture *capture, uint32_t kind,
                                             uint32_t thread);

/* Whether all `size` bytes could be read. */
bool tl_capture_read(const struct tl_capture *capture, uint64_t offset, void *bytes, size_t size);
/* Whether a valid chunk header lies at `offset`. Its payload may reach past the end of the file. */
bool tl_capture_read_entry(const struct tl_capture *capture, uint64_t offset, struct tl_chunk_entry *entry);
/* The chunk's payload, in `storage`. A failed cursor if it is damaged, which marks it so. */
struct tl_cursor tl_capture_read_chunk(const struct tl_capture *capture, struct tl_chunk *chunk,
                                       struct tl_buffer *storage);

#endif
