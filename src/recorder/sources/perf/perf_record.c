/* The layouts are those of <linux/perf_event.h>. */
#include "recorder/sources/perf/perf_record.h"

#include "core/unwind/native.h"
#include "recorder/sources/perf/registers.h"

#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>

enum {
    HEADER_SIZE = sizeof(struct perf_event_header),
    SAMPLE_ID_SIZE = 24, /* pid, tid, time and event id, which begin a sample and end every other record */
};

void tl_perf_record_format(struct perf_event_attr *attributes) {
    attributes->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
    attributes->sample_id_all = 1;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    if (!attributes->sample_stack_user) return;
    attributes->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->exclude_callchain_user = 1;
    attributes->sample_regs_user = tl_sampled_registers();
}

size_t tl_raw_perf_record_size(struct tl_cursor header) {
    tl_take(&header, offsetof(struct perf_event_header, size));
    return tl_take_u16(&header);
}

bool tl_raw_perf_record_split(struct tl_cursor bytes, struct tl_raw_perf_record *raw) {
    if (bytes.left < HEADER_SIZE + SAMPLE_ID_SIZE) return false;
    raw->type = tl_take_u32(&bytes);
    raw->misc = tl_take_u16(&bytes);
    tl_take_u16(&bytes); /* the size */
    bool is_sample = raw->type == PERF_RECORD_SAMPLE;
    if (!is_sample) raw->body = tl_take_cursor(&bytes, bytes.left - SAMPLE_ID_SIZE);
    raw->pid = tl_take_u32(&bytes);
    raw->tid = tl_take_u32(&bytes);
    raw->ns = tl_take_u64(&bytes);
    raw->event_id = tl_take_u64(&bytes);
    if (is_sample) raw->body = bytes;
    return true;
}

struct tl_stack_copy *tl_stack_copy_new(const struct tl_registers *registers, const void *stack, size_t size,
                                        size_t kernel_count) {
    struct tl_stack_copy *snapshot =
        tl_realloc(NULL, 1, sizeof *snapshot + kernel_count * sizeof(uint64_t) + size);
    uint8_t *copy = (uint8_t *)(snapshot->kernel + kernel_count);
    if (size) memcpy(copy, stack, size);
    *snapshot = (struct tl_stack_copy){*registers, .stack = {copy, size, registers->values[TL_NATIVE_SP]}};
    return snapshot;
}

/* Returns NULL if the sample is malformed. */
static struct tl_stack_copy *decode_sample(struct tl_cursor *in) {
    uint64_t chain_length = tl_take_u64(in);
    if (chain_length > in->left / sizeof(uint64_t)) return NULL;
    struct tl_cursor chain = tl_take_cursor(in, chain_length * sizeof(uint64_t));
    uint64_t abi = tl_take_u64(in);
    struct tl_registers registers = {0};
    if (abi != PERF_SAMPLE_REGS_ABI_NONE) tl_take_sampled_registers(in, &registers);
    uint64_t reserved = tl_take_u64(in);
    const uint8_t *stack = tl_take(in, reserved);
    uint64_t filled = reserved ? tl_take_u64(in) : 0;
    if (in->failed || filled > reserved) return NULL;
    /* The unwinder would misread a 32-bit stack, so that is left out. */
    struct tl_stack_copy *snapshot =
        tl_stack_copy_new(&registers, stack, abi == PERF_SAMPLE_REGS_ABI_64 ? filled : 0, chain_length);
    while (chain.left) {
        uint64_t address = tl_take_u64(&chain);
        if (address < (uint64_t)PERF_CONTEXT_MAX) snapshot->kernel[snapshot->kernel_count++] = address;
    }
    return snapshot;
}

static void decode_map(struct tl_cursor *in, struct tl_perf_record *record) {
    struct tl_mapping mapping = {0};
    tl_take(in, 2 * sizeof(uint32_t)); /* the pid and tid */
    mapping.address = tl_take_u64(in);
    mapping.size = tl_take_u64(in);
    mapping.file_offset = tl_take_u64(in);
    uint32_t major = tl_take_u32(in);
    mapping.device = makedev(major, tl_take_u32(in));
    mapping.inode = tl_take_u64(in);
    tl_take(in,
            sizeof(uint64_t) + 2 * sizeof(uint32_t)); /* the inode's generation, the protection and flags */
    const char *path = tl_take_c_string(in);
    if (in->failed) return;
    size_t size = strlen(path) + 1;
    record->kind = TL_PERF_MAP;
    record->mapping = tl_alloc(1, sizeof mapping + size);
    mapping.path = memcpy(record->mapping + 1, path, size);
    *record->mapping = mapping;
}

static void decode_task(struct tl_cursor *in, bool is_fork, struct tl_perf_record *record) {
    record->kind = is_fork ? TL_PERF_FORK : TL_PERF_EXIT;
    record->pid = tl_take_u32(in);
    record->parent.pid = tl_take_u32(in);
    record->tid = tl_take_u32(in);
    record->parent.tid = tl_take_u32(in);
}

static void decode_name(struct tl_cursor *in, bool is_exec, struct tl_perf_record *record) {
    record->kind = is_exec ? TL_PERF_EXEC : TL_PERF_NAME;
    record->pid = tl_take_u32(in);
    record->tid = tl_take_u32(in);
    const char *name = tl_take_c_string(in);
    memset(record->name, 0, TL_NAME_SIZE);
    memcpy(record->name, name, strnlen(name, TL_NAME_SIZE - 1));
}

static enum tl_perf_record_kind kind_of_switch(uint16_t flags) {
    if (!(flags & PERF_RECORD_MISC_SWITCH_OUT)) return TL_PERF_RESUMED;
    return flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? TL_PERF_PREEMPTED : TL_PERF_BLOCKED;
}

bool tl_perf_record_decode(const struct tl_raw_perf_record *raw, struct tl_perf_record *record) {
    struct tl_cursor in = raw->body;
    *record = (struct tl_perf_record){.ns = raw->ns, .pid = raw->pid, .tid = raw->tid};
    switch (raw->type) {
    case PERF_RECORD_SAMPLE:
        /* The idle task has no pid, nor has a task that is exiting or is outside our pid namespace. */
        if ((int32_t)raw->pid <= 0 || (int32_t)raw->tid <= 0) return false;
        record->kind = TL_PERF_SAMPLE;
        record->snapshot = decode_sample(&in);
        return true;
    case PERF_RECORD_SWITCH: record->kind = kind_of_switch(raw->misc); break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: decode_task(&in, raw->type == PERF_RECORD_FORK, record); break;
    case PERF_RECORD_COMM: decode_name(&in, raw->misc & PERF_RECORD_MISC_COMM_EXEC, record); break;
    case PERF_RECORD_MMAP2: decode_map(&in, record); break;
    case PERF_RECORD_THROTTLE: record->kind = TL_PERF_THROTTLE; break;
    case PERF_RECORD_LOST:
        record->kind = TL_PERF_LOSS;
        tl_take_u64(&in); /* the event's id */
        record->lost_samples = tl_take_u64(&in);
        break;
    default: return false;
    }
    return !in.failed;
}

static bool has_snapshot(const struct tl_perf_record *record) {
    return (record->kind == TL_PERF_SAMPLE || record->kind == TL_PERF_SLEEPER) && record->snapshot;
}

size_t tl_perf_record_weight(const struct tl_perf_record *record) {
    return sizeof *record +
           (has_snapshot(record) ? sizeof(struct tl_stack_copy) + record->snapshot->stack.size : 0);
}

void tl_perf_record_release(struct tl_perf_record *record) {
    if (has_snapshot(record)) tl_free(record->snapshot);
    if (record->kind == TL_PERF_MAP) tl_free(record->mapping);
    record->snapshot = NULL;
}
