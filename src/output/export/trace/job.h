/* The state that the files of tl_write_trace share. */
#ifndef TL_OUTPUT_EXPORT_TRACE_JOB_H
#define TL_OUTPUT_EXPORT_TRACE_JOB_H

#include "core/base/intern.h"
#include "output/export/trace.h"

#include <string.h>

struct tl_lane {
    uint64_t id, busy_until;
};

/* The lanes of one name under one parent. */
typedef TL_ARRAY(struct tl_lane) tl_lane_group;

struct tl_trace_job {
    const struct tl_capture *capture;
    const struct tl_selection *selection;
    const struct tl_trace_format *format;
    int fd, error;
    struct tl_buffer out;
    uint64_t last_id;
    struct tl_intern group_places, track_ids;
    TL_ARRAY(tl_lane_group) groups;
    TL_ARRAY(char *) names; /* owns the names that the capture does not hold */
};

void tl_trace_flush(struct tl_trace_job *job);
void tl_trace_emit_sample(struct tl_trace_job *job, const struct tl_trace_sample *sample);
void tl_trace_emit(struct tl_trace_job *job, const struct tl_trace_event *event);

/* Emits a whole slice: the begin that goes with `end`, and then `end`. */
void tl_trace_slice(struct tl_trace_job *job, struct tl_trace_event end);

/* Each of these returns a track, and declares it to the format if it is new. */
/* The thread's track, or else the process's, or else a lane for the whole capture. */
struct tl_trace_track tl_trace_owner(struct tl_trace_job *job, uint32_t process, uint32_t thread);
/* Finds a lane that is free from `start` to `end`, and reserves it for that time. */
struct tl_trace_track tl_trace_lane(struct tl_trace_job *job, struct tl_trace_track owner, const char *name,
                                    uint64_t start, uint64_t end);
/* Counters with different `name` addresses are different. */
struct tl_trace_track tl_trace_counter(struct tl_trace_job *job, uint32_t process, const char *name);

/* How an event appears in the trace. With a lane it is a slice, and otherwise an instant. */
struct tl_appearance {
    const char *lane, *category, *name;
    struct tl_trace_argument arguments[9];
    size_t count;
};

#define TL_NAME_IN(names, index) ((size_t)(index) < TL_COUNT(names) ? (names)[index] : "unknown")

void tl_trace_show(struct tl_trace_job *job, const struct tl_event *source,
                   const struct tl_appearance *appearance);
/* Emits an instant that speaks for the profiler. */
void tl_trace_note(struct tl_trace_job *job, uint32_t thread, uint64_t time, const char *name,
                   struct tl_trace_argument argument);

void tl_trace_spans(struct tl_trace_job *job);
void tl_trace_events(struct tl_trace_job *job);
void tl_trace_waits(struct tl_trace_job *job);

static inline struct tl_trace_argument tl_text_argument(const char *name, const char *text) {
    return (struct tl_trace_argument){name, TL_VALUE_STRING, .data = {text, strlen(text)}};
}

static inline struct tl_trace_argument tl_count_argument(const char *name, const uint64_t *count) {
    return (struct tl_trace_argument){name, TL_VALUE_U64, .data = {count, sizeof *count}};
}

static inline struct tl_trace_argument tl_value_argument(const char *name,
                                                         const struct tl_value_event *value) {
    return (struct tl_trace_argument){name, value->type, value->flags & TL_VALUE_IS_ARRAY, value->data};
}

/* Leaves out an empty text. */
static inline void tl_appearance_text(struct tl_appearance *appearance, const char *name, const char *text) {
    if (*text) appearance->arguments[appearance->count++] = tl_text_argument(name, text);
}

static inline void tl_appearance_u32(struct tl_appearance *appearance, const char *name,
                                     const uint32_t *number) {
    appearance->arguments[appearance->count++] =
        (struct tl_trace_argument){name, TL_VALUE_U32, .data = {number, sizeof *number}};
}

#endif
