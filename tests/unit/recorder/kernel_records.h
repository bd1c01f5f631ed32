/* Writes records into a ring as the kernel does, following <linux/perf_event.h>. The fuzzer uses it too. */
#ifndef TEST_KERNEL_RECORDS_H
#define TEST_KERNEL_RECORDS_H

#include "recorder/sources/perf/perf_ring.h"

/* Who writes the next records, and when. */
struct kernel {
    struct tl_buffer out;
    uint32_t pid, tid;
    uint64_t ns, event_id;
};

/* `abi` is a PERF_SAMPLE_REGS_ABI_*. Every register holds `address`, and the kernel's chain is 0xa and 0xb.
 * The record has room for 64 bytes of stack, of which `stack` fills the first. */
void put_sample(struct kernel *kernel, uint64_t abi, uint64_t address, const char *stack);
void put_switch(struct kernel *kernel, uint16_t misc);
/* PERF_RECORD_FORK or PERF_RECORD_EXIT. The writer is the parent. */
void put_task(struct kernel *kernel, uint32_t type, uint32_t pid, uint32_t tid);
void put_name(struct kernel *kernel, uint16_t misc, const char *name);
void put_map(struct kernel *kernel, const struct tl_mapping *mapping);
void put_loss(struct kernel *kernel, uint64_t count);
void put_throttle(struct kernel *kernel);

/* An empty ring in memory of its exact size, whose head and tail are at `position`. */
struct tl_perf_ring new_ring(size_t size, unsigned carries, uint64_t position);
void append_to_ring(struct tl_perf_ring *ring, const uint8_t *bytes, size_t size);
void free_ring(struct tl_perf_ring *ring);

#endif
