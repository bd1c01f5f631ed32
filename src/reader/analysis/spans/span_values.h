/* Runs beside a walk of spans, and finds the values and run-time names that belong to each span. It holds
 * only the values of one tick. */
#ifndef TL_READER_ANALYSIS_SPANS_SPAN_VALUES_H
#define TL_READER_ANALYSIS_SPANS_SPAN_VALUES_H

#include "core/base/buffer.h"
#include "core/capture/event_walk.h"
#include "core/capture/span_walk.h"

struct tl_span_value {
    struct tl_value_event value; /* a name that the span got at run time is a string with no site */
    bool is_name;
    bool has_namesake; /* the span has just been given a value of this name with another type */
};

struct tl_held_value {
    struct tl_span_value given;
    size_t offset; /* of its data */
    bool is_taken;
};

/* Set `capture`, `give` and `context`, and zero the rest. The struct must not move. */
struct tl_span_values {
    const struct tl_capture *capture;
    void (*give)(void *context, const struct tl_span_value *value); /* borrows the value */
    void *context;

    uint32_t thread;
    struct tl_event_index *index;
    struct tl_event_walk *walk;
    const struct tl_event *next;
    uint64_t now;
    TL_ARRAY(struct tl_held_value) held;
    struct tl_buffer data;
};

/* Switches to a thread, which the next two functions also do when needed. Returns whether it has any value
 * from that time on. */
bool tl_span_values_start(struct tl_span_values *values, uint32_t thread, uint64_t time);
/* Advances to where the span is entered, and gives what the program placed in its parent until then. */
void tl_span_values_take_before(struct tl_span_values *values, const struct tl_walked_span *span);
/* Advances to the span's start, and gives its arguments, costs and name. Or advances to its end, and gives
 * its results and what the program placed in it until then. */
void tl_span_values_take(struct tl_span_values *values, const struct tl_walked_span *span, bool at_end);
void tl_span_values_release(struct tl_span_values *values);

#endif
