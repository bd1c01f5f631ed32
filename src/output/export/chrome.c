#include "output/export/chrome.h"

#include "core/base/files.h"
#include "core/base/map.h"
#include "core/base/utf8.h"
#include "output/export/trace.h"
#include "reader/analysis/common/value_text.h"
#include "reader/analysis/events/readings.h"

#include <math.h>
#include <string.h>

enum { WRITE_SIZE = 1 << 18 };

struct chrome {
    const struct tl_capture *capture;
    bool has_item, is_in_samples; /* of the list that is open */
    struct tl_map stacks;         /* those that samples lead to */
};

TL_ALWAYS_INLINE void put_count(struct tl_buffer *out, const char *before, uint64_t count) {
    tl_put_chars(out, before);
    tl_put_digits(out, count);
}

/* The format's unit is the microsecond. */
TL_ALWAYS_INLINE void put_time(struct tl_buffer *out, const char *before, uint64_t ns) {
    /* The 1 keeps the fraction's leading zeros, and then becomes the point. */
    put_count(out, before, ns / 1000);
    tl_put_digits(out, 1000 + ns % 1000);
    out->bytes[out->size - strlen(".000")] = '.';
}

static void put_text(struct tl_buffer *out, const char *before, const char *text) {
    tl_put_chars(out, before);
    tl_put_json_string(out, text);
}

static void put_value(struct tl_buffer *out, const struct tl_trace_argument *argument) {
    size_t length = tl_value_length(argument->type, argument->data);
    char *text = tl_value_text(argument->type, argument->data);
    if (text) {
        put_text(out, "", text);
        tl_free(text);
    } else if (argument->is_array) {
        tl_put_chars(out, "[");
        for (size_t i = 0; i < length; i++) {
            if (i) tl_put_chars(out, ",");
            tl_put_json_number(out, argument->type, tl_value_element(argument->type, argument->data, i));
        }
        tl_put_chars(out, "]");
    } else if (length) {
        tl_put_json_number(out, argument->type, tl_value_element(argument->type, argument->data, 0));
    } else {
        tl_put_chars(out, "\"[unreadable]\"");
    }
}

static void open_item(struct chrome *trace, struct tl_buffer *out) {
    if (trace->has_item) tl_put_chars(out, ",");
    tl_put_chars(out, "\n");
    trace->has_item = true;
}

static void open_event(struct chrome *trace, struct tl_buffer *out, const char *phase,
                       const struct tl_trace_track *track) {
    open_item(trace, out);
    put_text(out, "{\"ph\":", phase);
    put_count(out, ",\"pid\":", track->pid);
    put_count(out, ",\"tid\":", track->tid);
}

static void put_track(void *trace, struct tl_buffer *out, const struct tl_trace_track *track) {
    if (track->kind > TL_TRACE_TRACK_THREAD || !*track->name) return;
    open_event(trace, out, "M", track);
    put_text(out, ",\"name\":", track->kind == TL_TRACE_TRACK_THREAD ? "thread_name" : "process_name");
    put_text(out, ",\"ts\":0,\"args\":{\"name\":", track->name);
    tl_put_chars(out, "}}");
}

/* NULL if the event has no record of its own. */
static const char *phase_of(const struct tl_trace_event *event) {
    bool is_nested = event->track->kind == TL_TRACE_TRACK_THREAD;
    switch (event->phase) {
    case TL_TRACE_BEGIN: return NULL;
    case TL_TRACE_END: return is_nested ? "X" : "b";
    case TL_TRACE_INSTANT: return "i";
    default:
        return isfinite(tl_value_element(event->arguments->type, event->arguments->data, 0)) ? "C" : NULL;
    }
}

static void put_head(struct chrome *trace, struct tl_buffer *out, const char *phase,
                     const struct tl_trace_event *event, uint64_t time) {
    open_event(trace, out, phase, event->track);
    put_text(out, ",\"cat\":", event->category);
    put_text(out, ",\"name\":", event->name);
    put_time(out, ",\"ts\":", time);
    if (*phase == 'b' || *phase == 'e') {
        put_count(out, ",\"id\":\"", event->track->id);
        tl_put_chars(out, "\"");
    }
}

static void put_event(void *trace, struct tl_buffer *out, const struct tl_trace_event *event) {
    const char *phase = phase_of(event);
    if (!phase) return;
    put_head(trace, out, phase, event, event->phase == TL_TRACE_END ? event->began : event->time);
    if (*phase == 'X') put_time(out, ",\"dur\":", event->time - event->began);
    enum tl_trace_track_kind kind = event->track->kind;
    if (*phase == 'i')
        put_text(out, ",\"s\":",
                 kind == TL_TRACE_TRACK_THREAD    ? "t"
                 : kind == TL_TRACE_TRACK_PROCESS ? "p"
                                                  : "g");
    for (size_t i = 0; i < event->argument_count; i++) {
        put_text(out, i ? "," : ",\"args\":{", event->arguments[i].name);
        tl_put_chars(out, ":");
        put_value(out, &event->arguments[i]);
    }
    tl_put_chars(out, event->argument_count ? "}}" : "}");
    if (*phase != 'b') return;
    put_head(trace, out, "e", event, event->time);
    tl_put_chars(out, "}");
}

static void open_samples(struct chrome *trace, struct tl_buffer *out) {
    if (trace->is_in_samples) return;
    tl_put_chars(out, "\n],\"samples\":[");
    trace->is_in_samples = true;
    trace->has_item = false;
}

/* A stack's id names its entry in "stackFrames". 0, which is unknown, also stands for callers that are. */
static void put_sample(void *context, struct tl_buffer *out, const struct tl_trace_sample *sample) {
    struct chrome *trace = context;
    open_samples(trace, out);
    open_item(trace, out);
    put_count(out, "{\"name\":\"cpu\",\"weight\":1,\"sf\":", sample->taken.stack);
    put_count(out, ",\"pid\":", sample->pid);
    put_count(out, ",\"tid\":", sample->tid);
    if (sample->taken.cpu) put_count(out, ",\"cpu\":", sample->taken.cpu - 1);
    put_time(out, ",\"ts\":", sample->time);
    tl_put_chars(out, "}");
    for (uint32_t id = sample->taken.stack; !tl_map_get(&trace->stacks, id);
         id = tl_capture_stack(trace->capture, id)->caller)
        tl_map_set(&trace->stacks, id, 1);
}

static void put_stack_frame(struct chrome *trace, struct tl_buffer *out, uint32_t id) {
    const struct tl_stack_record *stack = tl_capture_stack(trace->capture, id);
    const struct tl_stack_frame_record *frame = tl_capture_stack_frame(trace->capture, stack->stack_frame);
    open_item(trace, out);
    put_count(out, "\"", id);
    put_text(out, "\":{\"name\":", frame->function);
    put_text(out, ",\"category\":", tl_capture_module(trace->capture, frame->module)->name);
    if (stack->caller || (stack->id && (stack->flags & TL_STACK_TRUNCATED))) {
        put_count(out, ",\"parent\":\"", stack->caller);
        tl_put_chars(out, "\"");
    }
    tl_put_chars(out, "}");
}

static int finish(struct chrome *trace, int fd) {
    struct tl_buffer out = {0};
    open_samples(trace, &out);
    tl_put_chars(&out, "\n],\"stackFrames\":{");
    trace->has_item = false;
    int status = 0;
    for (size_t i = 0; !status && i < trace->stacks.capacity; i++) {
        if (trace->stacks.entries[i].value)
            put_stack_frame(trace, &out, (uint32_t)trace->stacks.entries[i].key);
        if (out.size < WRITE_SIZE) continue;
        status = tl_write_all(fd, out.bytes, out.size);
        out.size = 0;
    }
    tl_put_chars(&out, "\n},\"displayTimeUnit\":\"ns\"}\n");
    if (!status) status = tl_write_all(fd, out.bytes, out.size);
    tl_buffer_release(&out);
    return status;
}

int tl_export_chrome(const struct tl_capture *capture, const struct tl_selection *selection, int fd) {
    static const char opening[] = "{\"traceEvents\":[";
    struct chrome trace = {.capture = capture};
    struct tl_trace_format format = {&trace, put_track, put_event, put_sample};
    int status = tl_write_all(fd, opening, sizeof opening - 1);
    if (!status) status = tl_write_trace(capture, selection, &format, fd);
    if (!status) status = finish(&trace, fd);
    tl_map_release(&trace.stacks);
    return status;
}
