/* Visits spans in the order in which they nest, a thread at a time. Memory grows only with their depth. */
#ifndef TL_CORE_CAPTURE_SPAN_WALK_H
#define TL_CORE_CAPTURE_SPAN_WALK_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/tick/span_encoder.h"

enum tl_span_ending {
    TL_SPAN_FINISHED,
    TL_SPAN_UNFINISHED, /* it lasted at least until `end` */
    TL_SPAN_PARKED,     /* it left the stack, and is later resumed or settled, perhaps on another thread */
    TL_SPAN_CLIPPED,    /* it goes on past the range of an overlapping selection */
};

/* A stay: one unbroken period that a span spends on a thread's stack. Only a coroutine's spans have
 * several. */
struct tl_walked_span {
    uint32_t site, thread;
    uint32_t depth;                 /* 0 for the outermost */
    bool resumed;                   /* it had begun before this stay, or before the part that the walk sees */
    bool selected;                  /* false only for a parent that is not visited */
    enum tl_span_ending ending : 8; /* known on leaving; it lies here so that a span fills one cache line */
    uint64_t id;                    /* the same in each stay; see span_id.h */
    uint64_t start;                 /* when the call began */
    uint64_t entered;               /* the start of this stay */
    uint64_t tag;                   /* for the visitor's own use; starts as 0 */

    /* These are set when the span is left. */
    uint64_t end;
    uint64_t self; /* the self time of this stay */
};

/* NULL for the outermost. For a span that is being entered or left. */
static inline const struct tl_walked_span *tl_span_parent(const struct tl_walked_span *span) {
    return span->depth ? span - 1 : NULL;
}

/* Each function may be NULL. Spans are lent for the call. */
struct tl_span_visitor {
    void *context;
    void (*enter)(void *context, struct tl_walked_span *span);
    void (*leave)(void *context, const struct tl_walked_span *span);
    /* Gets a parked span that was never resumed: it is FINISHED, as by longjmp, or UNFINISHED. It has no
     * depth. */
    void (*settle)(void *context, const struct tl_walked_span *span);
    /* A tail call to `site`, which is already open: a call without a span. `top` may be NULL. */
    void (*repeat)(void *context, uint32_t site, const struct tl_walked_span *top);
    /* The profiler held the thread up. */
    void (*pause)(void *context, uint32_t thread, enum tl_pause_reason reason, uint64_t start, uint64_t end);
    bool stop; /* set it to end the walk soon; open spans are then not left */
};

/* Spans that start in the range are followed to their ends. An overlapping selection instead clips `entered`
 * and `end` to the range, and reads no further. */
void tl_capture_walk_spans(const struct tl_capture *capture, const struct tl_selection *selection,
                           struct tl_span_visitor *visitor);

#endif
