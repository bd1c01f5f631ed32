/* Drains an arena's rings into a capture: its processes, threads, spans and losses. The main thread runs it,
 * under the sink's lock. */
#ifndef TL_RECORDER_INGEST_COLLECTOR_H
#define TL_RECORDER_INGEST_COLLECTOR_H

#include "core/ingest/ingester.h"

struct tl_collector_options {
    const struct tl_arena_view *view;
    struct tl_ingester_options ingest; /* the collector supplies `read_site` */
    enum tl_clock clock;

    /* These two are given `ingest.context`. */
    void (*warn)(void *context, const char *text);
    /* Is shown each thread's slots that begin or end spans. May be NULL. */
    void (*see_span_slots)(void *context, const struct tl_slot *slots, size_t count, uint32_t tid);
    /* A thread may have two rings: one from an injected agent, and one from a linked libtickline. No guest
     * follows an exec in such a recording. */
    bool has_second_rings;
};

struct tl_collector;

struct tl_collector *tl_collector_new(const struct tl_collector_options *options);
/* Drains every ring once. */
/* Returns a tick before which all that threads had written has been taken. */
uint64_t tl_collector_drain(struct tl_collector *collector);
/* Ignores the events of a hook from now on, as it is about to be switched off. */
void tl_collector_retire(struct tl_collector *collector, uint32_t site);
/* Writes out all that has been drained, and looks for threads that have died unnoticed or changed name. */
void tl_collector_flush(struct tl_collector *collector);
/* Call it after a drain. It frees the processes that the thread table knew to have ended before that drain.
 */
void tl_collector_prune(struct tl_collector *collector);

struct tl_collector_summary {
    uint64_t lost_events;
    bool distrusts_arena; /* the program overwrote the arena's bookkeeping, which ended the draining */
};

/* Drains for the last time. Spans that are still open are unfinished. */
struct tl_collector_summary tl_collector_close(struct tl_collector *collector);

#endif
