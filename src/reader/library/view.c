#include "reader/library/view.h"

#include "core/base/text.h"
#include "reader/import/syscap/source_facts.h"

static void forget_entries(struct tl_view *view) {
    TL_EACH (entry, &view->entries) tl_free((void *)entry->name);
    view->entries.count = 0;
}

static tickline_record *begin(struct tl_view *view, tickline_record_kind kind) {
    forget_entries(view);
    view->values.count = 0;
    memset(&view->record, 0, sizeof view->record);
    view->record.size = sizeof view->record;
    view->record.kind = kind;
    return &view->record;
}

static void set_owner(struct tl_view *view, uint32_t process, uint32_t thread) {
    const struct tl_thread_record *known = tl_capture_thread(view->capture, thread);
    view->record.pid = tl_capture_process(view->capture, process ? process : known->process)->pid;
    view->record.tid = known->tid;
}

/* The duration comes from converting both ends, so that rounding keeps spans nested. */
static void set_times(struct tl_view *view, uint64_t start, uint64_t end) {
    view->record.time_ns = tl_capture_ns(view->capture, start);
    if (end > start) view->record.duration_ns = tl_capture_ns(view->capture, end) - view->record.time_ns;
}

static tickline_counter_definition definition_of(const struct tl_capture *capture,
                                                 const struct tl_counter_record *counter) {
    return (tickline_counter_definition){
        .id = counter->source_id ? counter->source_id : counter->id,
        .pid = tl_capture_process(capture, counter->process)->pid,
        .type = counter->type == TL_COUNTER_REAL ? TICKLINE_NUMBER_REAL : TICKLINE_NUMBER_INTEGER,
        .category = counter->category,
        .name = counter->name,
        .description = counter->description,
        .initial.integer = counter->initial.integer,
    };
}

bool tl_view_untimed(struct tl_view *view, tickline_record_kind kind, size_t index) {
    const struct tl_capture *capture = view->capture;
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    tickline_record *record = begin(view, kind);
    if (kind == TICKLINE_RECORD_METADATA && index < catalog->metadata.count) {
        const struct tl_metadata_record *metadata = &catalog->metadata.items[index];
        record->metadata = (tickline_metadata){metadata->key, metadata->value};
    } else if (kind == TICKLINE_RECORD_PROCESS && index < catalog->processes.count) {
        const struct tl_process_record *process = &catalog->processes.items[index];
        record->pid = process->pid;
        record->process =
            (tickline_process){process->name, process->parent_pid, tl_capture_ns(capture, process->start)};
    } else if (kind == TICKLINE_RECORD_THREAD && index < catalog->threads.count) {
        set_owner(view, 0, catalog->threads.items[index].id);
        record->thread.name = catalog->threads.items[index].name;
    } else if (kind == TICKLINE_RECORD_COUNTER_DEFINITION && index < catalog->counters.count) {
        record->counter_definition = definition_of(capture, &catalog->counters.items[index]);
        record->pid = record->counter_definition.pid;
    } else if (kind == TICKLINE_RECORD_WARNING && index < catalog->warnings.count) {
        record->warning.text = catalog->warnings.items[index];
    } else if (kind == TICKLINE_RECORD_REFUSAL && index < catalog->refusals.count) {
        const struct tl_refusal_record *refusal = &catalog->refusals.items[index];
        record->refusal = (tickline_refusal){refusal->name, tl_capture_module(capture, refusal->module)->name,
                                             refusal->reason};
    } else if (kind == TICKLINE_RECORD_LOSS && index < catalog->losses.count) {
        const struct tl_loss_record *loss = &catalog->losses.items[index];
        set_owner(view, 0, loss->thread);
        record->loss = (tickline_loss){loss->events, tl_capture_ns(capture, loss->time),
                                       (tickline_loss_cause)loss->cause};
    } else {
        return false;
    }
    return true;
}

static tickline_span span_of(const struct tl_capture *capture, uint32_t id) {
    const struct tl_site *site = tl_capture_site(capture, id);
    tickline_span span = {.name = site->name,
                          .symbol = site->symbol,
                          .module = tl_capture_module(capture, site->module)->name,
                          .file = site->file,
                          .line = site->line,
                          .colour = site->colour,
                          .text = ""};
    if (site->kind == TL_SITE_HOOK) span.kind = TICKLINE_SPAN_HOOK;
    if (site->kind == TL_SITE_METHOD) span.kind = TICKLINE_SPAN_METHOD;
    return span;
}

void tl_view_span(struct tl_view *view, const struct tl_ordered_span *span) {
    tickline_record *record = begin(view, TICKLINE_RECORD_SPAN);
    set_owner(view, 0, span->thread);
    set_times(view, span->start, span->end);
    record->span = span_of(view->capture, span->site);
    record->span.depth = span->depth;
    record->span.unfinished = span->unfinished;
}

static const tickline_stack_frame *stack_of(struct tl_view *view, uint32_t id) {
    view->stack.count = 0;
    while (id) {
        const struct tl_stack_record *link = tl_capture_stack(view->capture, id);
        const struct tl_stack_frame_record *frame = tl_capture_stack_frame(view->capture, link->stack_frame);
        const struct tl_module_record *module = tl_capture_module(view->capture, frame->module);
        uint32_t cut = !link->caller && (link->flags & TL_STACK_TRUNCATED) ? TICKLINE_STACK_TRUNCATED : 0;
        TL_PUSH(&view->stack, (tickline_stack_frame){NULL, frame->function, frame->symbol, frame->file,
                                                     frame->line, frame->flags | cut, module->name,
                                                     module->path, module->build_id, frame->address});
        id = link->caller;
    }
    for (size_t i = 1; i < view->stack.count; i++) view->stack.items[i - 1].caller = &view->stack.items[i];
    return view->stack.count ? view->stack.items : NULL;
}

static void add_entry(struct tl_view *view, uint64_t address, uint64_t size, const char *name) {
    TL_PUSH(&view->entries, (tickline_jit_entry){address, size, tl_strdup(name)});
    view->record.jit_map = (tickline_jit_map){view->entries.count, view->entries.items};
}

/* `counter` is the capture's id, and `id` the one to show if that is not defined. */
static void add_value(struct tl_view *view, uint32_t counter, uint32_t id, union tl_number number,
                      const void *raw) {
    const struct tl_catalog *catalog = tl_capture_catalog(view->capture);
    if (!view->definitions.count)
        TL_EACH (each, &catalog->counters) TL_PUSH(&view->definitions, definition_of(view->capture, each));
    tickline_counter_value value = {.id = id, .value.integer = number.integer};
    memcpy(value.raw, raw, sizeof value.raw);
    const struct tl_counter_record *known = tl_capture_counter(view->capture, counter);
    if (known->id && view->definitions.count) {
        value.definition = &view->definitions.items[known - catalog->counters.items];
        value.id = value.definition->id;
        value.type = value.definition->type;
    }
    TL_PUSH(&view->values, value);
    view->record.counter_set = (tickline_counter_set){view->values.count, view->values.items};
}

void tl_view_extend(struct tl_view *view, const struct tl_event *event) {
    if (event->kind == TL_EVENT_JIT_NAME)
        add_entry(view, event->jit.address, event->jit.size, event->jit.name);
    else
        add_value(view, event->counter.id, event->counter.id, event->counter.value, &event->counter.value);
}

static bool show_source_frame(struct tl_view *view, const struct tl_event *event) {
    struct tl_syscap_frame frame;
    if (!tl_source_frame(event, &frame)) return false;
    tickline_record *record = &view->record;
    record->pid = (uint32_t)TL_MAX(frame.pid, 0);
    switch (frame.type) {
    case TL_SYSCAP_JIT_MAP:
        record->kind = TICKLINE_RECORD_JIT_MAP;
        for (uint32_t i = 0; i < frame.count; i++) {
            struct tl_syscap_jit_name entry = tl_syscap_take_jit_name(&frame.items, frame.big_endian);
            add_entry(view, entry.address, 1, entry.name);
        }
        return true;
    case TL_SYSCAP_COUNTER_SET: {
        record->kind = TICKLINE_RECORD_COUNTER_SET;
        struct tl_syscap_reading reading;
        for (size_t slot = 0; tl_syscap_next_reading(&frame, &slot, &reading);)
            add_value(view, tl_source_link(event, view->values.count), reading.id, reading.value,
                      reading.raw);
        return true;
    }
    case TL_SYSCAP_FORK:
        record->kind = TICKLINE_RECORD_FORK;
        record->fork.child_pid = (uint32_t)frame.tid;
        return true;
    case TL_SYSCAP_OVERLAY:
        record->kind = TICKLINE_RECORD_OVERLAY;
        record->overlay = (tickline_overlay){frame.text, frame.overlay.destination, frame.overlay.layer};
        return true;
    case TL_SYSCAP_TRACE:
        record->kind = TICKLINE_RECORD_TRACE;
        record->tid = (uint32_t)TL_MAX(frame.tid, 0);
        record->trace = (tickline_trace){stack_of(view, tl_source_link(event, 0)), frame.entering};
        return true;
    case TL_SYSCAP_DBUS:
        record->kind = TICKLINE_RECORD_DBUS;
        record->dbus = (tickline_dbus){frame.dbus.bus, frame.dbus.flags, frame.items.at, frame.items.left};
        return true;
    default: return false;
    }
}

tickline_record_kind tl_view_kind(enum tl_event_kind kind) {
    switch (kind) {
    case TL_EVENT_VALUE: return TICKLINE_RECORD_VALUE;
    case TL_EVENT_SPAN_NAME: return TICKLINE_RECORD_SPAN_NAME;
    case TL_EVENT_INSTANT: return TICKLINE_RECORD_INSTANT;
    case TL_EVENT_LOG: return TICKLINE_RECORD_LOG;
    case TL_EVENT_FRAME_MARK: return TICKLINE_RECORD_FRAME_MARK;
    case TL_EVENT_MARK: return TICKLINE_RECORD_SPAN;
    case TL_EVENT_COUNTER: return TICKLINE_RECORD_COUNTER_SET;
    case TL_EVENT_SAMPLE: return TICKLINE_RECORD_SAMPLE;
    case TL_EVENT_SWITCH: return TICKLINE_RECORD_OFF_CPU;
    case TL_EVENT_MAP: return TICKLINE_RECORD_MAP;
    case TL_EVENT_JIT_NAME: return TICKLINE_RECORD_JIT_MAP;
    case TL_EVENT_ALLOCATION: return TICKLINE_RECORD_ALLOCATION;
    case TL_EVENT_GC_PHASE: return TICKLINE_RECORD_GC_PHASE;
    case TL_EVENT_HEAP_SIZE: return TICKLINE_RECORD_HEAP_SIZE;
    case TL_EVENT_IO: return TICKLINE_RECORD_IO;
    case TL_EVENT_FILE: return TICKLINE_RECORD_FILE;
    case TL_EVENT_EXIT: return TICKLINE_RECORD_EXIT;
    case TL_EVENT_WAIT: return TICKLINE_RECORD_WAIT;
    case TL_EVENT_WAKE: return TICKLINE_RECORD_WAKE;
    case TL_EVENT_CONTENTION: return TICKLINE_RECORD_CONTENTION;
    case TL_EVENT_SOURCE_FRAME: /* its frame says what it is */
    case TL_EVENT_KINDS: break;
    }
    return 0;
}

static const char *name_of(const struct tl_view *view, uint32_t site) {
    return site ? tl_capture_site(view->capture, site)->name : "";
}

static tickline_off_cpu off_cpu_of(struct tl_view *view, const struct tl_switch_event *off) {
    return (tickline_off_cpu){
        .reason = (tickline_off_cpu_reason)off->reason,
        .stack = stack_of(view, off->stack),
        .next_tid = off->next_tid,
        .next_name = off->next_name,
        .left_cpu = off->left_cpu,
        .resumed_cpu = off->resumed_cpu,
    };
}

static tickline_contention contention_of(const struct tl_view *view,
                                         const struct tl_contention_event *rival) {
    return (tickline_contention){
        .kind = (tickline_contention_kind)rival->kind,
        .cpu = rival->cpu,
        .share = rival->share,
        .pid = rival->pid,
        .name = rival->name,
        .slack_ns = tl_capture_ns(view->capture, rival->slack),
    };
}

static tickline_wait wait_of(struct tl_view *view, const struct tl_event *event) {
    const struct tl_wait_event *wait = &event->wait;
    const struct tl_thread_record *waker = tl_capture_thread(view->capture, wait->waker);
    return (tickline_wait){
        .kind = (tickline_wait_kind)wait->kind,
        .outcome = (tickline_wait_outcome)wait->outcome,
        .flags = wait->flags,
        .stack = stack_of(view, wait->stack),
        .key = wait->key,
        .name = wait->name,
        .waker_pid = tl_capture_process(view->capture, waker->process)->pid,
        .waker_tid = waker->tid,
        .late_ns = TL_MIN(tl_capture_ns(view->capture, wait->late), view->record.duration_ns),
    };
}

static tickline_wake wake_of(struct tl_view *view, const struct tl_wake_event *wake) {
    const struct tl_thread_record *woken = tl_capture_thread(view->capture, wake->woken);
    return (tickline_wake){
        .kind = (tickline_wait_kind)wake->kind,
        .flags = wake->flags,
        .key = wake->key,
        .stack = stack_of(view, wake->stack),
        .woken_pid = tl_capture_process(view->capture, woken->process)->pid,
        .woken_tid = woken->tid,
        .held_ns = tl_capture_ns(view->capture, wake->held),
    };
}

bool tl_view_event(struct tl_view *view, const struct tl_event *event) {
    tickline_record *record = begin(view, tl_view_kind(event->kind));
    set_owner(view, event->process, event->thread);
    set_times(view, event->time, event->time + event->duration);
    switch (event->kind) {
    case TL_EVENT_VALUE:
        record->value = (tickline_typed_value){name_of(view, event->value.site),
                                               name_of(view, event->value.owner),
                                               (tickline_value_type)event->value.type,
                                               event->value.flags,
                                               event->value.id,
                                               event->value.data.data,
                                               event->value.data.size};
        break;
    case TL_EVENT_SPAN_NAME:
    case TL_EVENT_INSTANT:
    case TL_EVENT_FRAME_MARK:
        record->instant = (tickline_note){name_of(view, event->note.site), event->note.text};
        break;
    case TL_EVENT_LOG:
        record->log =
            (tickline_log){(tickline_severity)event->log.severity, event->log.domain, event->log.text};
        break;
    case TL_EVENT_MARK:
        record->span = span_of(view->capture, event->note.site);
        record->span.kind = TICKLINE_SPAN_MARK;
        record->span.text = event->note.text;
        break;
    case TL_EVENT_COUNTER:
    case TL_EVENT_JIT_NAME: tl_view_extend(view, event); break;
    case TL_EVENT_SAMPLE:
        record->sample =
            (tickline_sample){stack_of(view, event->sample.stack), event->sample.period, event->sample.cpu};
        break;
    case TL_EVENT_SWITCH: record->off_cpu = off_cpu_of(view, &event->off_cpu); break;
    case TL_EVENT_MAP: {
        const struct tl_module_record *module = tl_capture_module(view->capture, event->map.module);
        record->map = (tickline_map){event->map.address, event->map.size, event->map.file_offset,
                                     event->map.inode,   module->path,    module->build_id};
        break;
    }
    case TL_EVENT_ALLOCATION:
        record->allocation = (tickline_allocation){(tickline_allocation_action)event->allocation.action,
                                                   event->allocation.address, event->allocation.size,
                                                   stack_of(view, event->allocation.stack),
                                                   name_of(view, event->allocation.type)};
        break;
    case TL_EVENT_GC_PHASE:
        record->gc_phase = (tickline_gc){(tickline_gc_phase)event->gc.phase, event->gc.generation};
        break;
    case TL_EVENT_HEAP_SIZE:
        record->heap_size = (tickline_heap_size){event->heap.reserved, event->heap.used};
        break;
    case TL_EVENT_IO:
        record->io = (tickline_io){(tickline_io_operation)event->io.operation, event->io.bytes,
                                   event->io.error, event->io.path};
        break;
    case TL_EVENT_FILE:
        record->file = (tickline_file_piece){event->file.path, event->file.offset, event->file.data.data,
                                             event->file.data.size};
        break;
    case TL_EVENT_EXIT: record->exit.status = event->exit_status; break;
    case TL_EVENT_SOURCE_FRAME: return show_source_frame(view, event);
    case TL_EVENT_WAIT: record->wait = wait_of(view, event); break;
    case TL_EVENT_WAKE: record->wake = wake_of(view, &event->wake); break;
    case TL_EVENT_CONTENTION: record->contention = contention_of(view, &event->contention); break;
    case TL_EVENT_KINDS: return false;
    }
    return true;
}
