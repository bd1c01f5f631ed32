/* Decodes the records of the kernel's perf rings. The recorder adds a few kinds of its own, so that all can
 * be sorted by time. Times are CLOCK_MONOTONIC's. */
#ifndef TL_RECORDER_SOURCES_PERF_PERF_RECORD_H
#define TL_RECORDER_SOURCES_PERF_PERF_RECORD_H

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "recorder/stacks/stacks.h"

#include <linux/perf_event.h>

/* The comments name the member of the union that each kind uses. */
enum tl_perf_record_kind {
    TL_PERF_SAMPLE,  /* `snapshot`, which is NULL if the sample was dropped or malformed */
    TL_PERF_SLEEPER, /* `snapshot`, of a thread that was blocked when the copy began */
    TL_PERF_RESUMED,
    TL_PERF_BLOCKED,
    TL_PERF_PREEMPTED,
    TL_PERF_FOUND_RUNNING, /* /proc showed the thread as runnable when its events were opened */
    TL_PERF_FOUND_BLOCKED, /* /proc showed it in any other state */
    TL_PERF_FORK,          /* `parent`; a new thread is a fork too */
    TL_PERF_EXEC,          /* `name` */
    TL_PERF_NAME,          /* `name` */
    TL_PERF_EXIT,
    TL_PERF_MAP,      /* `mapping` */
    TL_PERF_GAP,      /* `gap`: a ring lost its records from this time on */
    TL_PERF_LOSS,     /* `lost_samples`: the kernel's count for an earlier gap */
    TL_PERF_THROTTLE, /* the kernel has lowered the rate of samples */
};

/* The kinds of record that a ring carries. Tasks are forks, execs, names, exits and mappings. */
enum { TL_CARRIES_SAMPLES = 1, TL_CARRIES_SWITCHES = 2, TL_CARRIES_TASKS = 4 };

/* A thread's registers, user stack and kernel call chain, in one allocation. */
struct tl_stack_copy {
    struct tl_registers registers; /* none is known for a kernel thread */
    struct tl_region stack;
    uint64_t blocked_ns; /* when a sleeper blocked */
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
        struct tl_mapping *mapping; /* its path is in the same allocation */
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

/* A record as it lies in a ring, with the fields that every type has. */
struct tl_raw_perf_record {
    uint32_t type;
    uint16_t misc;
    uint32_t pid, tid; /* of the thread that was running */
    uint64_t ns;
    uint64_t event_id; /* an inherited event has the id of the one that it was copied from */
    struct tl_cursor body;
};

/* Asks the kernel for records in the layout that the functions below read. */
void tl_perf_record_format(struct perf_event_attr *attributes);
/* The size that a record's header gives, or 0 if the header is cut short. */
size_t tl_raw_perf_record_size(struct tl_cursor header);
/* `bytes` is one whole record, which `raw` borrows. Returns false if it is too short to be one. */
bool tl_raw_perf_record_split(struct tl_cursor bytes, struct tl_raw_perf_record *raw);
/* Returns false for a record that is malformed or of no use. Release any other. */
bool tl_perf_record_decode(const struct tl_raw_perf_record *raw, struct tl_perf_record *record);
/* The bytes of memory that the record holds. */
size_t tl_perf_record_weight(const struct tl_perf_record *record);
void tl_perf_record_release(struct tl_perf_record *record);

/* Copies `stack`, and leaves room for `kernel_count` kernel addresses. Free the result with tl_free. */
struct tl_stack_copy *tl_stack_copy_new(const struct tl_registers *registers, const void *stack, size_t size,
                                        size_t kernel_count);

#endif
