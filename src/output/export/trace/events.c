/* Everything timed but nested spans, samples and waits. */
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
     TL_EVENT_BIT(TL_EVENT_SWITCH) | TL_EVENT_BIT(TL_EVENT_WAIT) | TL_EVENT_BIT(TL_EVENT_WAKE))
TL_DECIDE_EVERY_EVENT(PLAIN_EVENTS | COLLECTOR_EVENTS | EVENTS_WITH_OWN_PASS,
                      TL_EVENT_BIT(TL_EVENT_ALLOCATION) | TL_EVENT_BIT(TL_EVENT_CONTENTION));

/* The result has no name if the event is not shown. */
static struct tl_appearance appearance_of(const struct tl_capture *capture, const struct tl_event *event) {
    struct tl_appearance appearance = {0};
    switch (event->kind) {
    case TL_EVENT_VALUE:
        if (!tl_value_is_placed(&event->value)) break;
        appearance = (struct tl_appearance){NULL,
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
        tl_appearance_text(&appearance, "text", event->note.text);
        break;
    case TL_EVENT_LOG:
        appearance = (struct tl_appearance){NULL, "log", .name = tl_severity_name(event->log.severity)};
        tl_appearance_text(&appearance, "domain", event->log.domain);
        tl_appearance_text(&appearance, "text", event->log.text);
        break;
    case TL_EVENT_IO:
        appearance = (struct tl_appearance){"IO",
                                            "io",
                                            tl_io_operation_name(event->io.operation),
                                            {tl_count_argument("bytes", &event->io.bytes)},
                                            1};
        tl_appearance_text(&appearance, "path", event->io.path);
        if (event->io.error == TL_IO_UNFINISHED)
            tl_appearance_text(&appearance, "unfinished", "it never returned");
        else if (event->io.error)
            tl_appearance_u32(&appearance, "errno", &event->io.error);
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
        struct tl_appearance appearance = appearance_of(job->capture, event);
        if (appearance.name) tl_trace_show(job, event, &appearance);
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
    struct tl_appearance appearance = {TL_NAME_IN(lanes, event->gc.phase), "gc",
                                       .name = TL_NAME_IN(phases, event->gc.phase)};
    tl_appearance_u32(&appearance, "generation", &event->gc.generation);
    struct tl_event phase = *event;
    if (!tl_selects_thread(job->selection, phase.thread)) phase.thread = 0;
    tl_trace_show(job, &phase, &appearance);
}

static void show_frame(void *context, const struct tl_frame *frame) {
    struct tl_trace_job *job = context;
    const char *name = tl_capture_site(job->capture, frame->site)->name;
    tl_trace_show(
        job, &(struct tl_event){.thread = frame->thread, .time = frame->start, .duration = frame->duration},
        &(struct tl_appearance){name, "frame", .name = name});
}

static void show_kept_ranges(struct tl_trace_job *job) {
    struct tl_run_totals totals;
    if (!tl_run_totals_read(job->capture, &totals)) return;
    TL_EACH (range, &totals.kept) {
        uint64_t since = TL_MAX(range->since, job->selection->since);
        uint64_t until = TL_MIN(TL_MIN(range->until, job->selection->until), tl_capture_length(job->capture));
        if (since < until)
            tl_trace_show(job, &(struct tl_event){.time = since, .duration = until - since},
                          &(struct tl_appearance){"flight recording", "profiler", .name = "kept"});
    }
    tl_run_totals_release(&totals);
}

void tl_trace_events(struct tl_trace_job *job) {
    if (!job->error) tl_walk_frames(job->capture, job->selection, show_frame, job);
    show_events(job);
    tl_walk_process_events(job->capture, job->selection, COLLECTOR_EVENTS, show_collector, job);
    show_kept_ranges(job);
}
