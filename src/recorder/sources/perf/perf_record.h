/* What the kernel tells of the threads, decoded. Times are CLOCK_MONOTONIC's. */
#ifndef TL_RECORDER_SOURCES_PERF_PERF_RECORD_H
#define TL_RECORDER_SOURCES_PERF_PERF_RECORD_H

#include "core/base/array.h"
#include "recorder/stacks/stacks.h"

#include <linux/perf_event.h>

enum tl_perf_record_kind {
    TL_HAPPENED_SAMPLE,  /* `snapshot`, which is NULL if there was no room for it */
    TL_HAPPENED_SLEEPER, /* `snapshot`, of a thread that was blocked when the copy began */
    TL_HAPPENED_RESUMED,
    TL_HAPPENED_BLOCKED,
    TL_HAPPENED_PREEMPTED,
    TL_HAPPENED_FOUND_RUNNING, /* or ready to, when it was first followed */
    TL_HAPPENED_FOUND_BLOCKED,
    TL_HAPPENED_FORK, /* `parent`; also for a new thread */
    TL_HAPPENED_EXEC, /* `name` */
    TL_HAPPENED_NAME, /* `name` */
    TL_HAPPENED_EXIT,
    TL_HAPPENED_MAP,      /* `mapping` */
    TL_HAPPENED_GAP,      /* `gap`: a ring was full from now on */
    TL_HAPPENED_LOSS,     /* `lost_samples`, in an earlier gap */
    TL_HAPPENED_THROTTLE, /* the kernel held samples back */
};

/* What a ring carries. */
enum { TL_CARRIES_SAMPLES = 1, TL_CARRIES_SWITCHES = 2, TL_CARRIES_TASKS = 4 };

/* One allocation. */
struct tl_stack_copy {
    struct tl_registers registers; /* none is known if there is no user part */
    struct tl_region stack;
    uint64_t blocked_ns; /* of a sleeper: since when */
    size_t kernel_count;
    uint64_t kernel[];
};

struct tl_perf_record {
    uint64_t ns;
    uint32_t pid, tid;
    uint32_t order; /* settles ties in time */
    uint16_t kind, cpu;
    union {
        struct tl_stack_copy *snapshot;
        struct tl_mapping *mapping; /* one allocation */
        struct {
            uint32_t pid, tid;
        } parent;
        struct {
            uint64_t end_ns;
            unsigned carries;
        } gap;
        char name[TL_NAME_SIZE];
        uint64_t lost_samples;
    };
};

typedef TL_ARRAY(struct tl_perf_record) tl_perf_records;

/* The most that is copied of a stack. With the rest of a sample it fits the 16 bits of a record's size. */
enum { TL_MAX_STACK_COPY = 60 << 10 };

/* Sets the fields that shape the records, as the functions below expect them. */
void tl_perf_record_format(struct perf_event_attr *attributes);
uint64_t tl_perf_record_time(const struct perf_event_header *record);
/* The thread that was running, and the event that wrote it or that one's ancestor. */
uint32_t tl_perf_record_thread(const struct perf_event_header *record);
uint64_t tl_perf_record_event(const struct perf_event_header *record);
/* False for a record that is of no use. */
bool tl_perf_record_decode(const struct perf_event_header *record, struct tl_perf_record *perf_record);
/* The bytes of memory that it holds. */
size_t tl_perf_record_weight(const struct tl_perf_record *perf_record);
void tl_perf_record_release(struct tl_perf_record *perf_record);

/* Copies `stack`, and leaves room for `kernel_count` addresses. */
struct tl_stack_copy *tl_stack_copy_new(const struct tl_registers *registers, const void *stack, size_t size,
                                        size_t kernel_count);

#endif
