#include "sample.h"

#include "core/capture/compression.h"
#include "core/format/tick/meters.h"
#include "core/format/tick/span_encoder.h"
#include "core/totals/run_totals.h"
#include "target.h"

#include <unistd.h>

enum { MAIN = 1, WORK, STEP, TASK, METHOD, ID, RESULT, FRAME, INSTANT, RENAMED };
enum { US = 1000, MS = 1000 * US, CALLS = 8, SLOW_CALL = 5, LENGTH = 100 * MS };

#define PARKED_ID (1ULL << 40)

static void write_sites(struct tl_writer *writer) {
    static const struct tl_site sites[] = {
        {MAIN, TL_SITE_HOOK, "main", "", 1, 0x1000, .file = "a.c", 3},
        {WORK, TL_SITE_HOOK, "work", "work(int)", 1, 0x1100, .file = "a.c", 9},
        {STEP, TL_SITE_ZONE, "step", .file = "b.c", 5, 0xff112233, .status = 2},
        {TASK, TL_SITE_MARK, .name = "task"},
        {METHOD, TL_SITE_METHOD, "A.B", .switched_off = 90 * MS},
        {ID, TL_SITE_LABEL, "id", .use = TL_LABEL_VALUE},
        {RESULT, TL_SITE_LABEL, "ret", .use = TL_LABEL_VALUE},
        {FRAME, TL_SITE_LABEL, "frame", .use = TL_LABEL_FRAME},
        {INSTANT, TL_SITE_LABEL, "now", .use = TL_LABEL_INSTANT, .status = 2},
        {RENAMED, TL_SITE_ZONE, "step 2", .parent = STEP},
    };
    for (size_t i = 0; i < TL_COUNT(sites); i++) tl_write_site(writer, &sites[i]);
}

static void write_catalog(struct tl_writer *writer) {
    static const char *const functions[] = {"main", "work", "usleep", "schedule"};
    tl_write_clock_point(writer, (struct tl_clock_point){LENGTH, LENGTH / 2});
    write_sites(writer);
    tl_write_module(writer, &(struct tl_module_record){1, "a", "/bin/a", "00ff"});
    for (uint32_t id = 1; id <= 2; id++) {
        tl_write_process(writer, &(struct tl_process_record){id, 100 + id, 99 + id, id - 1, "a"});
        tl_write_thread(writer,
                        &(struct tl_thread_record){id, id, 100 + id, .name = id == 1 ? "main" : "other"});
    }
    for (uint32_t id = 1; id <= TL_COUNT(functions); id++) {
        tl_write_stack_frame(writer,
                             &(struct tl_stack_frame_record){id, id == 4 ? TL_STACK_FRAME_KERNEL : 0, 1,
                                                             id << 8, functions[id - 1], "a.c", id, ""});
        tl_write_stack(writer, &(struct tl_stack_record){id, id - 1, id, 0});
    }
    tl_write_counter(writer,
                     &(struct tl_counter_record){1, 1, TL_COUNTER_INTEGER, "process", .name = "cpu_ns"});
    tl_write_counter(writer, &(struct tl_counter_record){2, 0, TL_COUNTER_REAL, "program", .name = "load"});
    tl_write_refusal(writer, &(struct tl_refusal_record){"tiny", 1, "no room"});
    tl_write_loss(writer, &(struct tl_loss_record){2, TL_LOSS_RING_FULL, 70 * MS, 4});
    tl_write_warning(writer, "careful");
    tl_write_metadata(writer, "command", "a b");
    tl_write_metadata(writer, "event_cost_ps", "9000");
    tl_write_metadata(writer, "frame", "work");
}

/* What happens in one call of work. */
static void write_events(struct tl_writer *writer, uint64_t call, uint64_t start, uint64_t duration) {
    const uint64_t inside = start + 1, address = 0x5000 + 64 * call;
    const struct tl_bytes number = {&call, sizeof call};
    const struct tl_event events[] = {
        {TL_EVENT_VALUE, 1, 1, start,
         .value = {ID, WORK, TL_VALUE_U64, TL_VALUE_IS_ARGUMENT, 0, .data = number}},
        {TL_EVENT_VALUE, 1, 1, start,
         .value = {0, WORK, TL_VALUE_U64, TL_VALUE_IS_COST, TL_BY_CPU, .data = number}},
        {TL_EVENT_VALUE, 1, 1, start + duration,
         .value = {RESULT, WORK, TL_VALUE_STRING, TL_VALUE_IS_RESULT, 0, .data = {"ok", 2}}},
        {TL_EVENT_VALUE, 1, 1, inside, .value = {ID, STEP, call + 4, call % 2, 7, .data = number}},
        {TL_EVENT_SPAN_NAME, 1, 1, start, .note = {WORK, "x"}},
        {TL_EVENT_INSTANT, 1, 1, inside, .note = {INSTANT, "y"}},
        {TL_EVENT_LOG, 1, 1, inside, .log = {call % 6, "d", "z"}},
        {TL_EVENT_FRAME_MARK, 1, 1, start, .note = {FRAME, ""}},
        {TL_EVENT_MARK, 1, 2, inside, duration, .note = {TASK, "t"}},
        {TL_EVENT_COUNTER, 1, 0, inside, .counter = {1 + call % 2, {start}}},
        {TL_EVENT_SAMPLE, 1, 1, inside, .sample = {1 + call % 4, 1, MS}},
        {TL_EVENT_SWITCH, 1, 1, inside, duration / 2,
         .off_cpu = {call % 3, 3, 102, "other", 1, 1 + call % 2}},
        {TL_EVENT_ALLOCATION, 1, 1, inside, .allocation = {TL_ALLOCATED, address, 40, 2, 0}},
        {TL_EVENT_ALLOCATION, 1, 1, inside + 1,
         .allocation = {call % TL_ALLOCATION_ACTIONS, address, 8, 3, ID}},
        {TL_EVENT_GC_PHASE, 1, 1, inside, duration / 4, .gc = {call % 4, 1}},
        {TL_EVENT_HEAP_SIZE, 1, 1, inside, .heap = {4096, 100 * call}},
        {TL_EVENT_IO, 1, 1, inside, duration / 3, .io = {call % 3, 512, call == 2, "/f"}},
        {TL_EVENT_WAIT, 1, 1, start, duration / 2 + 2,
         .wait = {call % TL_WAIT_KINDS, call % TL_WAIT_OUTCOMES, call % 32, 3, 8, "/w", 2, duration / 8}},
        {TL_EVENT_WAIT, 1, 2, inside, duration, .wait = {TL_WAIT_FILE_LOCK, .stack = 2, 9, "/l", 1, 1}},
        {TL_EVENT_WAKE, 1, 1, start + duration, 1, .wake = {TL_WAIT_FILE_LOCK, 0, 9, 2, 2, duration - 1}},
        {TL_EVENT_CONTENTION, 1, call % 3, inside, duration,
         .contention = {call % TL_CONTENTION_KINDS, 1, 500, 300, "c", duration / 4}},
    };
    for (size_t i = 0; i < TL_COUNT(events); i++) tl_write_event(writer, &events[i]);
}

static void write_rare_events(struct tl_writer *writer) {
    static const struct tl_event events[] = {
        {TL_EVENT_MAP, 1, .map = {0x400000, 4096, 0, 12, 1}},
        {TL_EVENT_JIT_NAME, 1, .jit = {0x7000, 16, "jitted"}},
        {TL_EVENT_FILE, .file = {"/etc/f", 0, {"data", 4}}},
        {TL_EVENT_EXIT, 1, .time = LENGTH, .exit_status = 11},
    };
    for (size_t i = 0; i < TL_COUNT(events); i++) tl_write_event(writer, &events[i]);
}

static void write_main_thread(struct tl_writer *writer) {
    struct tl_span_encoder *spans = tl_span_encoder_new(writer, 1);
    tl_span_begin(spans, MAIN, 0);
    uint64_t start = US;
    for (uint64_t call = 0; call < CALLS; call++) {
        uint64_t duration = call == SLOW_CALL ? 50 * MS : 100 * US + call;
        tl_span_begin(spans, WORK, start);
        tl_span_begin(spans, call % 2 ? STEP : call ? WORK : RENAMED, start + 1);
        tl_span_repeat(spans, WORK);
        if (call == SLOW_CALL) tl_span_encoder_flush(spans);
        if (call == 1) tl_span_pause(spans, TL_PAUSE_HOOKING, start + 2, start + US);
        tl_span_end(spans, start + duration - 1);
        tl_span_end(spans, start + duration);
        write_events(writer, call, start, duration);
        start += duration + US;
    }
    for (uint32_t i = 0; i < 2; i++) tl_span_begin_as(spans, PARKED_ID + i, METHOD, 60 * MS + i);
    for (uint32_t i = 0; i < 2; i++) tl_span_park(spans, 61 * MS);
    tl_span_abandon(spans, LENGTH);
    tl_span_encoder_close(spans);
}

static void write_other_thread(struct tl_writer *writer, uint64_t calls) {
    struct tl_span_encoder *spans = tl_span_encoder_new(writer, 2);
    tl_span_resume(spans, PARKED_ID, METHOD, 60 * MS, 62 * MS);
    tl_span_settle(spans, PARKED_ID + 1, METHOD, 60 * MS + 1, 61 * MS, true);
    for (uint64_t call = 0; call < calls; call++) {
        tl_span_begin(spans, call % 4096 ? STEP : WORK, 63 * MS + call * US);
        tl_span_end(spans, 63 * MS + call * US + 500);
    }
    tl_span_end(spans, LENGTH);
    tl_span_encoder_close(spans);
}

static void write_totals(struct tl_writer *writer) {
    struct tl_run_totals totals = {0};
    TL_PUSH(&totals.kept, (struct tl_time_range){0, 55 * MS});
    TL_PUSH(&totals.kept, (struct tl_time_range){60 * MS, LENGTH});
    TL_PUSH(&totals.triggers, (struct tl_trigger_count){"work>1ms", 2, 1});
    struct tl_span_figures figures = {.calls = 20, .total = 80 * MS, .self = MS, .max = 60 * MS};
    tl_histogram_add(&tl_span_sums_add(&totals.spans, WORK, &figures, 1)->durations, 700, 20);
    tl_frame_stats_add(&totals.frames, &(struct tl_frame){0, FRAME, 1, US, 50 * MS});
    struct tl_buffer plain = {0}, block = {0};
    tl_put_run_totals(&plain, &totals, &(struct tl_span_sums){0});
    tl_put_block(&block, &plain, (struct tl_packer){0});
    tl_write_chunk(writer, &(struct tl_chunk_entry){.kind = TL_CHUNK_TOTALS, .size = (uint32_t)block.size},
                   block.bytes);
    tl_buffer_release(&plain);
    tl_buffer_release(&block);
    tl_run_totals_release(&totals);
}

static int sample_file(enum sample sample) {
    int fd = memory_file(NULL, 0);
    struct tl_compressor *compressor = tl_compressor_new();
    struct tl_writer *writer = tl_writer_new(
        &(struct tl_writer_options){fd, tl_compress, compressor, TL_CLOCK_CYCLES, .start_unix_ns = 1});
    write_catalog(writer);
    if (sample == SAMPLE_FLIGHT) write_totals(writer);
    write_main_thread(writer);
    write_other_thread(writer, sample == SAMPLE_BUSY ? 8200 : 2);
    write_rare_events(writer);
    REQUIRE(!tl_writer_finish(writer));
    tl_writer_free(writer);
    tl_compressor_free(compressor);
    return fd;
}

void clear_capture_id(struct tl_buffer *file) {
    struct tl_file_header *header = (struct tl_file_header *)file->bytes;
    memset(header->id, 0, sizeof header->id);
    header->checksum = tl_file_header_checksum(header);
}

struct tl_buffer sample_bytes(enum sample sample) {
    int fd = sample_file(sample);
    struct tl_buffer bytes = read_descriptor(fd);
    close(fd);
    clear_capture_id(&bytes);
    return bytes;
}

struct tl_capture *sample_capture(enum sample sample) {
    struct tl_capture *capture = NULL;
    REQUIRE(!tl_capture_open_fd(sample_file(sample), "sample", &capture, NULL));
    return capture;
}
