#include "output/export/perfetto.h"

#include "core/base/map.h"
#include "output/export/protobuf.h"
#include "output/export/trace.h"
#include "reader/analysis/common/value_text.h"
#include "reader/analysis/events/readings.h"

/* Field numbers and values from perfetto_trace.proto, with an enum for each message. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
    PACKET_SAMPLE = 66
};
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_ANNOTATION,
    EVENT_TYPE = 9,
    EVENT_NAME,
    EVENT_TRACK,
    EVENT_INTEGER = 30,
    EVENT_LOCATION = 34,
    EVENT_REAL = 44,
    EVENT_FLOW = 47,
    EVENT_ENDING_FLOW
};
enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum {
    ANNOTATION_NAME = 1,
    ANNOTATION_BOOL,
    ANNOTATION_UNSIGNED,
    ANNOTATION_SIGNED,
    ANNOTATION_REAL,
    ANNOTATION_TEXT,
    ANNOTATION_POINTER,
    ANNOTATION_ELEMENT = 12
};
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK };
enum table {
    CATEGORIES = 1,
    NAMES,
    ANNOTATION_NAMES,
    LOCATIONS,
    FUNCTIONS,
    FRAMES,
    STACKS,
    PATHS = 17,
    MAPPINGS = 19,
    TABLES
};
enum { ENTRY_ID = 1, ENTRY_TEXT };
enum { LOCATION_FILE = 2, LOCATION_FUNCTION, LOCATION_LINE };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING, FRAME_ADDRESS };
enum { STACK_FRAME = 2 };
enum { MAPPING_PATH = 7 };

/* Each stack is written whole, so a chain of n links costs n squared. */
enum { DEEPEST_STACK = 1024 };

struct perfetto {
    const struct tl_capture *capture;
    bool has_begun;
    struct tl_map ids[TABLES];
    struct tl_buffer interned; /* new entries, for the packet that is open */
};

/* Opens an entry for a key that is new to the table. The entry's id is then the table's count. */
static size_t open_entry(struct perfetto *trace, enum table table, uint64_t key) {
    tl_map_set(&trace->ids[table], key, trace->ids[table].count + 1);
    size_t entry = tl_proto_open(&trace->interned, table);
    tl_proto_number(&trace->interned, ENTRY_ID, trace->ids[table].count);
    return entry;
}

static uint64_t close_entry(struct perfetto *trace, enum table table, size_t entry) {
    tl_proto_close(&trace->interned, entry);
    return trace->ids[table].count;
}

static uint64_t intern_text(struct perfetto *trace, enum table table, const char *text) {
    uint64_t id = tl_map_get(&trace->ids[table], (uintptr_t)text);
    if (id) return id;
    size_t entry = open_entry(trace, table, (uintptr_t)text);
    tl_proto_text(&trace->interned, ENTRY_TEXT, text);
    return close_entry(trace, table, entry);
}

static uint64_t intern_location(struct perfetto *trace, const struct tl_site *site) {
    uint64_t id = tl_map_get(&trace->ids[LOCATIONS], site->id);
    if (id) return id;
    size_t entry = open_entry(trace, LOCATIONS, site->id);
    tl_proto_text(&trace->interned, LOCATION_FILE, site->file);
    tl_proto_text(&trace->interned, LOCATION_FUNCTION, *site->symbol ? site->symbol : site->name);
    tl_proto_number(&trace->interned, LOCATION_LINE, site->line);
    return close_entry(trace, LOCATIONS, entry);
}

static uint64_t intern_mapping(struct perfetto *trace, uint32_t module) {
    uint64_t id = tl_map_get(&trace->ids[MAPPINGS], module);
    if (id) return id;
    const char *name = tl_capture_module(trace->capture, module)->name;
    uint64_t path = intern_text(trace, PATHS, *name ? name : "[unknown]");
    size_t entry = open_entry(trace, MAPPINGS, module);
    tl_proto_number(&trace->interned, MAPPING_PATH, path);
    return close_entry(trace, MAPPINGS, entry);
}

static uint64_t intern_frame(struct perfetto *trace, uint32_t stack_frame) {
    uint64_t id = tl_map_get(&trace->ids[FRAMES], stack_frame);
    if (id) return id;
    const struct tl_stack_frame_record *frame = tl_capture_stack_frame(trace->capture, stack_frame);
    uint64_t function = intern_text(trace, FUNCTIONS, frame->function);
    uint64_t mapping = intern_mapping(trace, frame->module);
    size_t entry = open_entry(trace, FRAMES, stack_frame);
    tl_proto_number(&trace->interned, FRAME_FUNCTION, function);
    tl_proto_number(&trace->interned, FRAME_MAPPING, mapping);
    tl_proto_number(&trace->interned, FRAME_ADDRESS, frame->address);
    return close_entry(trace, FRAMES, entry);
}

static uint64_t intern_stack(struct perfetto *trace, uint32_t stack) {
    uint64_t id = tl_map_get(&trace->ids[STACKS], stack);
    if (id) return id;
    uint64_t frames[DEEPEST_STACK + 1];
    size_t depth = 0;
    const struct tl_stack_record *link = tl_capture_stack(trace->capture, stack);
    for (;; link = tl_capture_stack(trace->capture, link->caller)) {
        frames[depth++] = intern_frame(trace, link->stack_frame);
        if (!link->caller || depth == DEEPEST_STACK) break;
    }
    if (link->id && (link->caller || (link->flags & TL_STACK_TRUNCATED)))
        frames[depth++] = intern_frame(trace, 0);
    size_t entry = open_entry(trace, STACKS, stack);
    while (depth) tl_proto_number(&trace->interned, STACK_FRAME, frames[--depth]);
    return close_entry(trace, STACKS, entry);
}

static size_t open_packet(struct perfetto *trace, struct tl_buffer *out) {
    size_t packet = tl_proto_open(out, TRACE_PACKET);
    tl_proto_number(out, PACKET_SEQUENCE, 1);
    tl_proto_number(out, PACKET_FLAGS, trace->has_begun ? NEEDS_STATE : STATE_CLEARED);
    trace->has_begun = true;
    return packet;
}

static void close_packet(struct perfetto *trace, struct tl_buffer *out, size_t packet) {
    if (trace->interned.size)
        tl_proto_bytes(out, PACKET_INTERNED, trace->interned.bytes, trace->interned.size);
    trace->interned.size = 0;
    tl_proto_close(out, packet);
}

static void put_track(void *trace, struct tl_buffer *out, const struct tl_trace_track *track) {
    size_t packet = open_packet(trace, out);
    size_t descriptor = tl_proto_open(out, PACKET_TRACK);
    tl_proto_number(out, TRACK_UUID, track->id);
    if (track->kind == TL_TRACE_TRACK_PROCESS) {
        size_t process = tl_proto_open(out, TRACK_PROCESS);
        tl_proto_number(out, PROCESS_PID, (uint64_t)(int32_t)track->pid);
        if (*track->name) tl_proto_text(out, PROCESS_NAME, track->name);
        tl_proto_close(out, process);
    } else if (track->kind == TL_TRACE_TRACK_THREAD) {
        size_t thread = tl_proto_open(out, TRACK_THREAD);
        tl_proto_number(out, THREAD_PID, (uint64_t)(int32_t)track->pid);
        tl_proto_number(out, THREAD_TID, track->tid);
        if (*track->name) tl_proto_text(out, THREAD_NAME, track->name);
        tl_proto_close(out, thread);
    } else {
        tl_proto_text(out, TRACK_NAME, track->name);
        if (track->parent) tl_proto_number(out, TRACK_PARENT, track->parent);
        if (track->kind == TL_TRACE_TRACK_COUNTER) tl_proto_bytes(out, TRACK_COUNTER, NULL, 0);
    }
    tl_proto_close(out, descriptor);
    close_packet(trace, out, packet);
}

static void put_number(struct tl_buffer *out, enum tl_value_type type, long double number) {
    if (type == TL_VALUE_FLOAT || type == TL_VALUE_DOUBLE)
        tl_proto_double(out, ANNOTATION_REAL, (double)number);
    else if (type == TL_VALUE_BOOL)
        tl_proto_number(out, ANNOTATION_BOOL, number != 0);
    else if (tl_value_is_signed(type))
        tl_proto_number(out, ANNOTATION_SIGNED, (uint64_t)(int64_t)number);
    else
        tl_proto_number(out, type == TL_VALUE_POINTER ? ANNOTATION_POINTER : ANNOTATION_UNSIGNED,
                        (uint64_t)number);
}

static void put_argument(struct perfetto *trace, struct tl_buffer *out,
                         const struct tl_trace_argument *argument) {
    size_t annotation = tl_proto_open(out, EVENT_ANNOTATION);
    tl_proto_number(out, ANNOTATION_NAME, intern_text(trace, ANNOTATION_NAMES, argument->name));
    size_t length = tl_value_length(argument->type, argument->data);
    char *text = tl_value_text(argument->type, argument->data);
    if (text) {
        tl_proto_text(out, ANNOTATION_TEXT, text);
        tl_free(text);
    } else if (!length) {
        tl_proto_text(out, ANNOTATION_TEXT, argument->is_array ? "[]" : "[unreadable]");
    } else if (!argument->is_array) {
        put_number(out, argument->type, tl_value_element(argument->type, argument->data, 0));
    } else {
        for (size_t i = 0; i < length; i++) {
            size_t element = tl_proto_open(out, ANNOTATION_ELEMENT);
            put_number(out, argument->type, tl_value_element(argument->type, argument->data, i));
            tl_proto_close(out, element);
        }
    }
    tl_proto_close(out, annotation);
}

static void put_reading(struct tl_buffer *out, const struct tl_trace_argument *reading) {
    long double number = tl_value_element(reading->type, reading->data, 0);
    if (reading->type == TL_VALUE_DOUBLE || number > INT64_MAX)
        tl_proto_double(out, EVENT_REAL, (double)number);
    else
        tl_proto_number(out, EVENT_INTEGER, (uint64_t)(int64_t)number);
}

static void put_event(void *trace, struct tl_buffer *out, const struct tl_trace_event *event) {
    static const uint8_t types[] = {[TL_TRACE_BEGIN] = TYPE_BEGIN,      [TL_TRACE_END] = TYPE_END,
                                    [TL_TRACE_INSTANT] = TYPE_INSTANT,  [TL_TRACE_READING] = TYPE_COUNTER,
                                    [TL_TRACE_FLOW_OUT] = TYPE_INSTANT, [TL_TRACE_FLOW_IN] = TYPE_INSTANT};
    size_t packet = open_packet(trace, out);
    tl_proto_number(out, PACKET_TIME, event->time);
    size_t body = tl_proto_open(out, PACKET_EVENT);
    tl_proto_number(out, EVENT_TYPE, types[event->phase]);
    tl_proto_number(out, EVENT_TRACK, event->track->id);
    if (event->phase != TL_TRACE_END && event->phase != TL_TRACE_READING) {
        tl_proto_number(out, EVENT_CATEGORY, intern_text(trace, CATEGORIES, event->category));
        tl_proto_number(out, EVENT_NAME, intern_text(trace, NAMES, event->name));
        if (event->site && *event->site->file)
            tl_proto_number(out, EVENT_LOCATION, intern_location(trace, event->site));
    }
    if (event->flow)
        tl_proto_fixed64(out, event->phase == TL_TRACE_FLOW_OUT ? EVENT_FLOW : EVENT_ENDING_FLOW,
                         event->flow);
    if (event->phase == TL_TRACE_READING)
        put_reading(out, event->arguments);
    else
        for (size_t i = 0; i < event->argument_count; i++) put_argument(trace, out, &event->arguments[i]);
    tl_proto_close(out, body);
    close_packet(trace, out, packet);
}

static void put_sample(void *trace, struct tl_buffer *out, const struct tl_trace_sample *sample) {
    size_t packet = open_packet(trace, out);
    tl_proto_number(out, PACKET_TIME, sample->time);
    size_t body = tl_proto_open(out, PACKET_SAMPLE);
    if (sample->taken.cpu) tl_proto_number(out, SAMPLE_CPU, sample->taken.cpu - 1);
    tl_proto_number(out, SAMPLE_PID, sample->pid);
    tl_proto_number(out, SAMPLE_TID, sample->tid);
    tl_proto_number(out, SAMPLE_STACK, intern_stack(trace, sample->taken.stack));
    tl_proto_close(out, body);
    close_packet(trace, out, packet);
}

int tl_export_perfetto(const struct tl_capture *capture, const struct tl_selection *selection, int fd) {
    struct perfetto trace = {.capture = capture};
    int status = tl_write_trace(capture, selection,
                                &(struct tl_trace_format){&trace, put_track, put_event, put_sample}, fd);
    for (size_t table = 0; table < TABLES; table++) tl_map_release(&trace.ids[table]);
    tl_buffer_release(&trace.interned);
    return status;
}
