/* Turns one thread's properly nested spans into span chunks. Times are ticks since the start of the capture
 * and never decrease. Each call acts on the top of the thread's stack of open spans. */
#ifndef TL_CORE_FORMAT_TICK_SPAN_ENCODER_H
#define TL_CORE_FORMAT_TICK_SPAN_ENCODER_H

#include "core/format/tick/span_id.h"
#include "core/format/tick/writer.h"

#include <stdbool.h>

/* Why the profiler held a thread up. */
enum tl_pause_reason { TL_PAUSE_RING_FULL = 1, TL_PAUSE_HOOKING, TL_PAUSE_READING };

/* Beyond this many open spans a chunk is refused as damaged. */
#define TL_MAX_DEPTH (1U << 22)

struct tl_span_encoder;

struct tl_span_encoder *tl_span_encoder_new(struct tl_writer *writer, uint32_t thread);
/* Writes what is buffered as a chunk, which also happens by itself when there is enough. */
void tl_span_encoder_flush(struct tl_span_encoder *encoder);
/* Flushes and frees. No span may be open. */
void tl_span_encoder_close(struct tl_span_encoder *encoder);

void tl_span_begin(struct tl_span_encoder *encoder, uint32_t site, uint64_t time);
/* Begins a span that already has an id. With an id of 0, the span gets none. */
void tl_span_begin_as(struct tl_span_encoder *encoder, uint64_t id, uint32_t site, uint64_t time);
void tl_span_end(struct tl_span_encoder *encoder, uint64_t time);

/* The id of the open span that lies `above` places below the top of the stack; 0 if there is none. */
uint64_t tl_open_span_id(const struct tl_span_encoder *encoder, size_t above);

/* A begin, or with a site of 0 an end. */
struct tl_span_edge {
    uint64_t time;
    uint32_t site;
};

/* Acts as tl_span_begin or tl_span_end for each edge, and is much faster. */
void tl_span_edges(struct tl_span_encoder *encoder, const struct tl_span_edge *edges, size_t count);

/* The span's end was not seen; it lasted at least until `time`. */
void tl_span_abandon(struct tl_span_encoder *encoder, uint64_t time);
/* A tail call to a function that is already open there: a call with no span and no time of its own. */
void tl_span_repeat(struct tl_span_encoder *encoder, uint32_t site);

/* Takes the span off the stack before it is known whether it has ended or is a suspended coroutine. Later,
 * perhaps on another thread, exactly one resume or settle follows, with the id that this returns. */
uint64_t tl_span_park(struct tl_span_encoder *encoder, uint64_t time);
/* Puts a parked span, which began at `start`, back on the stack. */
void tl_span_resume(struct tl_span_encoder *encoder, uint64_t id, uint32_t site, uint64_t start,
                    uint64_t time);
/* A parked span turned out to have ended at `end`, or if not `finished`, to have lasted at least that long.
 * Both times lie in the past, perhaps on either side of this thread's last event. */
void tl_span_settle(struct tl_span_encoder *encoder, uint64_t id, uint32_t site, uint64_t start, uint64_t end,
                    bool finished);

/* Records that the profiler held the thread up. That time counts in no span's self time. */
void tl_span_pause(struct tl_span_encoder *encoder, enum tl_pause_reason reason, uint64_t start,
                   uint64_t end);

#endif
