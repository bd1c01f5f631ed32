/* Sees every span and frame of a run once: adds it to the totals, and tells of those that fire a trigger.
 * Times are ticks. */
#ifndef TL_RECORDER_FLIGHT_SPAN_MONITOR_H
#define TL_RECORDER_FLIGHT_SPAN_MONITOR_H

#include "core/base/intern.h"
#include "core/format/tick/events.h"
#include "core/format/tick/span_decoder.h"
#include "core/totals/run_totals.h"
#include "recorder/flight/options.h"

struct tl_monitored_site {
    uint64_t name;     /* its hash */
    uint32_t triggers; /* a bit for each that names it */
    bool is_frame;
};

/* Set the first four fields, and zero the rest. */
struct tl_span_monitor {
    const struct tl_flight_options *options;
    struct tl_codec decompress;
    void (*fire)(void *context, uint32_t trigger, uint64_t start, uint64_t duration);
    void *context;

    uint64_t limits[TL_MAX_TRIGGERS]; /* the owner keeps them up to date */
    uint32_t appeared;                /* a bit for each trigger whose name has */
    struct tl_span_sums spans;
    struct tl_frame_stats frames;

    TL_ARRAY(char *) frame_names;             /* as --frame gave them */
    TL_ARRAY(struct tl_monitored_site) sites; /* by id */
    struct tl_intern names;                   /* numbers the names of sites */
    struct tl_map series;                     /* from a name and a thread to 1 more than the index */
    struct tl_map marks;  /* by thread, a map from a name to the tick after its last mark */
    struct tl_map losses; /* by thread, the tick after its last loss */
    struct tl_span_decoder decoder;
    struct tl_span_tally tally;
};

void tl_span_monitor_record(struct tl_span_monitor *monitor, enum tl_record_kind kind, const void *record);
void tl_span_monitor_event(struct tl_span_monitor *monitor, const struct tl_event *event);
/* Returns whether the chunk leaves spans open. */
bool tl_span_monitor_spans(struct tl_span_monitor *monitor, const struct tl_chunk_entry *entry,
                           const void *payload);
/* Adds the spans that a chunk leaves open to `sums`, as unfinished at `now`. */
void tl_span_monitor_sum_open(struct tl_span_monitor *monitor, const struct tl_chunk_entry *entry,
                              const void *payload, uint64_t now, struct tl_span_sums *sums);
void tl_span_monitor_forget(struct tl_span_monitor *monitor, uint32_t thread);
void tl_span_monitor_release(struct tl_span_monitor *monitor);

/* Whether the trigger is about spans of that name. */
bool tl_trigger_names(const struct tl_trigger *trigger, const char *name);

#endif
