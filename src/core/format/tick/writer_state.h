/* The private state of a writer, which its span encoders share. */
#ifndef TL_CORE_FORMAT_TICK_WRITER_STATE_H
#define TL_CORE_FORMAT_TICK_WRITER_STATE_H

#include "core/format/tick/event_chunk.h"
#include "core/format/tick/parked_spans.h"
#include "core/format/tick/writer.h"

struct tl_writer {
    int fd, error;
    const struct tl_writer_outlet *outlet;
    uint64_t size;
    struct tl_packer compress;
    struct tl_clock_point start;
    struct tl_buffer catalog, index; /* records not yet written */
    uint64_t last_index;             /* where the latest index chunk is, or 0 */
    struct tl_event_batch batches[TL_EVENT_KINDS];
    struct tl_buffer chunk;        /* the chunk that is being built */
    struct tl_buffer scratch[2];   /* for blocks before they are compressed into `chunk` */
    struct tl_parked_spans parked; /* 1 more than the `outer` of each; any thread may resume them */
    uint64_t last_span_id;
    struct tl_progress_record progress[TL_SOURCE_KINDS];
    unsigned progressed; /* a bit for each entry of `progress` that has yet to be written */
};

/* Returns the buffer to append a payload to. Gathered records go out first, since it may refer to them. */
struct tl_buffer *tl_writer_begin_chunk(struct tl_writer *writer);
/* Takes the kind, flags, thread and times from `entry`. */
void tl_writer_end_chunk(struct tl_writer *writer, struct tl_chunk_entry entry);

#endif
