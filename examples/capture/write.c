/* Writes a capture of an imaginary server that handles ten requests.
 *
 *   cc write.c $(pkg-config --cflags --libs tickline-capture) -o write && ./write && tickline report
 */
#include <stdio.h>
#include <tickline/capture.h>

enum { PID = 100, QUEUE = 1, MS = 1000000 };

static int add(tickline_writer *writer, tickline_record_kind kind, tickline_record record) {
    record.size = sizeof record;
    record.kind = kind;
    record.pid = record.tid = PID;
    return tickline_writer_add(writer, &record);
}

static int add_request(tickline_writer *writer, uint64_t start, int64_t waiting) {
    static const tickline_stack_frame serve = {.function = "serve", .module = "server"};
    static const tickline_stack_frame parse = {
        .caller = &serve, .function = "parse", .module = "server", .file = "http.c", .line = 42};
    tickline_counter_value queue = {.id = QUEUE, .value.integer = waiting};

    /* A span comes before those inside it. */
    return add(writer, TICKLINE_RECORD_SPAN,
               (tickline_record){.time_ns = start, .duration_ns = 8 * MS, .span.name = "request"}) ||
           add(writer, TICKLINE_RECORD_SPAN,
               (tickline_record){.time_ns = start + MS, .duration_ns = 5 * MS, .span.name = "query"}) ||
           add(writer, TICKLINE_RECORD_SAMPLE,
               (tickline_record){.time_ns = start, .sample = {.stack = &parse, .period_ns = MS}}) ||
           add(writer, TICKLINE_RECORD_COUNTER_SET,
               (tickline_record){.time_ns = start, .counter_set = {1, &queue}});
}

int main(int argc, char **argv) {
    tickline_counter_definition queue = {.id = QUEUE, .type = TICKLINE_NUMBER_INTEGER, .name = "queue"};
    tickline_writer *writer;
    bool failed =
        tickline_writer_open(argc > 1 ? argv[1] : "capture.tick", NULL, &writer) ||
        add(writer, TICKLINE_RECORD_THREAD, (tickline_record){.thread.name = "server"}) ||
        add(writer, TICKLINE_RECORD_COUNTER_DEFINITION, (tickline_record){.counter_definition = queue});
    for (uint64_t i = 0; i < 10 && !failed; i++) failed = add_request(writer, i * 10 * MS, 9 - (int64_t)i);
    failed = failed || tickline_writer_finish(writer);
    if (failed) fprintf(stderr, "%s\n", tickline_capture_error());
    tickline_writer_close(writer);
    return failed;
}
