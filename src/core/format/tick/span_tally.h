/* A tally follows one thread's stack through a chunk and adds up each site's figures. The encoder runs it to
 * make a chunk's summary, and readers run it where a summary will not do, so the two cannot disagree. Times
 * are ticks. Sites are numbered within the chunk, from 0. */
#ifndef TL_CORE_FORMAT_TICK_SPAN_TALLY_H
#define TL_CORE_FORMAT_TICK_SPAN_TALLY_H

#include "core/base/array.h"
#include "core/base/compiler.h"
#include "core/base/histogram.h"

#include <stdbool.h>

struct tl_span {
    uint32_t site;
    uint64_t start;
    /* For a recursive call, 1 more than the start of the nearest call of the same site around it; else 0.
     * Its time is part of a range's total only if that call is not. */
    uint64_t outer;
};

enum tl_piece_kind {
    TL_PIECE_FINISHED,
    TL_PIECE_FINISHED_PAUSED, /* with a pause of the profiler's inside */
    TL_PIECE_UNFINISHED,
    TL_PIECE_OPEN, /* at the chunk's end */
    TL_PIECE_PARKED,
    TL_PIECE_UNPARKED,
    TL_PIECE_RECURSION, /* the summed duration of the calls within this chunk that have this `outer` */
    TL_PIECE_KINDS
};

/* A piece is one chunk's share of a span that cannot be added up within that chunk, such as one that began
 * earlier. Readers add it to the figures if the span starts in their range. */
struct tl_span_piece {
    struct tl_span span;
    enum tl_piece_kind kind;
    uint64_t self, duration;
};

struct tl_span_figures {
    uint64_t calls, unfinished;
    uint64_t total, self;
    uint64_t unfinished_total; /* the part of `total` that is only a lower bound */
    uint64_t parked;           /* spans parked less spans unparked, in two's complement */
    uint64_t max, max_start;
    bool max_paused;
};

struct tl_site_tally {
    struct tl_span_figures figures;
    uint64_t innermost; /* the `outer` of a call that would begin now */
    size_t recursion;   /* 1 more than the index of its latest TL_PIECE_RECURSION */
    uint32_t id;        /* the site's id in the capture */
    uint32_t threshold; /* for the encoder: a shorter call cannot be among the site's longest */
};

struct tl_tallied_span {
    struct tl_span span;
    uint64_t self;
    uint64_t shadowed; /* its site's `innermost`, to restore when it is popped */
    uint64_t id;       /* only the encoder sets it */
};

struct tl_bucket_count {
    uint32_t site;
    uint32_t bucket : 12, count : 20;
};

struct tl_span_tally {
    uint64_t since, until; /* spans that start outside are left out */
    uint64_t first;        /* spans that started earlier become pieces instead of figures */
    uint64_t now, pause_end;
    uint64_t paused; /* the sum of the pauses that start in the range */
    TL_ARRAY(struct tl_tallied_span) stack;
    TL_ARRAY(struct tl_site_tally) sites;
    TL_ARRAY(struct tl_bucket_count) durations; /* of finished spans; a bucket may come many times */
    TL_ARRAY(struct tl_span_piece) pieces;
};

static inline bool tl_piece_is_finished(const struct tl_span_piece *piece) {
    return piece->kind <= TL_PIECE_FINISHED_PAUSED;
}

/* Counts a piece of a span that starts in a range, which begins at `since`. */
TL_ALWAYS_INLINE void tl_figures_add_piece(struct tl_span_figures *figures, const struct tl_span_piece *piece,
                                           uint64_t since) {
    uint64_t total = piece->span.outer <= since ? piece->duration : 0;
    figures->self += piece->self;
    figures->total += total;
    figures->parked += (uint64_t)(piece->kind == TL_PIECE_PARKED) - (piece->kind == TL_PIECE_UNPARKED);
    if (piece->kind == TL_PIECE_UNFINISHED) {
        figures->calls++;
        figures->unfinished++;
        figures->unfinished_total += total;
    }
    if (!tl_piece_is_finished(piece)) return;
    figures->calls++;
    if (TL_LIKELY(piece->duration < figures->max)) return;
    figures->max = piece->duration;
    figures->max_start = piece->span.start;
    figures->max_paused = piece->kind == TL_PIECE_FINISHED_PAUSED;
}

/* Empties the tally, and keeps its memory and its range. */
void tl_tally_reset(struct tl_span_tally *tally);
void tl_tally_release(struct tl_span_tally *tally);
/* Adds a site, and returns its number. */
uint32_t tl_tally_add_site(struct tl_span_tally *tally, uint32_t id);
void tl_tally_note_recursion(struct tl_span_tally *tally, struct tl_span span, uint64_t duration);

TL_ALWAYS_INLINE void tl_tally_count(struct tl_span_tally *tally, struct tl_span_piece piece) {
    struct tl_span span = piece.span;
    bool finished = tl_piece_is_finished(&piece);
    bool outer_is_earlier = span.outer - 1 < tally->first;
    if (TL_UNLIKELY(span.start < tally->first || span.start > tally->now ||
                    (outer_is_earlier && piece.kind == TL_PIECE_UNFINISHED))) {
        TL_PUSH(&tally->pieces, piece);
        return;
    }
    if (span.start < tally->since || span.start >= tally->until) return;
    tl_figures_add_piece(&tally->sites.items[span.site].figures, &piece, tally->since);
    if (!finished) return;
    TL_PUSH(&tally->durations, (struct tl_bucket_count){span.site, tl_bucket_of(piece.duration), 1});
    if (TL_UNLIKELY(outer_is_earlier)) tl_tally_note_recursion(tally, span, piece.duration);
}

/* Gives the time since the last event to the span on top. */
TL_ALWAYS_INLINE void tl_tally_advance(struct tl_span_tally *tally, uint64_t time) {
    if (tally->stack.count) TL_LAST(&tally->stack).self += time - tally->now;
    tally->now = time;
}

TL_ALWAYS_INLINE void tl_tally_push(struct tl_span_tally *tally, struct tl_span span) {
    uint64_t *innermost = &tally->sites.items[span.site].innermost;
    TL_PUSH(&tally->stack, (struct tl_tallied_span){span, .shadowed = *innermost});
    *innermost = span.start + 1;
}

TL_ALWAYS_INLINE void tl_tally_begin(struct tl_span_tally *tally, uint32_t site) {
    tl_tally_push(tally, (struct tl_span){site, tally->now, tally->sites.items[site].innermost});
}

/* Takes the top span off the stack, as FINISHED, UNFINISHED or PARKED. */
TL_ALWAYS_INLINE void tl_tally_pop(struct tl_span_tally *tally, enum tl_piece_kind kind) {
    const struct tl_tallied_span *top = &tally->stack.items[--tally->stack.count];
    tally->sites.items[top->span.site].innermost = top->shadowed;
    uint64_t duration = kind == TL_PIECE_PARKED ? 0 : tally->now - top->span.start;
    if (kind == TL_PIECE_FINISHED)
        kind = tally->pause_end > top->span.start ? TL_PIECE_FINISHED_PAUSED : TL_PIECE_FINISHED;
    tl_tally_count(tally, (struct tl_span_piece){top->span, kind, top->self, duration});
}

void tl_tally_repeat(struct tl_span_tally *tally, uint32_t site);
void tl_tally_resume(struct tl_span_tally *tally, struct tl_span span);
void tl_tally_settle(struct tl_span_tally *tally, struct tl_span span, uint64_t duration, bool finished);
void tl_tally_pause(struct tl_span_tally *tally, uint64_t duration);
/* Call this once, at the chunk's end. It counts the self time of the spans that are still open, and merges
 * most of the `durations` entries that share a site and bucket. */
void tl_tally_finish(struct tl_span_tally *tally);

#endif
