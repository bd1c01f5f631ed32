/* The kernel's perf records. An input is a word of options and then the bytes of a ring, which are decoded
 * and go through the timeline, the unwinder and the naming of stacks into a capture. */
#include "core/base/clock.h"
#include "kernel_records.h"
#include "recorder/preload/runtimes.h"
#include "recorder/sources/perf/timeline.h"
#include "recorder/stacks/mapped_files.h"
#include "recording.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { RING_SIZE = 32 << 10, PERIOD_NS = TL_NS_PER_MS, HORIZON_NS = 300 * TL_NS_PER_MS };
enum { SEES_KERNEL = 1, WHOLE_SYSTEM = 2, HAS_DUPLICATES = 4, CARRIES_SHIFT = 3, POSITION_SHIFT = 16 };
enum { ABOVE_EVERY_PID = 1 << 23, LIBRARY_ADDRESS = 0x400000, JIT_ADDRESS = 0x800000 };

static struct kernel *later(struct kernel *kernel) {
    kernel->ns += 3 * PERIOD_NS;
    return kernel;
}

static void write_seeds(void) {
    struct stat library;
    REQUIRE(!stat(SAMPLE_LIBRARY, &library));
    for (uint32_t options = 0; options < 8; options++) {
        struct kernel kernel = {.pid = 10, .tid = 10, .event_id = 1};
        /* The ring wraps at a different record in each. */
        tl_put_u32(&kernel.out,
                   options | 7 << CARRIES_SHIFT | (RING_SIZE / 8 - 30 * options) << POSITION_SHIFT);
        put_name(later(&kernel), PERF_RECORD_MISC_COMM_EXEC, "program");
        put_map(&kernel,
                &(struct tl_mapping){LIBRARY_ADDRESS, 0x4000, 0, library.st_dev, library.st_ino, "/"});
        put_map(&kernel, &(struct tl_mapping){JIT_ADDRESS, 0x1000, .path = "anon"});
        put_sample(later(&kernel), PERF_SAMPLE_REGS_ABI_64, LIBRARY_ADDRESS + 0x1100,
                   "a stack of some words");
        put_task(later(&kernel), PERF_RECORD_FORK, 10, 11);
        put_task(&kernel, PERF_RECORD_FORK, 20, 20);
        put_switch(later(&kernel), PERF_RECORD_MISC_SWITCH_OUT);
        kernel.pid = kernel.tid = 20;
        put_switch(later(&kernel), 0);
        put_name(&kernel, 0, "child");
        put_sample(later(&kernel), PERF_SAMPLE_REGS_ABI_64, JIT_ADDRESS, "another");
        put_sample(later(&kernel), PERF_SAMPLE_REGS_ABI_NONE, 0, "");
        put_loss(&kernel, 3);
        put_throttle(&kernel);
        put_switch(later(&kernel), PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
        put_task(later(&kernel), PERF_RECORD_EXIT, 20, 20);
        write_seed(kernel.out.bytes, kernel.out.size);
        tl_buffer_release(&kernel.out);
    }
}

/* The recorder reads the processes and opens the files that records name. An input may name only processes
 * that cannot exist, and one sample library. */
static void confine(struct tl_perf_record *record) {
    record->pid |= record->pid ? ABOVE_EVERY_PID : 0;
    record->tid |= record->tid ? ABOVE_EVERY_PID : 0;
    if (record->kind == TL_PERF_FORK) record->parent.pid |= record->parent.pid ? ABOVE_EVERY_PID : 0;
    if (record->kind == TL_PERF_GAP) record->gap.end_ns = TL_MIN(record->ns + 5 * PERIOD_NS, HORIZON_NS);
    /* Naming a kernel address would read all of /proc/kallsyms, which takes a hundred times as long as a run.
     */
    if (record->kind == TL_PERF_SAMPLE && record->snapshot) record->snapshot->kernel_count = 0;
    if (record->kind == TL_PERF_MAP)
        record->mapping->path = *record->mapping->path == '/'   ? SAMPLE_LIBRARY
                                : *record->mapping->path == '[' ? "[vdso]"
                                                                : "//anon";
}

static int by_time(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_perf_record *)left)->ns, ((const struct tl_perf_record *)right)->ns);
}

/* In two parts, so that a record can be half written and a gap can have records after it. */
static tl_perf_records read_ring(struct tl_cursor in, uint32_t options) {
    tl_perf_records records = {0};
    struct tl_perf_ring ring =
        new_ring(RING_SIZE, options >> CARRIES_SHIFT & 7, (options >> POSITION_SHIFT) * 8);
    for (size_t size = options & 0xff00 ? (options >> 8 & 0xff) * 8 : RING_SIZE; in.left; size = RING_SIZE) {
        size_t room = RING_SIZE - (ring.control->data_head - ring.control->data_tail);
        struct tl_cursor part = tl_take_cursor(&in, TL_MIN(size, in.left));
        append_to_ring(&ring, part.at, TL_MIN(part.left, room));
        tl_perf_ring_read(&ring, HORIZON_NS, options & HAS_DUPLICATES, &records);
        REQUIRE(ring.control->data_tail <= ring.control->data_head);
    }
    free_ring(&ring);
    TL_SORT(&records, by_time);
    return records;
}

static void run(const uint8_t *bytes, size_t size) {
    struct tl_cursor in = tl_cursor_over(bytes, size);
    uint32_t options = tl_take_u32(&in);
    tl_perf_records records = read_ring(in, options);
    struct recording recording = begin_recording();
    struct tl_runtimes runtimes = {0};
    struct tl_mapped_files *files = tl_mapped_files_new();
    struct tl_stacks *stacks =
        tl_stacks_new(recording.sink, &(struct tl_recording_options){.files = files, .runtimes = &runtimes});
    struct tl_timeline *timeline = tl_timeline_new(&(struct tl_timeline_options){
        recording.sink, stacks, PERIOD_NS, options & SEES_KERNEL, options & WHOLE_SYSTEM, NULL});
    TL_EACH (record, &records) {
        REQUIRE(record->ns < HORIZON_NS && tl_perf_record_weight(record) < size + 1024);
        confine(record);
        tl_timeline_take(timeline, record);
        tl_perf_record_release(record);
    }
    TL_RELEASE(&records);
    tl_timeline_flush(timeline, HORIZON_NS);
    tl_timeline_finish(timeline, HORIZON_NS);
    tl_stacks_finish(stacks);
    tl_mapped_files_free(files);
    end_recording(&recording);
}

/* Most changes keep the records in place, or hardly an input would get past its first one. */
static size_t mutate(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    return seed % 4 ? mutate_in_place(bytes, size, capacity, seed) : LLVMFuzzerMutate(bytes, size, capacity);
}

const struct target perf_ring_target = {"perf_ring", write_seeds, run, .mutate = mutate};
