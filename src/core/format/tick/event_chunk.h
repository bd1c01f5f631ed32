/* A chunk of events of one kind. Each field is a column, compressed apart from the others. */
#ifndef TL_CORE_FORMAT_TICK_EVENT_CHUNK_H
#define TL_CORE_FORMAT_TICK_EVENT_CHUNK_H

#include "core/format/tick/events.h"
#include "core/format/tick/fields.h"

/* All zeros is an empty one. */
struct tl_event_batch {
    struct tl_buffer columns[TL_MAX_FIELDS];
    uint64_t previous[TL_MAX_FIELDS];
    uint64_t count, first, last;
};

/* Returns whether the batch is now big enough for a chunk. */
bool tl_event_batch_add(struct tl_event_batch *batch, const struct tl_event *event);
/* Appends the chunk's payload to `out`, and empties the batch. */
void tl_event_batch_pack(struct tl_event_batch *batch, enum tl_event_kind kind, struct tl_buffer *out,
                         struct tl_packer compress);
void tl_event_batch_release(struct tl_event_batch *batch);

/* A lone event is encoded by itself, outside any chunk, to be kept in memory. The decoded event points into
 * the cursor's bytes, which must have come from tl_put_lone_event. */
void tl_put_lone_event(struct tl_buffer *out, const struct tl_event *event);
void tl_take_lone_event(struct tl_cursor *in, struct tl_event *event);

/* All zeros is ready to open, and it can be opened again. */
struct tl_event_decoder {
    enum tl_event_kind kind;
    uint64_t left;
    bool failed;
    size_t column_count;
    struct tl_cursor columns[TL_MAX_FIELDS];
    uint64_t previous[TL_MAX_FIELDS];
    struct tl_buffer storage[TL_MAX_FIELDS];
};

void tl_event_decoder_open(struct tl_event_decoder *decoder, enum tl_event_kind kind,
                           struct tl_cursor payload, struct tl_codec decompress);
/* False at the end, or at damage, which sets `failed`. The event borrows from the decoder and the payload. */
bool tl_event_decoder_next(struct tl_event_decoder *decoder, struct tl_event *event);
void tl_event_decoder_release(struct tl_event_decoder *decoder);

/* Lists the threads of the events that a decoder has yet to give, by reading just the thread column. Damage
 * reads as thread 0. */
struct tl_thread_runs {
    struct tl_cursor column;
    uint64_t left;
};

struct tl_thread_run {
    uint32_t thread, events; /* `events` consecutive events belong to `thread` */
};

struct tl_thread_runs tl_event_decoder_threads(const struct tl_event_decoder *decoder);
/* False at the end. */
bool tl_next_thread_run(struct tl_thread_runs *runs, struct tl_thread_run *run);

#endif
