/* What a recording of the heap says of its own completeness. A mark is an allocation event that frees address
 * 0 if it is live, which changes nothing for a reader that does not know of marks. Its size says which it is.
 */
#ifndef TL_CORE_FORMAT_TICK_HEAP_MARKS_H
#define TL_CORE_FORMAT_TICK_HEAP_MARKS_H

#include "core/format/tick/events.h"

/* The metadata of a capture whose processes' ends are marked. Its value is TL_ATTACHED or TL_LAUNCHED. */
#define TL_HEAP_KEY "heap"
/* The same for one in which IO was recorded. */
#define TL_IO_KEY "io"
#define TL_ATTACHED "attached"
#define TL_LAUNCHED "launched"

enum tl_heap_mark {
    TL_HEAP_NO_MARK,
    TL_HEAP_LOST,     /* the events of one loss record lie before this */
    TL_HEAP_NOT_KEPT, /* of all processes: a stretch that a flight recorder did not keep begins */
    TL_HEAP_ENDED,    /* the process has, unless more events follow */
    TL_HEAP_EXEC,     /* it is about to be replaced */
    TL_HEAP_EXEC_FAILED,
    TL_HEAP_BEGAN, /* a program has; one that was attached to keeps its process through an exec */
};

static inline enum tl_heap_mark tl_heap_mark_of(const struct tl_allocation_event *event) {
    bool is_mark = event->action == TL_FREED_IF_LIVE && !event->address && event->size <= TL_HEAP_BEGAN;
    return is_mark ? (enum tl_heap_mark)event->size : TL_HEAP_NO_MARK;
}

#endif
