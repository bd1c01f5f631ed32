/* Makes one thread's digests while its spans are encoded, and writes them. Times are ticks. */
#ifndef TL_CORE_FORMAT_TICK_SPAN_DIGESTER_H
#define TL_CORE_FORMAT_TICK_SPAN_DIGESTER_H

#include "core/format/tick/span_digest.h"
#include "core/format/tick/span_tally.h"
#include "core/format/tick/writer.h"

enum { TL_DIGEST_LEVELS = 6 };

/* The last box of a row, which spans are still being added to. It takes the site of its first span. */
struct tl_last_box {
    uint64_t limit; /* a span that ends before this joins it */
    struct tl_box box;
    uint64_t entered; /* when a span was last resumed in this row */
    uint64_t paused;  /* the profiler's pauses within the span that is open in this row */
};

struct tl_digest_run {
    struct tl_digest digest;
    uint64_t first, last, ops;
    uint32_t parts; /* span chunks, or runs of the level below */
};

/* Set `writer` and `thread`, and leave the rest zero. */
struct tl_digester {
    struct tl_writer *writer;
    uint32_t thread;
    uint64_t first_end; /* the end of the first span in the first level's run */
    uint64_t pause_end;
    struct tl_last_box last_boxes[TL_MOST_ROWS + 1]; /* all deeper rows share the last */
    struct tl_digest_run runs[TL_DIGEST_LEVELS];
    TL_ARRAY(size_t) place_of_number;
};

TL_ALWAYS_INLINE struct tl_last_box *tl_digester_last_box(struct tl_digester *digester, size_t depth) {
    return &digester->last_boxes[TL_MIN(depth, (size_t)TL_MOST_ROWS)];
}

TL_ALWAYS_INLINE void tl_last_box_join(struct tl_last_box *last, uint64_t end) {
    last->box.count++;
    last->box.end = end;
}

/* Adds a span that has left the stack. `kind` is FINISHED, UNFINISHED or PARKED. */
void tl_digester_add(struct tl_digester *digester, struct tl_site_tally *site, size_t depth, uint64_t start,
                     uint64_t end, enum tl_piece_kind kind);

/* The fast path of tl_digester_add, for a span that finished, was never parked and held no pause. */
TL_ALWAYS_INLINE void tl_digester_add_plain(struct tl_digester *digester, struct tl_site_tally *site,
                                            size_t depth, uint64_t start, uint64_t end) {
    struct tl_last_box *last = tl_digester_last_box(digester, depth);
    if (TL_UNLIKELY(end >= last->limit || end - start >= site->threshold)) {
        tl_digester_add(digester, site, depth, start, end, TL_PIECE_FINISHED);
        return;
    }
    tl_last_box_join(last, end);
}

/* Notes that the profiler held the thread up. `open` is the number of open spans. */
void tl_digester_pause(struct tl_digester *digester, size_t open, uint64_t start, uint64_t end);
/* Call this after each span chunk, with its finished tally. */
void tl_digester_end_chunk(struct tl_digester *digester, const struct tl_span_tally *tally, size_t ops);
/* Writes the remaining digests, and releases the digester. */
void tl_digester_close(struct tl_digester *digester);

#endif
