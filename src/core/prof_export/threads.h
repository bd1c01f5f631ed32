/* Writes each thread's spans and events as easy_profiler wants them: in the order in which they ended. */
#ifndef TL_CORE_PROF_EXPORT_THREADS_H
#define TL_CORE_PROF_EXPORT_THREADS_H

#include "core/capture/event_walk.h"
#include "core/prof_export/descriptors.h"
#include "core/prof_export/export.h"
#include "core/prof_export/sink.h"

#define TL_EASY_RECORD_EVENTS                                                                                \
    (TL_EVENT_BIT(TL_EVENT_VALUE) | TL_EVENT_BIT(TL_EVENT_INSTANT) | TL_EVENT_BIT(TL_EVENT_LOG) |            \
     TL_EVENT_BIT(TL_EVENT_FRAME_MARK) | TL_EVENT_BIT(TL_EVENT_MARK) | TL_EVENT_BIT(TL_EVENT_COUNTER))

enum tl_easy_shortfall {
    TL_EASY_TOO_DEEP,
    TL_EASY_UNFINISHED,
    TL_EASY_SUSPENDED,
    TL_EASY_UNFIT,
    TL_EASY_SHORTFALLS
};

struct tl_easy_export {
    const struct tl_capture *capture;
    const struct tl_easy_options *options;
    struct tl_selection selection;
    uint64_t origin; /* the clock's reading at time 0 */
    struct tl_easy_descriptors descriptors;
    bool has_threadless; /* some records belong to no thread */
    struct tl_easy_sink sink;
    uint64_t shortfalls[TL_EASY_SHORTFALLS];
};

/* An instant that belongs to no thread. */
static inline bool tl_easy_is_bookmark(const struct tl_event *event) {
    return event->kind == TL_EVENT_INSTANT && !event->thread;
}

/* A frame mark with a duration is left out, since easy_profiler takes every outermost block for a frame. */
static inline bool tl_easy_is_record(const struct tl_event *event) {
    return !tl_easy_is_bookmark(event) && !(event->kind == TL_EVENT_FRAME_MARK && event->duration);
}

void tl_easy_write_thread(struct tl_easy_export *job, const struct tl_thread_record *thread);

#endif
