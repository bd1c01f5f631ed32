/* Gathers finished events, names their stacks, and writes them to the capture. Call it without the sink's
 * lock. */
#ifndef TL_RECORDER_SOURCES_CALLS_EVENTS_H
#define TL_RECORDER_SOURCES_CALLS_EVENTS_H

#include "recorder/ingest/sink.h"
#include "recorder/stacks/guest_stacks.h"

/* Set `sink` and start `stacks`, which are lazy. */
struct tl_call_events {
    struct tl_sink *sink;
    struct tl_guest_stacks stacks;
    TL_ARRAY(struct tl_event) batch;
};

/* The event's stack is an agent's number. Its text must last until the next flush. */
void tl_call_events_add(struct tl_call_events *events, const struct tl_event *event);
void tl_call_events_flush(struct tl_call_events *events);
void tl_call_events_release(struct tl_call_events *events);

#endif
