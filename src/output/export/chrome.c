#include "output/export/chrome.h"

#include "core/base/decimal.h"
#include "core/base/files.h"
#include "core/base/map.h"
#include "output/export/trace.h"
#include "output/text/values.h"
#include "reader/analysis/common/value_text.h"
#include "reader/analysis/events/readings.h"

#include <math.h>

enum { WRITE_SIZE = 1 << 18 };

struct chrome {
    const struct tl_capture *capture;
    struct tl_json json; /* Its `out` is the walk's buffer during the walk. */
    bool is_in_samples;
    struct tl_map stacks; /* those that samples lead to */
};

static struct tl_json *writer_to(struct chrome *trace, struct tl_buffer *out) {
    trace->json.out = out;
    return &trace->json;
}

/* The format's unit is the microsecond. */
static void write_time(struct tl_json *json, const char *key, uint64_t ns) {
    tl_json_thousandths(json, key, ns);
}

struct id {
    char text[TL_MOST_DIGITS + 1];
};

static struct id spell_id(uint64_t number) {
    struct id id;
    *tl_spell_decimal(id.text, number) = 0;
    return id;
}

static void write_argument(struct tl_json *json, const struct tl_trace_argument *argument) {
    enum tl_value_type type = argument->type;
    size_t length = tl_value_length(type, argument->data);
    char *text = tl_value_text(type, argument->data);
    if (text) {
        tl_json_text(json, argument->name, text);
        tl_free(text);
    } else if (argument->is_array) {
        TL_JSON_ARRAY (json, argument->name)
            for (size_t i = 0; i < length; i++)
                tl_json_exported_number(json, NULL, type, tl_value_element(type, argument->data, i));
    } else if (length) {
        tl_json_exported_number(json, argument->name, type, tl_value_element(type, argument->data, 0));
    } else {
        tl_json_text(json, argument->name, "[unreadable]");
    }
}

static void write_phase(struct tl_json *json, const char *phase, const struct tl_trace_track *track) {
    tl_json_text(json, "ph", phase);
    tl_json_count(json, "pid", track->pid);
    tl_json_count(json, "tid", track->tid);
}

static void put_track(void *trace, struct tl_buffer *out, const struct tl_trace_track *track) {
    if (track->kind > TL_TRACE_TRACK_THREAD || !*track->name) return;
    struct tl_json *json = writer_to(trace, out);
    TL_JSON_OBJECT (json, NULL) {
        write_phase(json, "M", track);
        tl_json_text(json, "name", track->kind == TL_TRACE_TRACK_THREAD ? "thread_name" : "process_name");
        tl_json_count(json, "ts", 0);
        TL_JSON_OBJECT (json, "args") tl_json_text(json, "name", track->name);
    }
}

/* NULL if the event has no record of its own. */
static const char *phase_of(const struct tl_trace_event *event) {
    bool is_nested = event->track->kind == TL_TRACE_TRACK_THREAD;
    switch (event->phase) {
    case TL_TRACE_BEGIN: return NULL;
    case TL_TRACE_END: return is_nested ? "X" : "b";
    case TL_TRACE_INSTANT: return "i";
    /* A flow binds only to a slice, so each end gets an empty one. */
    case TL_TRACE_FLOW_OUT:
    case TL_TRACE_FLOW_IN: return "X";
    default:
        return isfinite(tl_value_element(event->arguments->type, event->arguments->data, 0)) ? "C" : NULL;
    }
}

static void write_head(struct tl_json *json, const char *phase, const struct tl_trace_event *event,
                       uint64_t time) {
    write_phase(json, phase, event->track);
    tl_json_text(json, "cat", event->category);
    tl_json_text(json, "name", event->name);
    write_time(json, "ts", time);
    if (*phase == 'b' || *phase == 'e') tl_json_text(json, "id", spell_id(event->track->id).text);
}

static const char *scope_of(const struct tl_trace_track *track) {
    return track->kind == TL_TRACE_TRACK_THREAD ? "t" : track->kind == TL_TRACE_TRACK_PROCESS ? "p" : "g";
}

static void write_flow_end(struct tl_json *json, const struct tl_trace_event *event) {
    struct tl_trace_event end = *event;
    end.name = event->category; /* The two ends must have one name. */
    TL_JSON_OBJECT (json, NULL) {
        write_head(json, event->phase == TL_TRACE_FLOW_OUT ? "s" : "f", &end, event->time);
        tl_json_count(json, "id", event->flow);
        if (event->phase == TL_TRACE_FLOW_IN) tl_json_text(json, "bp", "e");
    }
}

static void put_event(void *trace, struct tl_buffer *out, const struct tl_trace_event *event) {
    const char *phase = phase_of(event);
    if (!phase) return;
    struct tl_json *json = writer_to(trace, out);
    uint64_t start = event->phase == TL_TRACE_END ? event->began : event->time;
    TL_JSON_OBJECT (json, NULL) {
        write_head(json, phase, event, start);
        if (*phase == 'X') write_time(json, "dur", event->time - start);
        if (*phase == 'i') tl_json_text(json, "s", scope_of(event->track));
        if (event->argument_count)
            TL_JSON_OBJECT (json, "args")
                for (size_t i = 0; i < event->argument_count; i++) write_argument(json, &event->arguments[i]);
    }
    if (*phase == 'b')
        TL_JSON_OBJECT (json, NULL) write_head(json, "e", event, event->time);
    if (event->flow) write_flow_end(json, event);
}

static void begin_samples(struct chrome *trace) {
    if (trace->is_in_samples) return;
    tl_json_end(&trace->json);
    tl_json_begin_array(&trace->json, "samples");
    trace->is_in_samples = true;
}

/* A stack's id names its entry in "stackFrames". 0, which is unknown, also stands for callers that are. */
static void put_sample(void *context, struct tl_buffer *out, const struct tl_trace_sample *sample) {
    struct chrome *trace = context;
    struct tl_json *json = writer_to(trace, out);
    begin_samples(trace);
    TL_JSON_OBJECT (json, NULL) {
        tl_json_text(json, "name", "cpu");
        tl_json_count(json, "weight", 1);
        tl_json_count(json, "sf", sample->taken.stack);
        tl_json_count(json, "pid", sample->pid);
        tl_json_count(json, "tid", sample->tid);
        if (sample->taken.cpu) tl_json_count(json, "cpu", sample->taken.cpu - 1);
        write_time(json, "ts", sample->time);
    }
    for (uint32_t id = sample->taken.stack; !tl_map_get(&trace->stacks, id);
         id = tl_capture_stack(trace->capture, id)->caller)
        tl_map_set(&trace->stacks, id, 1);
}

static void write_stack_frame(struct tl_json *json, const struct tl_capture *capture, uint32_t id) {
    const struct tl_stack_record *stack = tl_capture_stack(capture, id);
    const struct tl_stack_frame_record *frame = tl_capture_stack_frame(capture, stack->stack_frame);
    TL_JSON_OBJECT (json, spell_id(id).text) {
        tl_json_text(json, "name", frame->function);
        tl_json_text(json, "category", tl_capture_module(capture, frame->module)->name);
        if (stack->caller || (stack->id && (stack->flags & TL_STACK_TRUNCATED)))
            tl_json_text(json, "parent", spell_id(stack->caller).text);
    }
}

static int flush(struct tl_buffer *out, int fd) {
    int status = tl_write_all(fd, out->bytes, out->size);
    out->size = 0;
    return status;
}

static int finish(struct chrome *trace, struct tl_buffer *out, int fd) {
    struct tl_json *json = writer_to(trace, out);
    begin_samples(trace);
    tl_json_end(json);
    int status = 0;
    TL_JSON_OBJECT (json, "stackFrames")
        for (size_t i = 0; !status && i < trace->stacks.capacity; i++) {
            if (trace->stacks.entries[i].value)
                write_stack_frame(json, trace->capture, (uint32_t)trace->stacks.entries[i].key);
            if (out->size >= WRITE_SIZE) status = flush(out, fd);
        }
    tl_json_text(json, "displayTimeUnit", "ns");
    tl_json_end(json);
    if (!status) status = tl_json_finish(json);
    return status ? status : flush(out, fd);
}

int tl_export_chrome(const struct tl_capture *capture, const struct tl_selection *selection, int fd) {
    struct tl_buffer out = {0};
    struct chrome trace = {.capture = capture, .json = {.out = &out, .layout = TL_JSON_RECORD_LINES}};
    struct tl_trace_format format = {&trace, put_track, put_event, put_sample};
    tl_json_begin_object(&trace.json, NULL);
    tl_json_begin_array(&trace.json, "traceEvents");
    int status = flush(&out, fd);
    if (!status) status = tl_write_trace(capture, selection, &format, fd);
    if (!status) status = finish(&trace, &out, fd);
    tl_buffer_release(&out);
    tl_map_release(&trace.stacks);
    return status;
}
