/* Prints a capture's records, one a line.
 *
 *   cc read.c $(pkg-config --cflags --libs tickline-capture) -o read && ./read capture.tick
 */
#include <inttypes.h>
#include <stdio.h>
#include <tickline/capture.h>

static void print_stack(const tickline_stack_frame *stack) {
    for (const tickline_stack_frame *frame = stack; frame; frame = frame->caller)
        printf("%s%s", frame == stack ? " " : " < ", frame->function);
}

static void print_counter_set(const tickline_counter_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        const tickline_counter_value *value = &set->values[i];
        if (value->type == TICKLINE_NUMBER_REAL)
            printf(" %u=%.17g", value->id, value->value.real);
        else
            printf(" %u=%" PRId64, value->id, value->value.integer);
        putchar('/');
        for (size_t byte = 0; byte < sizeof value->raw; byte++) printf("%02x", value->raw[byte]);
    }
}

static void print_details(const tickline_record *record) {
    switch (record->kind) {
    case TICKLINE_RECORD_METADATA: printf(" %s", record->metadata.key); break;
    case TICKLINE_RECORD_PROCESS: printf(" %s", record->process.name); break;
    case TICKLINE_RECORD_THREAD: printf(" %s", record->thread.name); break;
    case TICKLINE_RECORD_SPAN: printf(" %s", record->span.name); break;
    case TICKLINE_RECORD_SAMPLE: print_stack(record->sample.stack); break;
    case TICKLINE_RECORD_OFF_CPU: print_stack(record->off_cpu.stack); break;
    case TICKLINE_RECORD_WAIT: print_stack(record->wait.stack); break;
    case TICKLINE_RECORD_WAKE: printf(" of thread %u", record->wake.woken_tid); break;
    case TICKLINE_RECORD_MAP: printf(" %#" PRIx64 " %s", record->map.address, record->map.path); break;
    case TICKLINE_RECORD_ALLOCATION: printf(" %" PRIu64 " bytes", record->allocation.size); break;
    case TICKLINE_RECORD_LOG: printf(" %s", record->log.text); break;
    case TICKLINE_RECORD_FILE: printf(" %zu bytes of %s", record->file.size, record->file.path); break;
    case TICKLINE_RECORD_COUNTER_SET: print_counter_set(&record->counter_set); break;
    case TICKLINE_RECORD_COUNTER_DEFINITION:
        printf(" %u %s", record->counter_definition.id, record->counter_definition.name);
        break;
    case TICKLINE_RECORD_JIT_MAP:
        for (size_t i = 0; i < record->jit_map.count; i++)
            printf(" %#" PRIx64 "=%s;", record->jit_map.entries[i].address, record->jit_map.entries[i].name);
        break;
    default: break;
    }
}

int main(int argc, char **argv) {
    tickline_reader *reader = NULL;
    tickline_cursor *cursor = NULL;
    if (tickline_reader_open(argc > 1 ? argv[1] : "capture.tick", NULL, &reader) ||
        tickline_cursor_open(reader, NULL, &cursor)) {
        fprintf(stderr, "%s\n", tickline_capture_error());
        tickline_reader_close(reader);
        return 1;
    }
    printf("%s endian\n", tickline_reader_is_big_endian(reader) ? "big" : "little");
    for (const tickline_record *record; (record = tickline_cursor_next(cursor));) {
        printf("%" PRIu64 " +%" PRIu64 " %u/%u %s:", record->time_ns, record->duration_ns, record->pid,
               record->tid, tickline_record_kind_name(record->kind));
        print_details(record);
        putchar('\n');
    }
    if (!tickline_reader_is_complete(reader)) fputs("the capture is cut off or damaged\n", stderr);
    tickline_cursor_close(cursor);
    tickline_reader_close(reader);
    return 0;
}
