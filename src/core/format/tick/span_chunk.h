/* What the encoder and the decoder of span chunks agree on. */
#ifndef TL_CORE_FORMAT_TICK_SPAN_CHUNK_H
#define TL_CORE_FORMAT_TICK_SPAN_CHUNK_H

#include "core/format/tick/chunk.h"
#include "core/format/tick/span_tally.h"

enum tl_span_op {
    TL_OP_END,
    TL_OP_ABANDON,
    TL_OP_PARK,
    TL_OP_RESUME,
    TL_OP_REPEAT,
    TL_OP_SETTLE,
    TL_OP_SETTLE_UNFINISHED,
    TL_OP_PAUSE,
    TL_OP_BEGIN, /* stored with the site's number added */
};

enum {
    TL_CHUNK_OPS = 1 << 19, /* the most in one chunk */
    /* The time between two ops is one byte: an index into the chunk's table of usual steps, or this
     * escape. */
    TL_UNUSUAL_STEP = 255,
};

/* A span's start is stored relative to `now`. */
void tl_put_span(struct tl_buffer *out, struct tl_span span, uint64_t now);
/* Fails the cursor unless the site is less than `sites`. */
struct tl_span tl_take_span(struct tl_cursor *in, size_t sites, uint64_t now);

/* Appends a chunk's summary: the figures, durations, pieces and pauses of a finished tally. Overwrites
 * `scratch`. */
void tl_put_summary(struct tl_buffer *out, const struct tl_span_tally *tally, struct tl_buffer *scratch);
/* Reads a summary into a tally in which only the sites are filled in. Damage fails the cursor. */
void tl_take_summary(struct tl_cursor *in, struct tl_span_tally *tally, uint64_t first);

#endif
