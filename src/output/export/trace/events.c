/* Everything timed but nested spans and samples. */
#include "core/base/text.h"
#include "core/capture/event_walk.h"
#include "core/totals/run_totals.h"
#include "output/export/trace/job.h"
#include "reader/analysis/memory/pauses.h"
#include "reader/analysis/spans/frame_series.h"

/* appearance_of or show_counter describes each of these kinds. */
#define PLAIN_EVENTS                                                                                         \
    (TL_EVENT_BIT(TL_EVENT_VALUE) | TL_EVENT_BIT(TL_EVENT_INSTANT) | TL_EVENT_BIT(TL_EVENT_LOG) |            \
     TL_EVENT_BIT(TL_EVENT_MARK) | TL_EVENT_BIT(TL_EVENT_COUNTER) | TL_EVENT_BIT(TL_EVENT_IO))
#define COLLECTOR_EVENTS (TL_EVENT_BIT(TL_EVENT_GC_PHASE) | TL_EVENT_BIT(TL_EVENT_HEAP_SIZE))
#define EVENTS_WITH_OWN_PASS                                                                                 \
    (TL_EVENT_BIT(TL_EVENT_SPAN_NAME) | TL_EVENT_BIT(TL_EVENT_FRAME_MARK) | TL_EVENT_BIT(TL_EVENT_SAMPLE) |  \
     TL_EVENT_BIT(TL_EVENT_SWITCH))
TL_DECIDE_EVERY_EVENT(PLAIN_EVENTS | COLLECTOR_EVENTS | EVENTS_WITH_OWN_PASS,
                      TL_EVENT_BIT(TL_EVENT_ALLOCATION) | TL_EVENT_BIT(TL_EVENT_WAIT) |
                          TL_EVENT_BIT(TL_EVENT_WAKE) | TL_EVENT_BIT(TL_EVENT_CONTENTION));

#define NAME_IN(names, index) ((size_t)(index) < TL_COUNT(names) ? (names)[index] : "unknown")

/* How an event appears in the trace. With a lane it is a slice, and otherwise an instant. */
struct appearance {
    const char *lane, *category, *name;
    struct tl_trace_argument arguments[3];
    size_t count;
};

static void add_text(struct appearance *appearance, const char *name, const char *text) {
    if (*text) appearance->arguments[appearance->count++] = tl_text_argument(name, text);
}

static void add_u32(struct appearance *appearance, const char *name, const uint32_t *number) {
    appearance->arguments[appearance->count++] =
        (struct tl_trace_argument){name, TL_VALUE_U32, .data = {number, sizeof *number}};
}

static void show(struct tl_trace_job *job, const struct tl_event *source,
                 const struct appearance *appearance) {
    struct tl_trace_track track = tl_trace_owner(job, source->process, source->thread);
    uint64_t start = tl_capture_ns(job->capture, source->time);
    struct tl_trace_event event = {TL_TRACE_INSTANT,
                                   &track,
                                   start,
                                   start,
                                   appearance->name,
                                   appearance->category,
                                   .arguments = appearance->arguments,
                                   .argument_count = appearance->count};
    if (!appearance->lane) {
        tl_trace_emit(job, &event);
        return;
    }
    event.phase = TL_TRACE_END;
    event.time = TL_MAX(start, tl_capture_ns(job->capture, source->time + source->duration));
    track = tl_trace_lane(job, track, appearance->lane, start, event.time);
    tl_trace_slice(job, event);
}

static struct appearance appearance_of_switch(const struct tl_capture *capture,
                                              const struct tl_switch_event *off) {
    static const char *const reasons[] = {"off CPU", "blocked", "preempted"};
    struct appearance appearance = {"off CPU", "off_cpu", .name = NAME_IN(reasons, off->reason)};
    uint32_t innermost = tl_capture_stack(capture, off->stack)->stack_frame;
    if (innermost) add_text(&appearance, "in", tl_capture_stack_frame(capture, innermost)->function);
    if (off->next_tid) add_u32(&appearance, "next_tid", &off->next_tid);
    add_text(&appearance, "next_name", off->next_name);
    return appearance;
}

/* The result has no name if the event is not shown. */
static struct appearance appearance_of(const struct tl_capture *capture, const struct tl_event *event) {
    struct appearance appearance = {0};
    switch (event->kind) {
    case TL_EVENT_VALUE:
        if (!tl_value_is_placed(&event->value)) break;
        appearance = (struct appearance){NULL,
                                         "value",
                                         tl_capture_site(capture, event->value.site)->name,
                                         {tl_value_argument("value", &event->value)},
                                         1};
        break;
    case TL_EVENT_INSTANT:
    case TL_EVENT_MARK:
        appearance.lane = event->kind == TL_EVENT_MARK ? "marks" : NULL;
        appearance.category = appearance.lane ? "mark" : "instant";
        appearance.name = tl_capture_site(capture, event->note.site)->name;
        add_text(&appearance, "text", event->note.text);
        break;
    case TL_EVENT_LOG:
        appearance = (struct appearance){NULL, "log", .name = tl_severity_name(event->log.severity)};
        add_text(&appearance, "domain", event->log.domain);
        add_text(&appearance, "text", event->log.text);
        break;
    case TL_EVENT_IO:
        appearance = (struct appearance){"IO",
                                         "io",
                                         tl_io_operation_name(event->io.operation),
                                         {tl_count_argument("bytes", &event->io.bytes)},
                                         1};
        add_text(&appearance, "path", event->io.path);
        if (event->io.error == TL_IO_UNFINISHED)
            add_text(&appearance, "unfinished", "it never returned");
        else if (event->io.error)
            add_u32(&appearance, "errno", &event->io.error);
        break;
    default: break;
    }
    return appearance;
}

static void show_reading(struct tl_trace_job *job, uint32_t process, const char *name, uint64_t time,
                         struct tl_trace_argument number) {
    struct tl_trace_track track = tl_trace_counter(job, process, name);
    tl_trace_emit(job, &(struct tl_trace_event){TL_TRACE_READING, &track, tl_capture_ns(job->capture, time),
                                                .name = name, .category = "counter", .arguments = &number,
                                                .argument_count = 1});
}

/* `places` leads from a counter to 1 more than its index in the job's names. */
static void show_counter(struct tl_trace_job *job, struct tl_map *places, const struct tl_event *event) {
    const struct tl_counter_record *counter = tl_capture_counter(job->capture, event->counter.id);
    if (!counter->id) return;
    if (!tl_map_get(places, counter->id)) {
        TL_PUSH(&job->names,
                tl_format("%s%s%s", counter->category, *counter->category ? "/" : "", counter->name));
        tl_map_set(places, counter->id, job->names.count);
    }
    struct tl_trace_argument number = tl_count_argument("value", &event->counter.value.bits);
    number.type = counter->type == TL_COUNTER_REAL ? TL_VALUE_DOUBLE : TL_VALUE_I64;
    show_reading(job, counter->process, job->names.items[tl_map_get(places, counter->id) - 1], event->time,
                 number);
}

static void show_events(struct tl_trace_job *job) {
    struct tl_map counters = {0};
    struct tl_event_walk *walk = tl_event_walk_new(job->capture, job->selection, PLAIN_EVENTS);
    for (const struct tl_event *event; !job->error && (event = tl_event_walk_next(walk));) {
        struct appearance appearance = appearance_of(job->capture, event);
        if (appearance.name) show(job, event, &appearance);
        if (event->kind == TL_EVENT_COUNTER) show_counter(job, &counters, event);
    }
    tl_event_walk_free(walk);
    tl_map_release(&counters);
}

static void show_collector(void *context, const struct tl_event *event) {
    static const char *const phases[] = {"collection", "pause", "mark", "sweep"};
    static const char *const lanes[] = {"collections", "collector pauses", "collector phases",
                                        "collector phases"};
    struct tl_trace_job *job = context;
    if (event->kind == TL_EVENT_HEAP_SIZE) {
        show_reading(job, event->process, "managed heap/used_bytes", event->time,
                     tl_count_argument("value", &event->heap.used));
        show_reading(job, event->process, "managed heap/reserved_bytes", event->time,
                     tl_count_argument("value", &event->heap.reserved));
        return;
    }
    struct appearance appearance = {NAME_IN(lanes, event->gc.phase), "gc",
                                    .name = NAME_IN(phases, event->gc.phase)};
    add_u32(&appearance, "generation", &event->gc.generation);
    struct tl_event phase = *event;
    if (!tl_selects_thread(job->selection, phase.thread)) phase.thread = 0;
    show(job, &phase, &appearance);
}

/* Switches are clipped to the range, as a report counts them. */
static void show_switches(struct tl_trace_job *job) {
    struct tl_selection touched = *job->selection;
    touched.overlapping = true;
    struct tl_event_walk *walk = tl_event_walk_new(job->capture, &touched, TL_EVENT_BIT(TL_EVENT_SWITCH));
    for (const struct tl_event *event; !job->error && (event = tl_event_walk_next(walk));) {
        struct tl_event stay = *event;
        tl_clip_interval(&touched, &stay.time, &stay.duration);
        struct appearance appearance = appearance_of_switch(job->capture, &event->off_cpu);
        show(job, &stay, &appearance);
    }
    tl_event_walk_free(walk);
}

static void show_frame(void *context, const struct tl_frame *frame) {
    struct tl_trace_job *job = context;
    const char *name = tl_capture_site(job->capture, frame->site)->name;
    show(job, &(struct tl_event){.thread = frame->thread, .time = frame->start, .duration = frame->duration},
         &(struct appearance){name, "frame", .name = name});
}

static void show_kept_ranges(struct tl_trace_job *job) {
    struct tl_run_totals totals;
    if (!tl_run_totals_read(job->capture, &totals)) return;
    TL_EACH (range, &totals.kept) {
        uint64_t since = TL_MAX(range->since, job->selection->since);
        uint64_t until = TL_MIN(TL_MIN(range->until, job->selection->until), tl_capture_length(job->capture));
        if (since < until)
            show(job, &(struct tl_event){.time = since, .duration = until - since},
                 &(struct appearance){"flight recording", "profiler", .name = "kept"});
    }
    tl_run_totals_release(&totals);
}

void tl_trace_events(struct tl_trace_job *job) {
    if (!job->error) tl_walk_frames(job->capture, job->selection, show_frame, job);
    show_events(job);
    tl_walk_process_events(job->capture, job->selection, COLLECTOR_EVENTS, show_collector, job);
    show_switches(job);
    show_kept_ranges(job);
}
