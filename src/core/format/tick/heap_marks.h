/* Marks that say where a recording of the heap is incomplete. A mark is a TL_FREED_IF_LIVE event for address
 * 0, so a reader that does not know of marks ignores it. Its size is a tl_heap_mark. */
#ifndef TL_CORE_FORMAT_TICK_HEAP_MARKS_H
#define TL_CORE_FORMAT_TICK_HEAP_MARKS_H

#include "core/format/tick/events.h"

/* The metadata key of a capture that marks where each process ends. Its value is TL_ATTACHED or
 * TL_LAUNCHED. */
#define TL_HEAP_KEY "heap"
/* The key, with the same values, of a capture in which IO was recorded. */
#define TL_IO_KEY "io"
#define TL_ATTACHED "attached"
#define TL_LAUNCHED "launched"

enum tl_heap_mark {
    TL_HEAP_NO_MARK,
    TL_HEAP_LOST,     /* the events that one loss record counts were lost before this */
    TL_HEAP_NOT_KEPT, /* a period that the flight recorder dropped begins, for all processes */
    TL_HEAP_ENDED,    /* the process has ended, unless more events follow */
    TL_HEAP_EXEC,     /* the process is about to call exec */
    TL_HEAP_EXEC_FAILED,
    TL_HEAP_BEGAN, /* a program has started; an attached process keeps its id through an exec */
};

static inline enum tl_heap_mark tl_heap_mark_of(const struct tl_allocation_event *event) {
    bool is_mark = event->action == TL_FREED_IF_LIVE && !event->address && event->size <= TL_HEAP_BEGAN;
    return is_mark ? (enum tl_heap_mark)event->size : TL_HEAP_NO_MARK;
}

#endif
