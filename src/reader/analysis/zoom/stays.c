#include "reader/analysis/zoom/stays.h"

void tl_stays_init(struct tl_stays *stays, const struct tl_capture *capture) {
    static const struct tl_selection everything = {.until = UINT64_MAX};
    tl_span_reader_init(&stays->reader, capture, &everything);
}

void tl_stays_release(struct tl_stays *stays) {
    tl_span_reader_release(&stays->reader);
    TL_RELEASE(&stays->stack);
    TL_RELEASE(&stays->resumed);
}

/* While a stay is open, its `paused` is the thread's sum at its start. */
TL_ALWAYS_INLINE void push(struct tl_stays *stays, uint32_t number, uint64_t start, uint64_t entered) {
    TL_PUSH(&stays->stack, (struct tl_stay){.start = start,
                                            .entered = entered,
                                            .paused = stays->paused,
                                            .site = stays->reader.decoder.sites.items[number],
                                            .depth = (uint32_t)stays->stack.count});
}

TL_ALWAYS_INLINE void pop(struct tl_stays *stays, enum tl_span_op ending, uint64_t time) {
    struct tl_stay *stay = &stays->stack.items[--stays->stack.count];
    if (stay->entered >= stays->until || (time <= stays->since && stay->entered < stays->since)) return;
    stay->end = TL_MAX(time, stay->entered);
    stay->paused = TL_MIN(stays->paused - stay->paused, stay->end - stay->entered);
    stay->thread = stays->thread;
    stay->ending = ending;
    stays->take(stays->context, stay);
}

/* How many of the open spans the reader's chunk starts with. */
static size_t carried_on(const struct tl_stays *stays) {
    const struct tl_span_decoder *decoder = &stays->reader.decoder;
    size_t depth = 0;
    for (; depth < TL_MIN(stays->stack.count, decoder->open.count); depth++) {
        const struct tl_span *span = &decoder->open.items[depth];
        const struct tl_stay *stay = &stays->stack.items[depth];
        if (span->start != stay->start || decoder->sites.items[span->site] != stay->site) break;
    }
    return depth;
}

/* Makes the stack match the spans that are open at the chunk's start. Those that it adds were entered at
 * `earliest` or later. */
static void take_outline(struct tl_stays *stays, uint64_t earliest) {
    const struct tl_span_decoder *decoder = &stays->reader.decoder;
    for (size_t kept = carried_on(stays); stays->stack.count > kept;) pop(stays, TL_OP_ABANDON, stays->now);
    while (stays->stack.count < decoder->open.count) {
        const struct tl_span *span = &decoder->open.items[stays->stack.count];
        size_t depth = stays->stack.count;
        if (depth) earliest = TL_MAX(earliest, TL_LAST(&stays->stack).entered);
        if (depth < stays->resumed.count) earliest = TL_MAX(earliest, stays->resumed.items[depth]);
        push(stays, span->site, span->start, TL_MAX(span->start, earliest));
    }
    stays->resumed.count = 0;
    stays->now = decoder->first;
}

static void take_events(struct tl_stays *stays, struct tl_chunk *chunk) {
    struct tl_span_decoder *decoder = &stays->reader.decoder;
    tl_span_decoder_rewind(decoder);
    for (struct tl_span_event event = {0}; tl_span_decoder_next(decoder, &event);) {
        if (event.op == TL_OP_BEGIN) {
            push(stays, event.span.site, event.time, event.time);
        } else if (event.op <= TL_OP_PARK) {
            pop(stays, event.op, event.time);
        } else if (event.op == TL_OP_RESUME) {
            push(stays, event.span.site, event.span.start, event.time);
        } else if (event.op == TL_OP_PAUSE) {
            stays->paused += event.duration;
        }
    }
    stays->now = decoder->now;
    if (decoder->failed) chunk->damaged = true;
}

void tl_stays_decode(struct tl_stays *stays, struct tl_chunk *chunk) {
    if (!tl_span_reader_open(&stays->reader, chunk)) return;
    stays->thread = chunk->entry.thread;
    take_outline(stays, 0);
    take_events(stays, chunk);
}

void tl_stays_skip(struct tl_stays *stays, const struct tl_digest *digest) {
    stays->stack.count = stays->resumed.count = 0;
    TL_EACH (time, &digest->resumed) TL_PUSH(&stays->resumed, *time);
}

/* Opens the first intact chunk of the run, if it has one. */
static struct tl_chunk *open_first(struct tl_stays *stays, struct tl_chunk_run run) {
    for (; run.begin != run.end; run.begin++)
        if (!run.begin->damaged && tl_span_reader_open(&stays->reader, run.begin)) return run.begin;
    return NULL;
}

/* The last chunk that starts with the top span open, as the run's first does. Most spans end soon, and most
 * of the others last until the thread's end. */
static struct tl_chunk *find_ending(struct tl_stays *stays, struct tl_chunk_run run) {
    for (size_t tries = 0; run.end - run.begin > 1; tries++) {
        struct tl_chunk *probe = run.begin + (run.end - run.begin) / 2;
        if (tries < 2) probe = tries ? run.end - 1 : run.begin + 1;
        struct tl_chunk *sound = open_first(stays, (struct tl_chunk_run){probe, run.end});
        if (sound && carried_on(stays) == stays->stack.count)
            run.begin = sound;
        else
            run.end = probe;
    }
    return run.begin;
}

/* Ends the spans whose ends are in the summary of the reader's chunk. Returns whether there were any. */
static bool end_by_summary(struct tl_stays *stays) {
    struct tl_span_tally tally = {0};
    size_t depth = stays->stack.count;
    if (tl_span_decoder_summary(&stays->reader.decoder, &tally)) {
        TL_EACH (piece, &tally.pieces) { /* in the order of their ends */
            if (!stays->stack.count) break;
            const struct tl_stay *top = &TL_LAST(&stays->stack);
            if (piece->span.start != top->start || tally.sites.items[piece->span.site].id != top->site)
                continue;
            if (piece->kind == TL_PIECE_PARKED) break;
            if (piece->kind > TL_PIECE_UNFINISHED) continue;
            pop(stays, tl_piece_is_finished(piece) ? TL_OP_END : TL_OP_ABANDON, top->start + piece->duration);
        }
    }
    tl_tally_release(&tally);
    return stays->stack.count < depth;
}

static void drop_unwanted(struct tl_stays *stays) {
    while (stays->stack.count && TL_LAST(&stays->stack).entered >= stays->until) stays->stack.count--;
    while (stays->stack.count > TL_MOST_ROWS + 1) pop(stays, TL_OP_ABANDON, stays->now);
}

/* Ends at least the top span, in the chunk that is the last to start with it. */
static void end_in(struct tl_stays *stays, struct tl_chunk *chunk) {
    size_t depth = stays->stack.count;
    if (tl_span_reader_open(&stays->reader, chunk) && !end_by_summary(stays)) {
        take_outline(stays, stays->until);
        take_events(stays, chunk);
        drop_unwanted(stays);
    }
    while (stays->stack.count >= depth) pop(stays, TL_OP_ABANDON, stays->now);
}

void tl_stays_finish(struct tl_stays *stays, struct tl_chunk_run rest) {
    struct tl_chunk *chunk = open_first(stays, rest);
    if (chunk) stays->thread = chunk->entry.thread;
    if (chunk) take_outline(stays, 0);
    for (drop_unwanted(stays); chunk && stays->stack.count;) {
        chunk = find_ending(stays, (struct tl_chunk_run){chunk, rest.end});
        end_in(stays, chunk);
    }
    while (stays->stack.count) pop(stays, TL_OP_ABANDON, stays->now);
    stays->resumed.count = 0;
}
