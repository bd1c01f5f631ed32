/* Writes an invented capture with every kind of chunk, record, op and event, but for the source frames that
 * only a converted file has. See CONTRIBUTING.md. */
#include "core/capture/compression.h"
#include "core/capture/span_reader.h"
#include "core/format/tick/meters.h"
#include "core/format/tick/writer_state.h"
#include "core/totals/run_totals.h"
#include "reader/analysis/spans/frame_series.h"

#include <err.h>
#include <fcntl.h>

/* A tick is half a nanosecond. */
#define US(microseconds) ((uint64_t)(microseconds)*2000)
#define EVENT(KIND, us, ...)                                                                                 \
    tl_write_event(writer, &(struct tl_event){TL_EVENT_##KIND, SHOP, MAIN, US(us), __VA_ARGS__})
#define BYTES(type, ...)                                                                                     \
    { (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) }

enum { LENGTH_US = 100000, START_TICKS = 7000000, START_NS = 5000000 };
enum { SHOP = 1, CHILD };
enum { MAIN = 1, WORKER, CHILD_MAIN };
enum { PROGRAM = 1, LIBC };
enum {
    SERVE = 1,
    QUERY,
    PHYSICS,
    SCRIPT,
    PAINT,
    WALK,
    TINY,
    LEVEL,
    TASK,
    ID,
    RET,
    PRICE,
    HIT,
    FRAME,
    STRING
};
enum { BASKETS = 1, LOAD, FAULTS };
enum { IN_MAIN = 1, IN_SERVE, IN_PARSE, IN_READ, IN_KERNEL, IN_JIT, IN_LOCK, IN_UNLOCK };

static struct tl_writer *writer;

static void write_names(void) {
    tl_write_metadata(writer, "command", "./shop --open");
    tl_write_metadata(writer, "event_cost_ps", "10000");
    tl_write_metadata(writer, "frame", "physics");
    tl_write_warning(writer, "no function matches 'absent'");
    tl_write_module(writer, &(struct tl_module_record){PROGRAM, "shop", "/opt/shop/shop", "0123abcd"});
    tl_write_module(writer, &(struct tl_module_record){LIBC, "libc.so.6", "/lib/libc.so.6", "4567ef01"});
    tl_write_process(writer, &(struct tl_process_record){SHOP, 100, 99, 0, "shop"});
    tl_write_process(writer, &(struct tl_process_record){CHILD, 200, 100, US(50000), "child"});
    tl_write_thread(writer, &(struct tl_thread_record){MAIN, SHOP, 100, .name = "replaced"});
    tl_write_thread(writer, &(struct tl_thread_record){MAIN, SHOP, 100, "main", 1, US(95000)});
    tl_write_thread(writer, &(struct tl_thread_record){WORKER, SHOP, 101, .name = "worker"});
    tl_write_thread(writer, &(struct tl_thread_record){CHILD_MAIN, CHILD, 200, .name = "child"});
    tl_write_gap(writer, (struct tl_gap_record){TL_SOURCE_SWITCHES, US(3000), US(3500)});
    for (enum tl_source_kind source = 0; source < TL_SOURCE_KINDS; source++)
        tl_write_progress(writer, (struct tl_progress_record){source, US(80000 + 1000 * source), 0});
    tl_write_remark(writer, &(struct tl_remark_record){TL_REMARK_TWIN, QUERY, .text = "lookup"});
    tl_write_remark(writer,
                    &(struct tl_remark_record){TL_REMARK_UNFINISHED, TASK, .text = "it left by a tail call"});
    tl_write_refusal(writer, &(struct tl_refusal_record){"stub", PROGRAM, "it is too short"});
    for (enum tl_loss_cause cause = TL_LOSS_RING_FULL; cause < TL_LOSS_SWITCHED_OFF; cause++)
        tl_write_loss(writer, &(struct tl_loss_record){CHILD_MAIN, cause, US(60000 + cause), cause});
    tl_write_loss(writer, &(struct tl_loss_record){CHILD_MAIN, TL_LOSS_SWITCHED_OFF, US(61000), 0});
    tl_write_loss(writer, &(struct tl_loss_record){CHILD_MAIN, TL_LOSS_WRONG_TIME, US(62000), 7});

    static const struct tl_site sites[] = {
        {SERVE, TL_SITE_HOOK, "serve", "serve(int)", PROGRAM, 0x1100, "shop.cpp", .line = 10},
        {QUERY, TL_SITE_HOOK, "query", .module = PROGRAM, .address = 0x1200},
        {PHYSICS, TL_SITE_ZONE, "physics", .file = "game.c", .line = 20, .colour = 0xff336699, .status = 2},
        {SCRIPT, TL_SITE_METHOD, "Cart:Total", .file = "cart.lua", .line = 30},
        {PAINT, TL_SITE_MARK, .name = "gpu/paint"},
        {WALK, TL_SITE_HOOK, "walk", .module = PROGRAM},
        {TINY, TL_SITE_HOOK, "tiny", .module = PROGRAM, .switched_off = US(90000)},
        {LEVEL, TL_SITE_ZONE, "caf\xc3\xa9 \xff", .parent = PHYSICS},
        {TASK, TL_SITE_HOOK, "task", .module = PROGRAM},
        {ID, TL_SITE_LABEL, "id", .use = TL_LABEL_VALUE},
        {RET, TL_SITE_LABEL, "ret", .use = TL_LABEL_VALUE},
        {PRICE, TL_SITE_LABEL, "price", .use = TL_LABEL_VALUE},
        {HIT, TL_SITE_LABEL, "hit", .use = TL_LABEL_INSTANT},
        {FRAME, TL_SITE_LABEL, "frame", .use = TL_LABEL_FRAME},
        {STRING, TL_SITE_LABEL, .name = "System.String"},
    };
    for (size_t i = 0; i < TL_COUNT(sites); i++) tl_write_site(writer, &sites[i]);
}

static void write_stacks(void) {
    static const struct tl_stack_frame_record frames[] = {
        {IN_MAIN, 0, PROGRAM, 0x1010, "main", "shop.cpp", 5, ""},
        {IN_SERVE, 0, PROGRAM, 0x1110, "serve", "shop.cpp", 12, "serve(int)"},
        {IN_PARSE, TL_STACK_FRAME_INLINED, PROGRAM, 0x1110, "parse", "parse.h", 3, ""},
        {IN_READ, 0, LIBC, 0x9000, "read", "", 0, ""},
        {IN_KERNEL, TL_STACK_FRAME_KERNEL, 0, 0xffffffff81000000, "vfs_read", "", 0, ""},
        {IN_JIT, TL_STACK_FRAME_JIT, 0, 0x7000, "hot_loop", "", 0, ""},
        {IN_LOCK, 0, LIBC, 0x8000, "pthread_mutex_lock", "", 0, ""},
        {IN_UNLOCK, 0, LIBC, 0x8100, "pthread_mutex_unlock", "", 0, ""},
    };
    static const uint32_t callers[] = {0, IN_MAIN, IN_SERVE, IN_SERVE, IN_READ, 0, IN_SERVE, IN_MAIN};
    for (uint32_t i = 0; i < TL_COUNT(frames); i++) {
        tl_write_stack_frame(writer, &frames[i]);
        tl_write_stack(writer, &(struct tl_stack_record){i + 1, callers[i], i + 1,
                                                         i + 1 == IN_JIT ? TL_STACK_TRUNCATED : 0});
    }
}

static void call(struct tl_span_encoder *spans, uint32_t site, uint64_t start, uint64_t end) {
    tl_span_begin(spans, site, start);
    tl_span_end(spans, end);
}

/* Nine calls of serve take 100 us, and the tenth 20 ms. */
static void write_requests(struct tl_span_encoder *spans) {
    for (int32_t id = 1; id <= 10; id++) {
        int start = id * 1000, end = start + (id == 10 ? 20000 : 100);
        tl_span_begin(spans, SERVE, US(start));
        uint64_t span = tl_open_span_id(spans, 0);
        call(spans, QUERY, US(start + 10), US(end - 10));
        tl_span_end(spans, US(end));
        EVENT(VALUE, start,
              .value = {ID, SERVE, TL_VALUE_I32, TL_VALUE_IS_ARGUMENT, 0, BYTES(int32_t, id), span});
        EVENT(VALUE, end,
              .value = {RET, SERVE, TL_VALUE_U16, TL_VALUE_IS_RESULT, 0, BYTES(uint16_t, 200), span});
    }
    for (enum tl_span_meter meter = 0; meter < TL_SPAN_METERS; meter++)
        EVENT(VALUE, 1000,
              .value = {0, SERVE, TL_VALUE_U64, TL_VALUE_IS_COST, meter, BYTES(uint64_t, 70 + meter), 0});
}

static void write_main_spans(void) {
    struct tl_span_encoder *spans = tl_span_encoder_new(writer, MAIN);
    write_requests(spans);
    tl_span_begin(spans, PHYSICS, US(31000));
    call(spans, LEVEL, US(31100), US(31200));
    call(spans, SCRIPT, US(31300), US(31500));
    for (enum tl_pause_reason reason = TL_PAUSE_RING_FULL; reason <= TL_PAUSE_READING; reason++)
        tl_span_pause(spans, reason, US(31500 + 100 * reason), US(31510 + 100 * reason));
    tl_span_end(spans, US(32000));

    uint64_t ids[3];
    for (int i = 0, start = 33000; i < 3; i++, start += 1000) {
        tl_span_begin(spans, TASK, US(start));
        ids[i] = tl_span_park(spans, US(start + 100));
    }
    tl_span_encoder_flush(spans);
    tl_span_resume(spans, ids[0], TASK, US(33000), US(36000));
    tl_span_repeat(spans, TASK);
    tl_span_end(spans, US(36500));
    tl_span_settle(spans, ids[1], TASK, US(34000), US(34200), true);
    tl_span_settle(spans, ids[2], TASK, US(35000), US(35100), false);
    tl_span_encoder_close(spans);
}

/* Enough calls for summaries and for digests of two levels, inside spans that leave every kind of piece. */
static void write_worker_spans(void) {
    struct tl_span_encoder *spans = tl_span_encoder_new(writer, WORKER);
    uint64_t now = US(40000);
    for (int i = 0; i < 4; i++, now += 2) tl_span_begin(spans, i ? WALK : TASK, now);
    call(spans, QUERY, now, now);
    tl_span_encoder_flush(spans);
    tl_span_end(spans, now);
    call(spans, WALK, now + 2, now + 10);
    tl_span_pause(spans, TL_PAUSE_RING_FULL, now + 20, now + 40);
    tl_span_end(spans, now + 50);
    uint64_t id = tl_span_park(spans, now + 60);
    tl_span_resume(spans, id, WALK, US(40000) + 2, now + 70);
    tl_span_abandon(spans, now + 80);
    now = US(41000);
    for (int i = 0; i < 140000; i++, now += 400) {
        call(spans, TINY, now, now + (i == 99999 ? 300 : 100));
        if (i == 131072) tl_span_encoder_flush(spans);
    }
    tl_span_abandon(spans, US(70000));
    tl_span_encoder_close(spans);
}

static void write_values(void) {
    static const uint8_t bits[] = {1, 0, 0xc0, 0xbf, 0, 0, 0xf8, 0xbf};
    for (enum tl_value_type type = 0; type < TL_VALUE_TYPES; type++) {
        struct tl_bytes data = {bits, tl_value_size(type)};
        if (type == TL_VALUE_CHAR || type == TL_VALUE_STRING)
            data = (struct tl_bytes){"cart", type == TL_VALUE_CHAR ? 1 : 4};
        EVENT(VALUE, 80000 + type, .value = {PRICE, 0, type, 0, type + 1, data, 0});
    }
    EVENT(VALUE, 12000,
          .value = {PRICE, 0, TL_VALUE_I16, TL_VALUE_IS_ARRAY, 99, BYTES(int16_t, -1, 2, 3), 0});
    EVENT(VALUE, 35000,
          .value = {0, TASK, TL_VALUE_U64, TL_VALUE_IS_COST | TL_VALUE_IS_RECURSIVE | TL_VALUE_IS_UNFINISHED,
                    TL_BY_CPU, BYTES(uint64_t, 5), 0});
}

static void write_counters(void) {
    tl_write_counter(writer, &(struct tl_counter_record){BASKETS, SHOP, TL_COUNTER_INTEGER, "program",
                                                         "baskets", "open baskets", .initial.integer = 3});
    tl_write_counter(writer, &(struct tl_counter_record){LOAD, 0, TL_COUNTER_REAL, "system", "cpu_percent",
                                                         "", .initial.real = 0.5, .source_id = 77});
    tl_write_counter(writer, &(struct tl_counter_record){FAULTS, SHOP, TL_COUNTER_INTEGER, "process",
                                                         .name = "minor_faults"});
    EVENT(COUNTER, 500, .counter = {BASKETS, {.integer = INT64_MIN}});
    EVENT(COUNTER, 600, .counter = {BASKETS, {.integer = 7}});
    EVENT(COUNTER, 600, .counter = {LOAD, {.real = 12.25}});
    EVENT(COUNTER, 10000, .counter = {FAULTS, {.integer = 10}});
    EVENT(COUNTER, 30000, .counter = {FAULTS, {.integer = 50}});
}

static void write_program_events(void) {
    EVENT(SPAN_NAME, 31000, .note = {PHYSICS, "physics of level 1"});
    EVENT(INSTANT, 700, .note = {HIT, "hard"});
    EVENT(MARK, 82000, US(1500), .note = {PAINT, "the window"});
    for (enum tl_severity severity = 0; severity <= TL_LOG_ERROR; severity++)
        EVENT(LOG, 800 + severity, .log = {severity, "net", "a \"quoted\" line"});
    for (int i = 0; i < 3; i++) EVENT(FRAME_MARK, 900 + 4000 * i * i, .note = {FRAME, ""});
    EVENT(FRAME_MARK, 84000, US(2000), .note = {FRAME, ""});
    EVENT(FILE, 0, .file = {"/proc/cpuinfo", 16, {"model\0name", 10}});
    EVENT(EXIT, 99000, .exit_status = 256);
}

static void write_system_events(void) {
    EVENT(MAP, 1, .map = {0x400000, 0x2000, 0x1000, 42, PROGRAM});
    EVENT(JIT_NAME, 2, .jit = {0x7000, 64, "hot_loop"});
    for (int i = 0; i < 4; i++) EVENT(SAMPLE, 10500 + 1000 * i, .sample = {IN_PARSE, 1, 1000000});
    EVENT(SAMPLE, 14500, .sample = {IN_KERNEL, 2, 1000000});
    EVENT(SAMPLE, 85000, .sample = {IN_JIT, 2, 1000000});
    EVENT(SAMPLE, 86000, .sample = {0, 0, 2000000});
    EVENT(SWITCH, 15000, US(12000), .off_cpu = {TL_SWITCH_BLOCKED, IN_KERNEL, .next_name = ""});
    EVENT(SWITCH, 27100, US(500), .off_cpu = {TL_SWITCH_PREEMPTED, 0, 101, "worker", 1, 2});
    EVENT(SWITCH, 87000, US(100), .off_cpu = {TL_SWITCH_UNKNOWN, .next_name = ""});
    EVENT(IO, 15000, US(12000), .io = {TL_IO_READ, 4096, 0, "/srv/stock"});
    EVENT(IO, 27700, US(10), .io = {TL_IO_WRITE, 100, 0, "/srv/log"});
    EVENT(IO, 27800, US(20), .io = {TL_IO_SYNC, 0, 28, "/srv/log"});
}

static void write_waits(void) {
    EVENT(WAIT, 14999, US(12002),
          .wait = {TL_WAIT_FUTEX, TL_WAIT_ENDED, 0, IN_LOCK, 0x4040, "", WORKER, US(1001)});
    tl_write_event(writer,
                   &(struct tl_event){TL_EVENT_WAKE, SHOP, WORKER, US(26000), US(1001),
                                      .wake = {TL_WAIT_FUTEX, 0, 0x4040, IN_UNLOCK, MAIN, US(11001)}});
    for (enum tl_wait_kind kind = 0; kind < TL_WAIT_KINDS; kind++)
        EVENT(WAIT, 90000 + 100 * kind, US(50),
              .wait = {kind, kind % TL_WAIT_OUTCOMES, 1U << kind % 5, IN_READ, kind, "/srv/lock", CHILD_MAIN,
                       0});
    EVENT(CONTENTION, 27100, US(500), .contention = {TL_CONTENTION_THREAD, 1, TL_WHOLE_SHARE, 0, "", 0});
    tl_write_event(writer,
                   &(struct tl_event){TL_EVENT_CONTENTION, 0, 0, US(26000), US(400),
                                      .contention = {TL_CONTENTION_PROCESS, 2, 750, 300, "backup", 0}});
    tl_write_event(writer,
                   &(struct tl_event){TL_EVENT_CONTENTION, SHOP, 0, US(26400), US(600),
                                      .contention = {TL_CONTENTION_QUOTA, 0, 0, 0, "/shop", US(100)}});
}

static void write_memory_events(void) {
    EVENT(ALLOCATION, 10100, .allocation = {TL_ALLOCATED, 0x5000, 64, IN_PARSE, 0});
    EVENT(ALLOCATION, 10110, .allocation = {TL_FREED, 0x5000, 0, 0, 0});
    EVENT(ALLOCATION, 10120, .allocation = {TL_ALLOCATED, 0x4000, 1000, IN_SERVE, 0});
    EVENT(ALLOCATION, 10130, .allocation = {TL_MAPPED, 0x90000, 8192, IN_SERVE, 0});
    EVENT(ALLOCATION, 10140, .allocation = {TL_UNMAPPED, 0x90000, 8192, 0, 0});
    EVENT(ALLOCATION, 10141, .allocation = {TL_REMAPPED, 0xa0000, 16384, IN_SERVE, 0});
    EVENT(ALLOCATION, 10150, .allocation = {TL_ALLOCATED_MANAGED, 0x8000, 48, 0, STRING});
    EVENT(ALLOCATION, 10160, .allocation = {TL_FREED_IF_LIVE, 0x6000, 0, 0, 0});
    for (enum tl_gc_phase phase = 0; phase <= TL_GC_SWEEP; phase++)
        EVENT(GC_PHASE, 28000 + 100 * phase, US(1000 - 200 * phase), .gc = {phase, 1});
    EVENT(HEAP_SIZE, 27900, .heap = {1 << 20, 900000});
    EVENT(HEAP_SIZE, 29000, .heap = {1 << 20, 300000});
}

/* Of the spans and frames in the file so far, as if a flight recorder had kept the whole run. */
static void write_totals(const char *path) {
    struct tl_capture *capture;
    struct tl_error error;
    if (tl_capture_open(path, &capture, &error)) errx(1, "%s", error.message);
    struct tl_run_totals totals = {.frames = tl_frame_stats_of(capture, &TL_SELECT_ALL)};
    TL_PUSH(&totals.kept, (struct tl_time_range){0, US(LENGTH_US)});
    TL_PUSH(&totals.triggers, (struct tl_trigger_count){"serve>10ms", 2, 1});
    tl_span_sums_add_mark(
        &totals.spans, &TL_SELECT_ALL,
        &(struct tl_event){TL_EVENT_MARK, SHOP, MAIN, US(82000), US(1500), .note.site = PAINT});
    struct tl_span_tally tally = {.until = UINT64_MAX};
    struct tl_span_reader reader;
    const struct tl_selection all = TL_SELECT_ALL;
    tl_span_reader_init(&reader, capture, &all);
    while (tl_span_reader_next(&reader) && tl_span_decoder_replay(&reader.decoder, &tally)) {
        uint32_t thread = reader.chunk->entry.thread;
        tl_span_sums_add_sites(&totals.spans, &tally, thread);
        TL_EACH (piece, &tally.pieces)
            tl_span_sums_add_piece(&totals.spans, &all, tally.sites.items[piece->span.site].id, piece,
                                   thread);
    }
    tl_put_run_totals(&totals.storage[0], &totals, &(struct tl_span_sums){0});
    tl_put_block(tl_writer_begin_chunk(writer), &totals.storage[0], writer->compress);
    tl_writer_end_chunk(writer, (struct tl_chunk_entry){.kind = TL_CHUNK_TOTALS});
    tl_span_reader_release(&reader);
    tl_tally_release(&tally);
    tl_run_totals_release(&totals);
    tl_capture_close(capture);
}

/* A large record that readers skip makes the index come in two parts, without thousands of chunks. */
static void fill_index(void) {
    enum { UNKNOWN_KIND = 255, SIZE = 1 << 16 };
    static const uint8_t zeros[SIZE];
    tl_put_u8(&writer->index, UNKNOWN_KIND);
    tl_put_u32(&writer->index, SIZE);
    tl_put(&writer->index, zeros, SIZE);
}

int main(int argc, char **argv) {
    if (argc != 2) errx(2, "usage: write_every_kind NEW_FILE");
    int fd = open(argv[1], O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (fd < 0) err(1, "%s", argv[1]);
    struct tl_compressor *compressor = tl_compressor_new();
    writer = tl_writer_new(&(struct tl_writer_options){
        fd, tl_compress, compressor, TL_CLOCK_CYCLES, {START_TICKS, START_NS}, 1700000000000000000, NULL});
    tl_write_clock_point(writer,
                         (struct tl_clock_point){START_TICKS + US(LENGTH_US), START_NS + LENGTH_US * 1000});
    write_names();
    write_stacks();
    write_main_spans();
    fill_index();
    write_worker_spans();
    write_values();
    write_counters();
    write_program_events();
    write_system_events();
    write_waits();
    write_memory_events();
    tl_writer_flush(writer);
    write_totals(argv[1]);
    int status = tl_writer_finish(writer);
    tl_writer_free(writer);
    tl_compressor_free(compressor);
    return status != 0;
}
