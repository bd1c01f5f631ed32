/* Writes a capture whose stacks have known weights. With an argument, its samples have no period. */
#include <tickline/capture.h>

enum { MS = 1000000 };

static tickline_writer *writer;
static uint64_t now, period = MS;
static int failed;

static void add(tickline_record_kind kind, uint32_t tid, tickline_record record) {
    record.size = sizeof record;
    record.kind = kind;
    record.pid = 1;
    record.tid = tid;
    record.time_ns = now;
    now += MS;
    failed |= tickline_writer_add(writer, &record);
}

static void sample(uint32_t tid, int count, const tickline_stack_frame *stack) {
    while (count--) add(TICKLINE_RECORD_SAMPLE, tid, (tickline_record){.sample = {stack, period, 0}});
}

static void leave_cpu(tickline_off_cpu_reason reason, uint64_t ms, const tickline_stack_frame *stack) {
    add(TICKLINE_RECORD_OFF_CPU, 1,
        (tickline_record){.duration_ns = ms * MS,
                          .off_cpu = {.reason = reason, .stack = stack, .next_name = ""}});
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) period = 0;
    if (tickline_writer_open("capture.tick", NULL, &writer)) return 1;
    tickline_stack_frame top = {.function = "main"};
    tickline_stack_frame even = {.caller = &top, .function = "even", .file = "/src/a.c", .line = 1};
    tickline_stack_frame odd = {.caller = &even, .function = "odd"};
    tickline_stack_frame again = {.caller = &odd, .function = "even", .file = "/src/a.c", .line = 2};
    tickline_stack_frame one = {.caller = &top, .function = "step", .symbol = "one.c:3"};
    tickline_stack_frame other = {.caller = &odd, .function = "step", .symbol = "other.c:3"};
    tickline_stack_frame cut = {.function = "odd", .flags = TICKLINE_STACK_TRUNCATED};
    tickline_stack_frame call = {.caller = &one, .function = "read", .module = "libc.so.6"};
    tickline_stack_frame inside = {.caller = &call, .function = "__syscall", .module = "libc.so.6"};
    sample(1, 40, &again);
    sample(1, 10, &even);
    sample(1, 20, &one);
    sample(2, 18, &other);
    sample(2, 12, &cut);
    if (period) sample(1, 25, NULL);
    now = 200 * MS;
    leave_cpu(TICKLINE_OFF_CPU_BLOCKED, 100, &inside);
    now = 300 * MS;
    leave_cpu(TICKLINE_OFF_CPU_PREEMPTED, 7, NULL);
    failed |= tickline_writer_finish(writer);
    tickline_writer_close(writer);
    return failed != 0;
}
