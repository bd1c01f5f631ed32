/* Turns a .syscap's frames into events. */
#include "core/capture/import.h"
#include "reader/import/syscap/conversion.h"
#include "reader/import/syscap/source_facts.h"

#include <stdio.h>

#define FILE_IS_WHOLE UINT64_MAX

struct tl_syscap_scope tl_syscap_scope_of(const struct tl_syscap_frame *frame) {
    return (struct tl_syscap_scope){.narrow = (uint32_t)frame->pid};
}

static void keep(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame,
                 struct tl_event event, struct tl_bytes links) {
    event.kind = TL_EVENT_SOURCE_FRAME;
    event.source = (struct tl_source_frame_event){frame->big_endian, frame->whole, links};
    tl_write_event(conversion->catalog.writer, &event);
}

static void write_jit_names(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame,
                            struct tl_event event) {
    struct tl_cursor items = frame->items;
    event.kind = TL_EVENT_JIT_NAME;
    for (uint32_t i = 0; i < frame->count; i++) {
        struct tl_syscap_jit_name entry = tl_syscap_take_jit_name(&items, frame->big_endian);
        event.jit = (struct tl_jit_name_event){entry.address, 1, entry.name};
        tl_write_event(conversion->catalog.writer, &event);
    }
}

static void write_chunk(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame,
                        struct tl_event event) {
    struct tl_key key = tl_text_key(frame->file.path);
    uint64_t next = tl_intern_get(&conversion->file_sizes, key);
    if (next == FILE_IS_WHOLE || (!next && !tl_syscap_has_room(conversion, 0))) return;
    uint64_t offset = next ? next - 1 : 0;
    tl_intern_set(&conversion->file_sizes, key,
                  frame->file.is_last ? FILE_IS_WHOLE : offset + frame->count + 1);
    event.kind = TL_EVENT_FILE;
    event.time = 0; /* so that a walk gives the chunks in the order of the file */
    event.file = (struct tl_file_event){frame->file.path, offset, {frame->items.at, frame->count}};
    if (frame->count || !next) tl_write_event(conversion->catalog.writer, &event);
}

/* The file's metadata must not be mistaken for the importer's own. */
static void write_metadata(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame) {
    if (strcmp(frame->key, TL_SYSCAP_ORDER_KEY) == 0 || strcmp(frame->key, TL_IMPORT_DAMAGE_KEY) == 0) return;
    if (tl_syscap_has_room(conversion, frame->whole.size))
        tl_write_metadata(conversion->catalog.writer, frame->key, frame->text);
}

static void enter_call(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame,
                       const struct tl_event *event) {
    uint32_t index = conversion->free_call;
    if (index) {
        conversion->free_call = conversion->calls.items[index - 1].caller;
    } else {
        if (!tl_syscap_has_room(conversion, 0)) return;
        TL_EXTEND(&conversion->calls, conversion->calls.count + 1);
        index = (uint32_t)conversion->calls.count;
    }
    struct tl_stack_frame_record function = {0};
    for (size_t i = 0; i < frame->count && (!i || function.address >= TL_SYSCAP_LOWEST_MARKER); i++)
        function.address = tl_syscap_address(frame, i);
    tl_syscap_name(&conversion->names, (uint32_t)frame->pid, false, &function);
    char address[24];
    snprintf(address, sizeof address, "%#llx", (unsigned long long)function.address);
    const char *name = *function.function ? function.function : address;
    conversion->calls.items[index - 1] =
        (struct tl_syscap_call){event->time, tl_syscap_site(&conversion->notes, TL_SITE_HOOK, name),
                                (uint32_t)tl_map_get(&conversion->open_calls, event->thread)};
    tl_map_set(&conversion->open_calls, event->thread, index);
}

/* Sysprof loses frames without saying so, and so these calls are not trusted to nest. */
static void leave_call(struct tl_syscap_conversion *conversion, struct tl_event event) {
    uint32_t index = (uint32_t)tl_map_get(&conversion->open_calls, event.thread);
    if (!index || conversion->is_crowded) return;
    struct tl_syscap_call *call = &conversion->calls.items[index - 1];
    event.kind = TL_EVENT_MARK;
    event.duration = TL_MAX(event.time, call->start) - call->start;
    event.time = call->start;
    event.note = (struct tl_note_event){call->site, ""};
    tl_write_event(conversion->catalog.writer, &event);
    tl_map_set(&conversion->open_calls, event.thread, call->caller);
    call->caller = conversion->free_call;
    conversion->free_call = index;
}

static void write_stacked(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame,
                          struct tl_event event) {
    event.thread = tl_syscap_thread(conversion, frame);
    uint32_t stack = tl_syscap_stack(conversion, frame);
    if (frame->type == TL_SYSCAP_TRACE) {
        keep(conversion, frame, event, (struct tl_bytes){&stack, sizeof stack});
        if (frame->entering)
            enter_call(conversion, frame, &event);
        else
            leave_call(conversion, event);
        return;
    }
    if (frame->type == TL_SYSCAP_SAMPLE) {
        event.kind = TL_EVENT_SAMPLE;
        event.sample = (struct tl_sample_event){stack, (uint32_t)TL_MAX(frame->cpu + 1, 0), 0};
    } else {
        event.kind = TL_EVENT_ALLOCATION;
        event.allocation =
            (struct tl_allocation_event){frame->allocation.size ? TL_ALLOCATED : TL_FREED,
                                         frame->allocation.address, frame->allocation.size, stack, 0};
    }
    tl_write_event(conversion->catalog.writer, &event);
}

static void write_map(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame,
                      struct tl_event event) {
    event.kind = TL_EVENT_MAP;
    event.map = (struct tl_map_event){frame->map.start, frame->map.end - frame->map.start, frame->map.offset,
                                      frame->map.inode, tl_syscap_module(conversion, frame)};
    tl_write_event(conversion->catalog.writer, &event);
}

static struct tl_event event_of(struct tl_syscap_conversion *conversion,
                                const struct tl_syscap_frame *frame) {
    uint64_t ns = TL_MAX((uint64_t)TL_MAX(frame->time, 0), conversion->start_ns);
    struct tl_event event = {.time = TL_MIN(ns, conversion->end_ns) - conversion->start_ns};
    /* These two types carry the pid of the program that wrote the file. */
    if (frame->type != TL_SYSCAP_JIT_MAP && frame->type != TL_SYSCAP_FILE)
        event.process = tl_syscap_process(conversion, frame->pid);
    if (frame->type == TL_SYSCAP_MARK) event.duration = (uint64_t)TL_MAX(frame->mark.duration, 0);
    return event;
}

bool tl_syscap_convert_frame(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame) {
    if (frame->type < TL_SYSCAP_TIMESTAMP || frame->type > TL_SYSCAP_DBUS) return false;
    /* A longer timestamp frame is an index, which only serves to split the file. */
    if (frame->type == TL_SYSCAP_TIMESTAMP && frame->whole.size > TL_SYSCAP_MIN_FRAME) return true;
    struct tl_event event = event_of(conversion, frame);
    struct tl_syscap_notes *notes = &conversion->notes;
    tl_syscap_write_note(notes, frame, tl_syscap_scope_of(frame), event);
    switch (frame->type) {
    case TL_SYSCAP_SAMPLE:
    case TL_SYSCAP_ALLOCATION:
    case TL_SYSCAP_TRACE: write_stacked(conversion, frame, event); break;
    case TL_SYSCAP_MAP: write_map(conversion, frame, event); break;
    case TL_SYSCAP_METADATA: write_metadata(conversion, frame); break;
    case TL_SYSCAP_FILE: write_chunk(conversion, frame, event); break;
    case TL_SYSCAP_EXIT:
        event.kind = TL_EVENT_EXIT;
        tl_write_event(conversion->catalog.writer, &event);
        break;
    case TL_SYSCAP_COUNTER_SET:
        keep(conversion, frame, event, (struct tl_bytes){notes->links.bytes, notes->links.size});
        break;
    case TL_SYSCAP_JIT_MAP:
    case TL_SYSCAP_FORK:
    case TL_SYSCAP_TIMESTAMP:
    case TL_SYSCAP_OVERLAY:
    case TL_SYSCAP_DBUS:
        if (frame->type == TL_SYSCAP_JIT_MAP) write_jit_names(conversion, frame, event);
        if (frame->type == TL_SYSCAP_FORK) tl_syscap_describe_process(conversion, frame);
        keep(conversion, frame, event, (struct tl_bytes){0});
        break;
    default: break;
    }
    return true;
}
