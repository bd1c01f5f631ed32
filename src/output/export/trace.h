/* output/export writes a capture in other tools' formats, a file for each. They share three walks: trace.h,
 * profile.h and rows.h. An export runs on its caller's thread.
 *
 * This header shows a capture as the tracks and events that trace formats have in common. Times are
 * nanoseconds since its start. */
#ifndef TL_OUTPUT_EXPORT_TRACE_H
#define TL_OUTPUT_EXPORT_TRACE_H

#include "core/base/buffer.h"
#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/tick/events.h"

/* A lane holds slices that need not nest with a thread's spans. They never overlap within one lane. */
enum tl_trace_track_kind {
    TL_TRACE_TRACK_PROCESS,
    TL_TRACE_TRACK_THREAD,
    TL_TRACE_TRACK_LANE,
    TL_TRACE_TRACK_COUNTER
};

struct tl_trace_track {
    enum tl_trace_track_kind kind;
    uint64_t id, parent; /* ids count from 1; what belongs to no process has the parent 0 */
    uint32_t pid, tid;
    const char *name;
};

struct tl_trace_argument {
    const char *name;
    enum tl_value_type type;
    bool is_array;
    struct tl_bytes data;
};

enum tl_trace_phase {
    TL_TRACE_BEGIN,
    TL_TRACE_END,
    TL_TRACE_INSTANT,
    TL_TRACE_READING,
    TL_TRACE_FLOW_OUT, /* an instant on a thread's track, from which an arrow leads */
    TL_TRACE_FLOW_IN,  /* the instant at which the arrow ends */
};

/* An event's name, category and argument names keep their addresses until the walk ends, so a format may
 * intern them by address. An end repeats what its begin said, and brings the arguments. A reading has one
 * argument: the number. */
struct tl_trace_event {
    enum tl_trace_phase phase;
    const struct tl_trace_track *track;
    uint64_t time;
    uint64_t began; /* for an end */
    const char *name, *category;
    const struct tl_site *site; /* or NULL */
    const struct tl_trace_argument *arguments;
    size_t argument_count;
    uint64_t flow; /* the id that the two ends of a flow share */
};

struct tl_trace_sample {
    uint64_t time;
    uint32_t pid, tid;
    struct tl_sample_event taken;
};

/* A format appends to `out`. A track comes before its events and its children, and samples come last. */
struct tl_trace_format {
    void *context;
    void (*track)(void *context, struct tl_buffer *out, const struct tl_trace_track *track);
    void (*event)(void *context, struct tl_buffer *out, const struct tl_trace_event *event);
    void (*sample)(void *context, struct tl_buffer *out, const struct tl_trace_sample *sample);
};

/* Returns 0 or a negative errno. */
int tl_write_trace(const struct tl_capture *capture, const struct tl_selection *selection,
                   const struct tl_trace_format *format, int fd);

#endif
