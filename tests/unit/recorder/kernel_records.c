#include "kernel_records.h"

#include "recorder/sources/perf/registers.h"

#include <sys/sysmacros.h>

enum { STACK_ROOM = 64 };

static void put_sample_id(struct kernel *kernel) {
    tl_put_u32(&kernel->out, kernel->pid);
    tl_put_u32(&kernel->out, kernel->tid);
    tl_put_u64(&kernel->out, kernel->ns);
    tl_put_u64(&kernel->out, kernel->event_id);
}

/* Takes over `body`. */
static void put_record(struct kernel *kernel, uint32_t type, uint16_t misc, struct tl_buffer body) {
    tl_put_padding(&body, sizeof(uint64_t), 0);
    tl_put_u32(&kernel->out, type);
    tl_put_u16(&kernel->out, misc);
    tl_put_u16(&kernel->out, (uint16_t)(sizeof(struct perf_event_header) + 3 * sizeof(uint64_t) + body.size));
    if (type == PERF_RECORD_SAMPLE) put_sample_id(kernel);
    tl_put(&kernel->out, body.bytes, body.size);
    if (type != PERF_RECORD_SAMPLE) put_sample_id(kernel);
    tl_buffer_release(&body);
}

static struct tl_buffer words(const uint64_t *values, size_t count) {
    struct tl_buffer body = {0};
    tl_put(&body, values, count * sizeof *values);
    return body;
}

#define WORDS(...) words((uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))

static uint64_t pair(uint32_t first, uint32_t second) {
    return (uint64_t)second << 32 | first;
}

void put_sample(struct kernel *kernel, uint64_t abi, uint64_t address, const char *stack) {
    struct tl_buffer body = WORDS(3, PERF_CONTEXT_KERNEL, 0xa, 0xb, abi);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE) {
        tl_put_u64(&body, 0);
    } else {
        char room[STACK_ROOM] = {0};
        for (int i = 0; i < __builtin_popcountll(tl_sampled_registers()); i++) tl_put_u64(&body, address);
        tl_put_u64(&body, sizeof room);
        tl_put(&body, memcpy(room, stack, strlen(stack) + 1), sizeof room);
        tl_put_u64(&body, strlen(stack));
    }
    put_record(kernel, PERF_RECORD_SAMPLE, 0, body);
}

void put_switch(struct kernel *kernel, uint16_t misc) {
    put_record(kernel, PERF_RECORD_SWITCH, misc, (struct tl_buffer){0});
}

void put_task(struct kernel *kernel, uint32_t type, uint32_t pid, uint32_t tid) {
    put_record(kernel, type, 0, WORDS(pair(pid, kernel->pid), pair(tid, kernel->tid), kernel->ns));
}

void put_name(struct kernel *kernel, uint16_t misc, const char *name) {
    struct tl_buffer body = WORDS(pair(kernel->pid, kernel->tid));
    tl_put(&body, name, strlen(name) + 1);
    put_record(kernel, PERF_RECORD_COMM, misc, body);
}

void put_map(struct kernel *kernel, const struct tl_mapping *mapping) {
    struct tl_buffer body =
        WORDS(pair(kernel->pid, kernel->tid), mapping->address, mapping->size, mapping->file_offset,
              pair(major(mapping->device), minor(mapping->device)), mapping->inode, 0, 0);
    tl_put(&body, mapping->path, strlen(mapping->path) + 1);
    put_record(kernel, PERF_RECORD_MMAP2, 0, body);
}

void put_loss(struct kernel *kernel, uint64_t count) {
    put_record(kernel, PERF_RECORD_LOST, 0, WORDS(kernel->event_id, count));
}

void put_throttle(struct kernel *kernel) {
    put_record(kernel, PERF_RECORD_THROTTLE, 0, WORDS(kernel->ns, kernel->event_id, kernel->event_id));
}

struct tl_perf_ring new_ring(size_t size, unsigned carries, uint64_t position) {
    struct perf_event_mmap_page *control = tl_alloc(1, sizeof *control + size);
    control->data_offset = sizeof *control;
    control->data_head = control->data_tail = position;
    return (struct tl_perf_ring){.fd = -1, .carries = carries, .control = control, .size = size};
}

void append_to_ring(struct tl_perf_ring *ring, const uint8_t *bytes, size_t size) {
    uint8_t *data = (uint8_t *)(ring->control + 1);
    for (size_t i = 0; i < size; i++) data[ring->control->data_head++ % ring->size] = bytes[i];
}

void free_ring(struct tl_perf_ring *ring) {
    tl_perf_ring_release(ring);
    tl_free(ring->control);
}
