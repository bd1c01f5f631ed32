/* Moves what is in an arena's rings into a capture: its processes, threads, spans and losses. Needs just
 * libc. One thread at a time. */
#ifndef TL_RECORDER_INGEST_COLLECTOR_H
#define TL_RECORDER_INGEST_COLLECTOR_H

#include "core/ingest/ingester.h"

struct tl_collector_options {
    const struct tl_arena_view *view;
    struct tl_ingester_options ingest; /* the collector supplies `read_site` */
    enum tl_clock clock;

    /* These two are given `ingest.context`. */
    void (*warn)(void *context, const char *text);
    /* Is shown each thread's events that make spans. May be NULL. */
    void (*watch)(void *context, const struct tl_slot *slots, size_t count, uint32_t tid);
    /* An injected agent and a linked libtickline each give a thread a ring. No guest follows an exec then. */
    bool has_twins;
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
/* After a drain: lets go of the processes that the thread table knew to have ended before that. */
void tl_collector_prune(struct tl_collector *collector);

struct tl_collector_summary {
    uint64_t lost_events;
    bool distrusts_arena; /* the program overwrote its bookkeeping, which ended the draining */
};

/* Drains for the last time. Spans that are still open are unfinished. */
struct tl_collector_summary tl_collector_close(struct tl_collector *collector);

#endif
