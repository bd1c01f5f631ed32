/* Gives one thread's events at a time. The capture has all threads' events mixed, so reading it for each
 * thread would take quadratic time: one pass serves as many threads as fit in a fixed amount of memory. */
#ifndef TL_CORE_PROF_EXPORT_EVENTS_H
#define TL_CORE_PROF_EXPORT_EVENTS_H

#include "core/capture/event_walk.h"

/* Which kinds of event a thread has, and when. */
struct tl_easy_extent {
    uint32_t thread, kinds;
    uint64_t first, last;
    size_t bytes; /* that holding them takes */
    struct tl_buffer held;
};

struct tl_easy_events {
    const struct tl_capture *capture;
    struct tl_selection selection;
    TL_ARRAY(struct tl_easy_extent) extents; /* as the catalog's threads, and then that of no thread */
    struct tl_buffer scratch;

    /* What is open: a walk, or else a cursor over held events. */
    struct tl_easy_extent *open;
    uint32_t kinds;
    struct tl_event_walk *walk;
    struct tl_cursor cursor;
    struct tl_event event;
};

void tl_easy_events_init(struct tl_easy_events *events, const struct tl_capture *capture,
                         const struct tl_selection *selection);
void tl_easy_events_release(struct tl_easy_events *events);
/* Show it every event that is to be read, first. False if the event's thread is unknown. */
bool tl_easy_events_note(struct tl_easy_events *events, const struct tl_event *event);

/* Open the extents in their order, each as often as you like. */
void tl_easy_events_open(struct tl_easy_events *events, struct tl_easy_extent *extent, uint32_t kinds);
/* NULL at the end. The event lasts until the next call. */
const struct tl_event *tl_easy_events_next(struct tl_easy_events *events);

#endif
