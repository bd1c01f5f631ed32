/* Prints every field of every record of a capture, a record a line. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tickline/capture.h>

#define NUMBER(owner, field) printf(" " #field "=%" PRIu64, (uint64_t)(owner).field)
#define ADDRESS(owner, field) printf(" " #field "=%#" PRIx64, (uint64_t)(owner).field)
#define TEXT(owner, field) print_bytes(#field, (owner).field, strlen((owner).field))

static void print_bytes(const char *name, const void *data, size_t size) {
    printf(" %s='", name);
    for (const unsigned char *at = data; size--; at++)
        printf(*at >= ' ' && *at <= '~' ? "%c" : "\\x%02x", *at);
    putchar('\'');
}

static void print_stack(const tickline_stack_frame *frame) {
    for (; frame; frame = frame->caller)
        printf(" [%s|%s|%s:%u|%u|%s|%s|%s|%#" PRIx64 "]", frame->function, frame->symbol, frame->file,
               frame->line, frame->flags, frame->module, frame->module_path, frame->build_id, frame->address);
}

static void print_number(tickline_number_type type, tickline_number number) {
    if (type == TICKLINE_NUMBER_REAL)
        printf(" real=%g", number.real);
    else
        printf(" integer=%" PRId64, number.integer);
}

static void print_untimed(const tickline_record *record) {
    const tickline_counter_definition *counter = &record->counter_definition;
    switch (record->kind) {
    case TICKLINE_RECORD_METADATA: TEXT(record->metadata, key), TEXT(record->metadata, value); break;
    case TICKLINE_RECORD_PROCESS:
        TEXT(record->process, name), NUMBER(record->process, parent_pid), NUMBER(record->process, start_ns);
        break;
    case TICKLINE_RECORD_THREAD: TEXT(record->thread, name); break;
    case TICKLINE_RECORD_COUNTER_DEFINITION:
        NUMBER(*counter, id), NUMBER(*counter, pid), TEXT(*counter, category), TEXT(*counter, name);
        TEXT(*counter, description), print_number(counter->type, counter->initial);
        break;
    case TICKLINE_RECORD_WARNING: TEXT(record->warning, text); break;
    case TICKLINE_RECORD_REFUSAL:
        TEXT(record->refusal, name), TEXT(record->refusal, module), TEXT(record->refusal, reason);
        break;
    case TICKLINE_RECORD_LOSS:
        NUMBER(record->loss, events), NUMBER(record->loss, at_ns), NUMBER(record->loss, cause);
        break;
    default: break;
    }
}

static void print_from_program(const tickline_record *record) {
    const tickline_span *span = &record->span;
    const tickline_typed_value *value = &record->value;
    const tickline_counter_value *reading;
    switch (record->kind) {
    case TICKLINE_RECORD_SPAN:
        TEXT(*span, name), NUMBER(*span, kind), NUMBER(*span, unfinished), NUMBER(*span, depth);
        TEXT(*span, symbol), TEXT(*span, module), TEXT(*span, file), NUMBER(*span, line);
        ADDRESS(*span, colour), TEXT(*span, text);
        break;
    case TICKLINE_RECORD_VALUE:
        TEXT(*value, name), TEXT(*value, span), NUMBER(*value, type), NUMBER(*value, flags),
            NUMBER(*value, id);
        print_bytes("data", value->data, value->size);
        break;
    case TICKLINE_RECORD_COUNTER_SET:
        for (size_t i = 0; (reading = tickline_counter_set_value(record, i)); i++)
            NUMBER(*reading, id), print_number(reading->type, reading->value);
        break;
    case TICKLINE_RECORD_LOG:
        NUMBER(record->log, severity), TEXT(record->log, domain), TEXT(record->log, text);
        break;
    case TICKLINE_RECORD_INSTANT:
    case TICKLINE_RECORD_FRAME_MARK:
    case TICKLINE_RECORD_SPAN_NAME: TEXT(record->instant, name), TEXT(record->instant, text); break;
    case TICKLINE_RECORD_ALLOCATION:
        NUMBER(record->allocation, action), ADDRESS(record->allocation, address);
        NUMBER(record->allocation, size), TEXT(record->allocation, type);
        print_stack(record->allocation.stack);
        break;
    case TICKLINE_RECORD_GC_PHASE:
        NUMBER(record->gc_phase, phase), NUMBER(record->gc_phase, generation);
        break;
    case TICKLINE_RECORD_HEAP_SIZE:
        NUMBER(record->heap_size, reserved_bytes), NUMBER(record->heap_size, used_bytes);
        break;
    default: break;
    }
}

static void print_from_system(const tickline_record *record) {
    const tickline_jit_entry *entry;
    switch (record->kind) {
    case TICKLINE_RECORD_SAMPLE:
        NUMBER(record->sample, period_ns), NUMBER(record->sample, cpu), print_stack(record->sample.stack);
        break;
    case TICKLINE_RECORD_OFF_CPU:
        NUMBER(record->off_cpu, reason), NUMBER(record->off_cpu, next_tid), TEXT(record->off_cpu, next_name);
        if (record->off_cpu.left_cpu) NUMBER(record->off_cpu, left_cpu), NUMBER(record->off_cpu, resumed_cpu);
        print_stack(record->off_cpu.stack);
        break;
    case TICKLINE_RECORD_MAP:
        ADDRESS(record->map, address), NUMBER(record->map, size), NUMBER(record->map, file_offset);
        NUMBER(record->map, inode), TEXT(record->map, path), TEXT(record->map, build_id);
        break;
    case TICKLINE_RECORD_JIT_MAP:
        for (size_t i = 0; (entry = tickline_jit_map_entry(record, i)); i++)
            ADDRESS(*entry, address), NUMBER(*entry, size), TEXT(*entry, name);
        break;
    case TICKLINE_RECORD_FILE:
        TEXT(record->file, path), NUMBER(record->file, offset);
        print_bytes("data", record->file.data, record->file.size);
        break;
    case TICKLINE_RECORD_IO:
        NUMBER(record->io, operation), NUMBER(record->io, bytes), NUMBER(record->io, error);
        TEXT(record->io, path);
        break;
    case TICKLINE_RECORD_EXIT: NUMBER(record->exit, status); break;
    default: break;
    }
}

static void print_waiting(const tickline_record *record) {
    const tickline_wait *wait = &record->wait;
    const tickline_wake *wake = &record->wake;
    const tickline_contention *rival = &record->contention;
    switch (record->kind) {
    case TICKLINE_RECORD_WAIT:
        NUMBER(*wait, kind), NUMBER(*wait, outcome), NUMBER(*wait, flags), ADDRESS(*wait, key);
        TEXT(*wait, name), NUMBER(*wait, waker_pid), NUMBER(*wait, waker_tid), NUMBER(*wait, late_ns);
        print_stack(wait->stack);
        break;
    case TICKLINE_RECORD_WAKE:
        NUMBER(*wake, kind), NUMBER(*wake, flags), ADDRESS(*wake, key), NUMBER(*wake, woken_pid);
        NUMBER(*wake, woken_tid), NUMBER(*wake, held_ns), print_stack(wake->stack);
        break;
    case TICKLINE_RECORD_CONTENTION:
        NUMBER(*rival, kind), NUMBER(*rival, cpu), NUMBER(*rival, share), NUMBER(*rival, pid);
        TEXT(*rival, name), NUMBER(*rival, slack_ns);
        break;
    default: break;
    }
}

static void print_from_sysprof(const tickline_record *record) {
    switch (record->kind) {
    case TICKLINE_RECORD_FORK: NUMBER(record->fork, child_pid); break;
    case TICKLINE_RECORD_OVERLAY:
        TEXT(record->overlay, source), TEXT(record->overlay, destination), NUMBER(record->overlay, layer);
        break;
    case TICKLINE_RECORD_TRACE: NUMBER(record->trace, entering), print_stack(record->trace.stack); break;
    case TICKLINE_RECORD_DBUS:
        NUMBER(record->dbus, bus), NUMBER(record->dbus, flags);
        print_bytes("message", record->dbus.message, record->dbus.size);
        break;
    default: break;
    }
}

int main(int argc, char **argv) {
    tickline_reader *reader;
    tickline_cursor *cursor;
    if (argc != 2 || tickline_reader_open(argv[1], NULL, &reader) ||
        tickline_cursor_open(reader, NULL, &cursor))
        return 1;
    printf("start_unix_ns=%" PRIu64 " start_monotonic_ns=%" PRIu64 " duration_ns=%" PRIu64 "\n",
           tickline_reader_start_unix_ns(reader), tickline_reader_start_monotonic_ns(reader),
           tickline_reader_duration_ns(reader));
    for (const tickline_record *record; (record = tickline_cursor_next(cursor));) {
        printf("%" PRIu64 " +%" PRIu64 " %u/%u %s:", record->time_ns, record->duration_ns, record->pid,
               record->tid, tickline_record_kind_name(record->kind));
        print_untimed(record);
        print_from_program(record);
        print_from_system(record);
        print_waiting(record);
        print_from_sysprof(record);
        putchar('\n');
    }
    return !tickline_reader_is_complete(reader);
}
