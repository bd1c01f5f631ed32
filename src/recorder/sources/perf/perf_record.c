/* The layouts are those of <linux/perf_event.h>. */
#include "recorder/sources/perf/perf_record.h"

#include "core/unwind/native.h"
#include "recorder/sources/perf/registers.h"

#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>

/* It begins a sample, and ends every other record. */
struct stamp {
    uint32_t pid, tid;
    uint64_t ns, event;
};

struct task_record {
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct name_record {
    uint32_t pid, tid;
    char name[];
};

struct map_record {
    uint32_t pid, tid;
    uint64_t address, size, file_offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

struct lost_record {
    uint64_t id, count;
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

static const struct stamp *stamp_of(const struct perf_event_header *record) {
    if (record->type == PERF_RECORD_SAMPLE) return (const struct stamp *)(record + 1);
    return (const struct stamp *)((const char *)record + record->size) - 1;
}

uint64_t tl_perf_record_time(const struct perf_event_header *record) {
    return stamp_of(record)->ns;
}

uint32_t tl_perf_record_thread(const struct perf_event_header *record) {
    return stamp_of(record)->tid;
}

uint64_t tl_perf_record_event(const struct perf_event_header *record) {
    return stamp_of(record)->event;
}

struct tl_stack_copy *tl_stack_copy_new(const struct tl_registers *registers, const void *stack, size_t size,
                                        size_t kernel_count) {
    struct tl_stack_copy *snapshot =
        tl_realloc(NULL, 1, sizeof *snapshot + kernel_count * sizeof(uint64_t) + size);
    uint8_t *copy = memcpy(snapshot->kernel + kernel_count, stack, size);
    *snapshot = (struct tl_stack_copy){*registers, .stack = {copy, size, registers->values[TL_NATIVE_SP]}};
    return snapshot;
}

static struct tl_stack_copy *decode_sample(const uint64_t *word) {
    uint64_t chain_length = *word++;
    const uint64_t *chain = word;
    word += chain_length;
    uint64_t abi = *word++;
    struct tl_registers registers = {0};
    if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
        tl_read_sampled_registers(word, &registers);
        word += __builtin_popcountll(tl_sampled_registers());
    }
    uint64_t room = *word++;
    /* A 32-bit stack would be misread, so it is left cut. */
    size_t filled = room && abi == PERF_SAMPLE_REGS_ABI_64 ? word[room / sizeof *word] : 0;
    struct tl_stack_copy *snapshot = tl_stack_copy_new(&registers, word, filled, chain_length);
    for (size_t i = 0; i < chain_length; i++)
        if (chain[i] < (uint64_t)PERF_CONTEXT_MAX) snapshot->kernel[snapshot->kernel_count++] = chain[i];
    return snapshot;
}

static void decode_map(const struct map_record *map, struct tl_perf_record *perf_record) {
    size_t size = strlen(map->path) + 1;
    struct tl_mapping *mapping = tl_alloc(1, sizeof *mapping + size);
    *mapping = (struct tl_mapping){.address = map->address,
                                   .size = map->size,
                                   .file_offset = map->file_offset,
                                   .device = makedev(map->major, map->minor),
                                   .inode = map->inode,
                                   .path = memcpy(mapping + 1, map->path, size)};
    perf_record->kind = TL_HAPPENED_MAP;
    perf_record->mapping = mapping;
}

static void decode_task(const struct task_record *task, bool is_fork, struct tl_perf_record *perf_record) {
    perf_record->kind = is_fork ? TL_HAPPENED_FORK : TL_HAPPENED_EXIT;
    perf_record->pid = task->pid;
    perf_record->tid = task->tid;
    perf_record->parent.pid = task->parent_pid;
    perf_record->parent.tid = task->parent_tid;
}

static void decode_name(const struct name_record *name, bool is_exec, struct tl_perf_record *perf_record) {
    perf_record->kind = is_exec ? TL_HAPPENED_EXEC : TL_HAPPENED_NAME;
    perf_record->pid = name->pid;
    perf_record->tid = name->tid;
    memset(perf_record->name, 0, TL_NAME_SIZE);
    memcpy(perf_record->name, name->name, strnlen(name->name, TL_NAME_SIZE - 1));
}

static enum tl_perf_record_kind kind_of_switch(uint16_t flags) {
    if (!(flags & PERF_RECORD_MISC_SWITCH_OUT)) return TL_HAPPENED_RESUMED;
    return flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? TL_HAPPENED_PREEMPTED : TL_HAPPENED_BLOCKED;
}

bool tl_perf_record_decode(const struct perf_event_header *record, struct tl_perf_record *perf_record) {
    const struct stamp *stamp = stamp_of(record);
    const void *body = record + 1;
    *perf_record = (struct tl_perf_record){.ns = stamp->ns, .pid = stamp->pid, .tid = stamp->tid};
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        /* The idle task has no number, nor has one that is nearly gone or outside our pid namespace. */
        if ((int32_t)stamp->pid <= 0 || (int32_t)stamp->tid <= 0) return false;
        perf_record->kind = TL_HAPPENED_SAMPLE;
        perf_record->snapshot = decode_sample((const uint64_t *)(stamp + 1));
        return true;
    case PERF_RECORD_SWITCH: perf_record->kind = kind_of_switch(record->misc); return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: decode_task(body, record->type == PERF_RECORD_FORK, perf_record); return true;
    case PERF_RECORD_COMM:
        decode_name(body, record->misc & PERF_RECORD_MISC_COMM_EXEC, perf_record);
        return true;
    case PERF_RECORD_MMAP2: decode_map(body, perf_record); return true;
    case PERF_RECORD_THROTTLE: perf_record->kind = TL_HAPPENED_THROTTLE; return true;
    case PERF_RECORD_LOST:
        perf_record->kind = TL_HAPPENED_LOSS;
        perf_record->lost_samples = ((const struct lost_record *)body)->count;
        return true;
    default: return false;
    }
}

static bool has_snapshot(const struct tl_perf_record *perf_record) {
    return (perf_record->kind == TL_HAPPENED_SAMPLE || perf_record->kind == TL_HAPPENED_SLEEPER) &&
           perf_record->snapshot;
}

size_t tl_perf_record_weight(const struct tl_perf_record *perf_record) {
    return sizeof *perf_record +
           (has_snapshot(perf_record) ? sizeof(struct tl_stack_copy) + perf_record->snapshot->stack.size : 0);
}

void tl_perf_record_release(struct tl_perf_record *perf_record) {
    if (has_snapshot(perf_record)) tl_free(perf_record->snapshot);
    if (perf_record->kind == TL_HAPPENED_MAP) tl_free(perf_record->mapping);
    perf_record->snapshot = NULL;
}
