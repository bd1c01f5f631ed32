#include "reader/library/store.h"

#include "core/format/tick/fields.h"

enum { RECORD_SIZE_WITH_CPUS = 112 };

_Static_assert(sizeof(tickline_record) >= RECORD_SIZE_WITH_CPUS, "a record's size tells which fields it has");
_Static_assert(TICKLINE_WAIT_IPC + 1 == (int)TL_WAIT_KINDS &&
                   TICKLINE_WAIT_ONGOING + 1 == (int)TL_WAIT_OUTCOMES &&
                   TICKLINE_CONTENTION_THREAD + 1 == (int)TL_CONTENTION_KINDS,
               "the public enums have the format's values");

void tl_store_untimed(struct tl_registry *known, const tickline_record *record) {
    struct tl_writer *writer = known->writer;
    if (record->kind == TICKLINE_RECORD_METADATA) {
        const char *key = tl_registry_text(known, record->metadata.key);
        const char *value = tl_registry_text(known, record->metadata.value);
        if (tl_is_internal_key(key)) TL_FAULT(known, EINVAL, "the metadata key '%s' is reserved", key);
        if (!known->fault) tl_write_metadata(writer, key, value);
    } else if (record->kind == TICKLINE_RECORD_PROCESS) {
        const char *name = tl_registry_text(known, record->process.name);
        struct tl_process_record process = {tl_registry_process(known, record->pid), record->pid,
                                            record->process.parent_pid, record->process.start_ns, name};
        if (!record->pid) TL_FAULT(known, EINVAL, "a process needs a pid");
        if (!known->fault) tl_write_process(writer, &process);
    } else if (record->kind == TICKLINE_RECORD_THREAD) {
        const char *name = tl_registry_text(known, record->thread.name);
        if (!record->tid) TL_FAULT(known, EINVAL, "a thread needs a tid");
        struct tl_thread_record thread = {tl_registry_thread(known, record->pid, record->tid),
                                          tl_registry_process(known, record->pid), record->tid, .name = name};
        if (!known->fault) tl_write_thread(writer, &thread);
    } else if (record->kind == TICKLINE_RECORD_COUNTER_DEFINITION) {
        tl_registry_counter(known, record->pid, &record->counter_definition);
    } else if (record->kind == TICKLINE_RECORD_WARNING) {
        const char *text = tl_registry_text(known, record->warning.text);
        if (!known->fault) tl_write_warning(writer, text);
    } else if (record->kind == TICKLINE_RECORD_REFUSAL) {
        struct tl_refusal_record refusal = {tl_registry_text(known, record->refusal.name),
                                            tl_registry_module(known, record->refusal.module, NULL, NULL),
                                            tl_registry_text(known, record->refusal.reason)};
        if (!known->fault) tl_write_refusal(writer, &refusal);
    } else {
        struct tl_loss_record loss = {tl_registry_thread(known, record->pid, record->tid),
                                      (enum tl_loss_cause)record->loss.cause, record->loss.at_ns,
                                      record->loss.events};
        if (!known->fault) tl_write_loss(writer, &loss);
    }
}

static struct tl_event event_of(struct tl_registry *known, const tickline_record *record,
                                enum tl_event_kind kind) {
    return (struct tl_event){.kind = kind,
                             .process = tl_registry_process(known, record->pid),
                             .thread = tl_registry_thread(known, record->pid, record->tid),
                             .time = record->time_ns,
                             .duration = record->duration_ns};
}

static void check_items(struct tl_registry *known, const void *items, size_t count) {
    if (count && !items) TL_FAULT(known, EINVAL, "a record has a count or a size, but NULL for the data");
}

/* Checks all values before it writes any. */
static void store_counter_set(struct tl_registry *known, const tickline_record *record) {
    const tickline_counter_set *set = &record->counter_set;
    check_items(known, set->values, set->count);
    for (size_t i = 0; i < set->count && !known->fault; i++)
        tl_registry_find_counter(known, record->pid, &set->values[i]);
    struct tl_event event = event_of(known, record, TL_EVENT_COUNTER);
    for (size_t i = 0; i < set->count && !known->fault; i++) {
        event.counter.id = tl_registry_find_counter(known, record->pid, &set->values[i]);
        event.counter.value.integer = set->values[i].value.integer;
        tl_write_event(known->writer, &event);
    }
}

static void store_jit_map(struct tl_registry *known, const tickline_record *record) {
    const tickline_jit_map *map = &record->jit_map;
    check_items(known, map->entries, map->count);
    for (size_t i = 0; i < map->count && !known->fault; i++) tl_registry_text(known, map->entries[i].name);
    struct tl_event event = event_of(known, record, TL_EVENT_JIT_NAME);
    for (size_t i = 0; i < map->count && !known->fault; i++) {
        event.jit =
            (struct tl_jit_name_event){map->entries[i].address, map->entries[i].size, map->entries[i].name};
        tl_write_event(known->writer, &event);
    }
}

static void store_file(struct tl_registry *known, const tickline_record *record) {
    const tickline_file_piece *file = &record->file;
    check_items(known, file->data, file->size);
    const char *path = tl_registry_text(known, file->path);
    struct tl_event event = event_of(known, record, TL_EVENT_FILE);
    struct tl_cursor rest = tl_cursor_over(file->data, file->size);
    for (bool first = true; !known->fault && (first || rest.left); first = false) {
        uint64_t offset = file->offset + (file->size - rest.left);
        size_t size = TL_MIN(rest.left, (size_t)TL_MAX_FIELD_SIZE);
        event.file = (struct tl_file_event){path, offset, {tl_take(&rest, size), size}};
        tl_write_event(known->writer, &event);
    }
}

static struct tl_value_event value_of(struct tl_registry *known, const tickline_typed_value *value) {
    check_items(known, value->data, value->size);
    if (value->size > TL_MAX_FIELD_SIZE) TL_FAULT(known, E2BIG, "a value is larger than 1 MiB");
    return (struct tl_value_event){
        .site = tl_registry_label(known, value->name, TL_LABEL_VALUE),
        .owner = tl_registry_span_name(known, value->span),
        .type = tl_registry_choice(known, value->type, TICKLINE_VALUE_UNREADABLE, "tickline_value_type"),
        .flags = value->flags,
        .id = value->id,
        .data = {value->data, value->size},
    };
}

static struct tl_switch_event switch_of(struct tl_registry *known, const tickline_record *record) {
    const tickline_off_cpu *off = &record->off_cpu;
    /* A program that was built before the CPUs were added may leave anything in their place. */
    bool has_cpus = record->size >= RECORD_SIZE_WITH_CPUS;
    return (struct tl_switch_event){
        .reason =
            tl_registry_choice(known, off->reason, TICKLINE_OFF_CPU_PREEMPTED, "tickline_off_cpu_reason"),
        .stack = tl_registry_stack(known, off->stack),
        .next_tid = off->next_tid,
        .next_name = tl_registry_text(known, off->next_name),
        .left_cpu = has_cpus ? off->left_cpu : 0,
        .resumed_cpu = has_cpus ? off->resumed_cpu : 0,
    };
}

static struct tl_wait_event wait_of(struct tl_registry *known, const tickline_record *record) {
    const tickline_wait *wait = &record->wait;
    if (!record->tid) TL_FAULT(known, EINVAL, "a wait needs a tid");
    if (wait->late_ns > record->duration_ns) TL_FAULT(known, EINVAL, "a wait's late_ns exceeds its duration");
    return (struct tl_wait_event){
        .kind = tl_registry_choice(known, wait->kind, TICKLINE_WAIT_IPC, "tickline_wait_kind"),
        .outcome = tl_registry_choice(known, wait->outcome, TICKLINE_WAIT_ONGOING, "tickline_wait_outcome"),
        .flags = wait->flags,
        .stack = tl_registry_stack(known, wait->stack),
        .key = wait->key,
        .name = tl_registry_text(known, wait->name),
        .waker = tl_registry_thread(known, wait->waker_pid, wait->waker_tid),
        .late = wait->late_ns,
    };
}

static struct tl_wake_event wake_of(struct tl_registry *known, const tickline_wake *wake) {
    return (struct tl_wake_event){
        .kind = tl_registry_choice(known, wake->kind, TICKLINE_WAIT_IPC, "tickline_wait_kind"),
        .flags = wake->flags,
        .key = wake->key,
        .stack = tl_registry_stack(known, wake->stack),
        .woken = tl_registry_thread(known, wake->woken_pid, wake->woken_tid),
        .held = wake->held_ns,
    };
}

static enum tl_event_kind fill_note(struct tl_registry *known, const tickline_record *record,
                                    struct tl_note_event *note) {
    bool is_mark = record->kind == TICKLINE_RECORD_SPAN;
    note->text = tl_registry_text(known, is_mark ? record->span.text : record->instant.text);
    if (is_mark) {
        if (record->span.unfinished) TL_FAULT(known, EINVAL, "a mark cannot be unfinished");
        note->site = tl_registry_span(known, &record->span);
        return TL_EVENT_MARK;
    }
    if (record->kind == TICKLINE_RECORD_SPAN_NAME) {
        note->site = tl_registry_span_name(known, record->span_name.name);
        return TL_EVENT_SPAN_NAME;
    }
    bool is_instant = record->kind == TICKLINE_RECORD_INSTANT;
    note->site =
        tl_registry_label(known, record->instant.name, is_instant ? TL_LABEL_INSTANT : TL_LABEL_FRAME);
    return is_instant ? TL_EVENT_INSTANT : TL_EVENT_FRAME_MARK;
}

/* Fills the event's own part, and returns its kind. */
static enum tl_event_kind fill(struct tl_registry *known, const tickline_record *record,
                               struct tl_event *event) {
    switch (record->kind) {
    case TICKLINE_RECORD_SAMPLE:
        event->sample = (struct tl_sample_event){tl_registry_stack(known, record->sample.stack),
                                                 record->sample.cpu, record->sample.period_ns};
        return TL_EVENT_SAMPLE;
    case TICKLINE_RECORD_OFF_CPU: event->off_cpu = switch_of(known, record); return TL_EVENT_SWITCH;
    case TICKLINE_RECORD_WAIT: event->wait = wait_of(known, record); return TL_EVENT_WAIT;
    case TICKLINE_RECORD_WAKE: event->wake = wake_of(known, &record->wake); return TL_EVENT_WAKE;
    case TICKLINE_RECORD_CONTENTION:
        event->contention = (struct tl_contention_event){tl_registry_choice(known, record->contention.kind,
                                                                            TICKLINE_CONTENTION_THREAD,
                                                                            "tickline_contention_kind"),
                                                         record->contention.cpu,
                                                         record->contention.share,
                                                         record->contention.pid,
                                                         tl_registry_text(known, record->contention.name),
                                                         record->contention.slack_ns};
        return TL_EVENT_CONTENTION;
    case TICKLINE_RECORD_MAP:
        event->map = (struct tl_map_event){
            record->map.address, record->map.size, record->map.file_offset, record->map.inode,
            tl_registry_module(known, NULL, record->map.path, record->map.build_id)};
        return TL_EVENT_MAP;
    case TICKLINE_RECORD_ALLOCATION:
        event->allocation = (struct tl_allocation_event){
            tl_registry_choice(known, record->allocation.action, TICKLINE_FREED_IF_LIVE,
                               "tickline_allocation_action"),
            record->allocation.address, record->allocation.size,
            tl_registry_stack(known, record->allocation.stack),
            tl_registry_label(known, record->allocation.type, TL_LABEL_OTHER)};
        return TL_EVENT_ALLOCATION;
    case TICKLINE_RECORD_LOG:
        event->log = (struct tl_log_event){
            tl_registry_choice(known, record->log.severity, TICKLINE_LOG_ERROR, "tickline_severity"),
            tl_registry_text(known, record->log.domain), tl_registry_text(known, record->log.text)};
        return TL_EVENT_LOG;
    case TICKLINE_RECORD_VALUE: event->value = value_of(known, &record->value); return TL_EVENT_VALUE;
    case TICKLINE_RECORD_GC_PHASE:
        event->gc = (struct tl_gc_event){
            tl_registry_choice(known, record->gc_phase.phase, TICKLINE_GC_SWEEP, "tickline_gc_phase"),
            record->gc_phase.generation};
        return TL_EVENT_GC_PHASE;
    case TICKLINE_RECORD_HEAP_SIZE:
        event->heap =
            (struct tl_heap_size_event){record->heap_size.reserved_bytes, record->heap_size.used_bytes};
        return TL_EVENT_HEAP_SIZE;
    case TICKLINE_RECORD_IO:
        event->io = (struct tl_io_event){
            tl_registry_choice(known, record->io.operation, TICKLINE_IO_SYNC, "tickline_io_operation"),
            record->io.bytes, record->io.error, tl_registry_text(known, record->io.path)};
        return TL_EVENT_IO;
    case TICKLINE_RECORD_EXIT: event->exit_status = record->exit.status; return TL_EVENT_EXIT;
    default: return fill_note(known, record, &event->note);
    }
}

void tl_store_timed(struct tl_registry *known, const tickline_record *record) {
    if (record->kind == TICKLINE_RECORD_COUNTER_SET) {
        store_counter_set(known, record);
    } else if (record->kind == TICKLINE_RECORD_JIT_MAP) {
        store_jit_map(known, record);
    } else if (record->kind == TICKLINE_RECORD_FILE) {
        store_file(known, record);
    } else {
        struct tl_event event = event_of(known, record, 0);
        event.kind = fill(known, record, &event);
        if (!known->fault) tl_write_event(known->writer, &event);
    }
}
