/* Writes the capture that standard input describes. Each line has, between tabs:
 * what, name, symbol, module, how many, and how long or large each is. */
#include <tickline/capture.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tickline_writer *writer;
static uint64_t now, address;

static void check(int status) {
    if (!status) return;
    fprintf(stderr, "%s\n", tickline_capture_error());
    exit(1);
}

static void add(tickline_record record) {
    record.size = sizeof record;
    record.pid = record.tid = 1;
    record.time_ns = now;
    now += record.duration_ns + 1;
    check(tickline_writer_add(writer, &record));
}

static void add_one(const char *what, const tickline_stack_frame *place, uint64_t amount) {
    if (!strcmp(what, "span")) {
        add((tickline_record){
            .kind = TICKLINE_RECORD_SPAN,
            .duration_ns = amount,
            .span = {place->function, TICKLINE_SPAN_HOOK, .symbol = place->symbol, .module = place->module}});
    } else if (!strcmp(what, "sample")) {
        add((tickline_record){.kind = TICKLINE_RECORD_SAMPLE,
                              .sample = {.stack = place, .period_ns = amount}});
    } else if (!strcmp(what, "frame")) {
        add((tickline_record){
            .kind = TICKLINE_RECORD_FRAME_MARK, .duration_ns = amount, .frame_mark.name = place->function});
    } else if (!strcmp(what, "blocked")) {
        add((tickline_record){.kind = TICKLINE_RECORD_OFF_CPU,
                              .duration_ns = amount,
                              .off_cpu = {.reason = TICKLINE_OFF_CPU_BLOCKED}});
    } else if (!strcmp(what, "preempted")) {
        add((tickline_record){.kind = TICKLINE_RECORD_OFF_CPU,
                              .duration_ns = amount,
                              .off_cpu = {.reason = TICKLINE_OFF_CPU_PREEMPTED}});
    } else if (!strcmp(what, "loss")) {
        add((tickline_record){.kind = TICKLINE_RECORD_LOSS, .loss = {.events = amount}});
    } else if (!strcmp(what, "metadata")) {
        add((tickline_record){.kind = TICKLINE_RECORD_METADATA,
                              .metadata = {place->function, place->symbol}});
    } else {
        address += 1 << 20;
        add((tickline_record){.kind = TICKLINE_RECORD_ALLOCATION,
                              .allocation = {TICKLINE_ALLOCATED, address, amount, .stack = place}});
        if (!strcmp(what, "leak")) return;
        add((tickline_record){.kind = TICKLINE_RECORD_ALLOCATION,
                              .allocation = {.action = TICKLINE_FREED, .address = address}});
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    check(tickline_writer_open(argv[1], NULL, &writer));
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        char *fields[6], *rest = line;
        for (size_t i = 0; i < 6; i++) fields[i] = strsep(&rest, "\t");
        tickline_stack_frame place = {
            .function = fields[1], .symbol = fields[2], .module = fields[3], .module_path = fields[3]};
        for (long left = strtol(fields[4], NULL, 10); left > 0; left--)
            add_one(fields[0], &place, strtoull(fields[5], NULL, 10));
    }
    check(tickline_writer_finish(writer));
    tickline_writer_close(writer);
    return 0;
}
