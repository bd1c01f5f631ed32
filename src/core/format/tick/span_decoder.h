/* Reads one span chunk, which needs no other. Times are ticks, and sites are numbers within the chunk. */
#ifndef TL_CORE_FORMAT_TICK_SPAN_DECODER_H
#define TL_CORE_FORMAT_TICK_SPAN_DECODER_H

#include "core/format/tick/span_chunk.h"
#include "core/format/tick/span_encoder.h"

struct tl_span_event {
    enum tl_span_op op;
    uint64_t time;
    struct tl_span span;         /* begin and repeat set only its site; resume and settle set all of it */
    uint64_t duration;           /* for settle, and for a pause, which starts at `time` */
    enum tl_pause_reason reason; /* for a pause */
};

/* All zeros is ready to open, and it can be opened again. */
struct tl_span_decoder {
    uint64_t sequence; /* counts its thread's chunks from 0, so that a missing one shows */
    uint64_t first, last;
    size_t depth_at_end;
    TL_ARRAY(uint32_t) sites;      /* ids, by number */
    TL_ARRAY(struct tl_span) open; /* the spans open at the chunk's start, outermost first */
    TL_ARRAY(uint64_t) open_ids;   /* the stored ids of those spans */
    bool failed;                   /* the chunk is malformed */

    struct tl_codec decompress;
    struct tl_cursor summary, body, ops, operands, codes, exact_steps, id_bases;
    struct tl_buffer storage[5];
    uint32_t usual_steps[TL_UNUSUAL_STEP];
    uint64_t now, pause_end;
    size_t depth;
    uint64_t op_count,
        next_based_at;         /* the latter is the index of the next op that changes the base of ids */
    uint64_t id_base, id_mask; /* the mask is 0 in a chunk that stores no ids */
};

/* Reads the fields above `failed`. The payload must outlive the decoding. */
bool tl_span_decoder_open(struct tl_span_decoder *decoder, const struct tl_chunk_entry *entry,
                          struct tl_cursor payload, struct tl_codec decompress);
void tl_span_decoder_release(struct tl_span_decoder *decoder);

/* Unpacks the events, and goes to the first. */
void tl_span_decoder_rewind(struct tl_span_decoder *decoder);
/* False at the end, or at damage, which sets `failed`. Never pops an empty stack or names an unknown site. */
bool tl_span_decoder_next(struct tl_span_decoder *decoder, struct tl_span_event *event);

void tl_span_decoder_rebase(struct tl_span_decoder *decoder, uint64_t index);

/* The stored id, for tl_span_id, of the span that the latest event has begun, resumed or settled. It is apart
 * from the event because most readers need none. */
static inline uint64_t tl_span_decoder_id(struct tl_span_decoder *decoder) {
    uint64_t index = decoder->op_count - decoder->codes.left - 1;
    if (TL_UNLIKELY(index >= decoder->next_based_at)) tl_span_decoder_rebase(decoder, index);
    return (decoder->id_base + index) & decoder->id_mask;
}

/* Fills `tally` from the summary, whatever its range. False if the chunk has none, or is malformed. */
bool tl_span_decoder_summary(struct tl_span_decoder *decoder, struct tl_span_tally *tally);
/* Fills `tally` from the events, for its range, and leaves the spans open at the end on its stack. */
bool tl_span_decoder_replay(struct tl_span_decoder *decoder, struct tl_span_tally *tally);

#endif
