#include "script.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "recorder/sources/perf/intake.h"
#include "recorder/sources/perf/sleeper_copy.h"
#include "recorder/sources/polled/descendants.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define ORIGIN_NS (100 * (uint64_t)TL_NS_PER_S)
/* Declares the stand-in with the type of the real function. CMakeLists.txt lists each. */
#define STAND_IN(function) __typeof__(function) __wrap_##function

struct script script;

static int capture_fd;
static struct tl_writer *capture_writer;
static struct tl_buffer lines, cpu_lines;
static struct tl_descendant process;

int begin_script(void **state) {
    (void)state;
    script = (struct script){.now_ns = ORIGIN_NS, .stolen_ms = 10};
    capture_fd = open("/dev/null", O_WRONLY);
    capture_writer = tl_writer_new(&(struct tl_writer_options){.fd = capture_fd});
    script.sink =
        tl_sink_new(capture_writer, TL_CLOCK_MONOTONIC, (struct tl_clock_point){ORIGIN_NS, ORIGIN_NS});
    return 0;
}

int end_script(void **state) {
    (void)state;
    TL_EACH (record, &script.intake) tl_perf_record_release(record);
    TL_RELEASE(&script.intake);
    tl_sink_free(script.sink);
    tl_writer_free(capture_writer);
    tl_buffer_release(&lines);
    tl_buffer_release(&cpu_lines);
    return close(capture_fd);
}

static uint64_t length_ns(double ms) {
    return (uint64_t)llround(ms * TL_NS_PER_MS);
}

uint64_t ns_at(double ms) {
    return ORIGIN_NS + length_ns(ms);
}

void at(double ms) {
    script.now_ns = ns_at(ms);
}

struct tl_perf_record record_at(double ms, enum tl_perf_record_kind kind, unsigned thread) {
    at(ms);
    return (struct tl_perf_record){.ns = script.now_ns, .pid = PID, .tid = PID + thread, .kind = kind};
}

struct tl_timeline *new_timeline(bool sees_kernel) {
    return tl_timeline_new(&(struct tl_timeline_options){
        .sink = script.sink, .period_ns = TL_NS_PER_MS, .sees_kernel = sees_kernel});
}

static void add_text(char *text) {
    tl_put_chars(&lines, text);
    tl_free(text);
}

static const char *take_text(struct tl_buffer *text) {
    tl_put_u8(text, 0);
    text->size = 0;
    return (const char *)text->bytes;
}

const char *written(void) {
    return take_text(&lines);
}

const char *written_of_cpus(void) {
    return take_text(&cpu_lines);
}

static void add_warning(const char *text) {
    add_text(tl_format("%s\n", text));
}

const char *warnings(void) {
    lines.size = 0;
    tl_sink_tell_warnings(script.sink, add_warning);
    return written();
}

static double in_ms(uint64_t ticks) {
    return (double)ticks / TL_NS_PER_MS;
}

static char *describe_cpus(const struct tl_event *event) {
    const struct tl_contention_event *rival = &event->contention;
    double start = in_ms(event->time), end = in_ms(event->time + event->duration);
    if (event->kind == TL_EVENT_SWITCH)
        return tl_format("t%u off %.10g..%.10g from %u to %u\n", event->thread, start, end,
                         event->off_cpu.left_cpu, event->off_cpu.resumed_cpu);
    if (rival->kind == TL_CONTENTION_THREAD)
        return tl_format("t%u ran %.10g..%.10g on %u share %u\n", event->thread, start, end, rival->cpu,
                         rival->share);
    return tl_format("%s ran %.10g..%.10g on %u share %u\n", rival->name, start, end, rival->cpu,
                     rival->share);
}

static void add_event(const struct tl_event *event) {
    if (event->kind != TL_EVENT_SAMPLE) {
        char *line = describe_cpus(event);
        tl_put_chars(&cpu_lines, line);
        tl_free(line);
    }
    if (event->kind == TL_EVENT_CONTENTION) return;
    static const char *const reasons[] = {
        [TL_SWITCH_UNKNOWN] = "away", [TL_SWITCH_BLOCKED] = "blocked", [TL_SWITCH_PREEMPTED] = "preempted"};
    bool is_sample = event->kind == TL_EVENT_SAMPLE;
    uint32_t stack = is_sample ? event->sample.stack : event->off_cpu.stack;
    if (is_sample)
        add_text(tl_format("t%u sample %.10g", event->thread, in_ms(event->time)));
    else
        add_text(tl_format("t%u %s %.10g..%.10g", event->thread, reasons[event->off_cpu.reason],
                           in_ms(event->time), in_ms(event->time + event->duration)));
    if (!is_sample && event->off_cpu.next_name) add_text(tl_format(" by %s", event->off_cpu.next_name));
    if (stack) add_text(tl_format(" stack %u", stack));
    tl_put_u8(&lines, '\n');
}

/* A stand-in has the parameters of the real function, whether it needs them or not. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

STAND_IN(clock_gettime);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    *now = (struct timespec){(time_t)(script.now_ns / TL_NS_PER_S), (long)(script.now_ns % TL_NS_PER_S)};
    return 0;
}

STAND_IN(tl_proc_read);
bool __wrap_tl_proc_read(struct tl_proc_file *file, char *text, size_t capacity, const char *path, ...) {
    int stolen = (int)(script.stolen_ms / 10);
    script.files_read++;
    if (!strcmp(path, "/proc/stat"))
        snprintf(text, capacity, "cpu  0 0 0 0 0 0 0 %d\ncpu0 0 0 0 0 0 0 0 %d\n", stolen, stolen);
    else if (strstr(path, "/schedstat"))
        snprintf(text, capacity, "%zu %zu %u\n", length_ns(script.running_ms), length_ns(script.queued_ms),
                 script.turns);
    else
        snprintf(text, capacity, "%d (program) %c 1\n", PID, script.state);
    return true;
}

STAND_IN(tl_sleeper_copy);
ssize_t __wrap_tl_sleeper_copy(uint32_t pid, uint32_t tid, struct tl_registers *registers, void *stack) {
    script.copies++;
    script.turns += script.wakes_during_copy;
    *registers = (struct tl_registers){.pc = script.blocked_pc, .known = 1};
    return -script.copy_error;
}

STAND_IN(tl_intake_add);
void __wrap_tl_intake_add(struct tl_intake *intake, struct tl_perf_record record) {
    TL_PUSH(&script.intake, record);
}

STAND_IN(tl_descendants_begin);
void __wrap_tl_descendants_begin(struct tl_descendants *descendants, uint32_t program,
                                 struct tl_lineage *lineage, struct tl_descendant_visitor visitor) {
    descendants->visitor = visitor;
    process = (struct tl_descendant){.pid = PID};
    TL_PUSH(&process.tids, PID);
}

STAND_IN(tl_descendants_poll);
size_t __wrap_tl_descendants_poll(struct tl_descendants *descendants) {
    bool has_run = process.cpu_ns != length_ns(script.running_ms);
    process.cpu_ns = length_ns(script.running_ms);
    process.seen_ns = script.now_ns;
    descendants->visitor.visit(descendants->visitor.context, &process, has_run);
    return has_run;
}

STAND_IN(tl_descendants_end);
void __wrap_tl_descendants_end(struct tl_descendants *descendants) {
    __wrap_tl_descendants_poll(descendants);
    descendants->visitor.leave(descendants->visitor.context, &process);
    TL_RELEASE(&process.tids);
}

STAND_IN(tl_write_event);
void __wrap_tl_write_event(struct tl_writer *writer, const struct tl_event *event) {
    add_event(event);
}

STAND_IN(tl_write_gap);
void __wrap_tl_write_gap(struct tl_writer *writer, struct tl_gap_record gap) {
    add_text(tl_format("no %s %.10g..%.10g\n", gap.source == TL_SOURCE_SAMPLES ? "samples" : "switches",
                       in_ms(gap.since), in_ms(gap.until)));
}

STAND_IN(tl_stacks_add);
uint32_t __wrap_tl_stacks_add(struct tl_stacks *stacks, const struct tl_raw_stack *stack) {
    return (uint32_t)stack->registers->pc;
}

STAND_IN(tl_stacks_write);
void __wrap_tl_stacks_write(struct tl_stacks *stacks, const struct tl_event *event) {
    add_event(event);
}

// clang-format off
STAND_IN(tl_stacks_progress);
void __wrap_tl_stacks_progress(struct tl_stacks *stacks, struct tl_progress_record progress) {}
STAND_IN(tl_stacks_read_maps);
void __wrap_tl_stacks_read_maps(struct tl_stacks *stacks, uint32_t pid, uint64_t ns) {}
STAND_IN(tl_stacks_map);
void __wrap_tl_stacks_map(struct tl_stacks *stacks, uint32_t pid, uint64_t ns, const struct tl_mapping *map) {}
STAND_IN(tl_stacks_fork);
void __wrap_tl_stacks_fork(struct tl_stacks *stacks, uint32_t parent_pid, uint32_t pid) {}
STAND_IN(tl_stacks_exec);
void __wrap_tl_stacks_exec(struct tl_stacks *stacks, uint32_t pid) {}
STAND_IN(tl_stacks_exit);
void __wrap_tl_stacks_exit(struct tl_stacks *stacks, uint32_t pid) {}
// clang-format on

/* NOLINTEND(misc-unused-parameters) */
