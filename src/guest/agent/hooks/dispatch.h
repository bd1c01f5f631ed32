/* Sees through dispatch stubs: a few instructions that load an address and jump there. OpenGL's libraries,
 * libffi and JITs make them at run time, where no plan can patch them. One folder implements this for each
 * processor. */
#ifndef TL_GUEST_AGENT_HOOKS_DISPATCH_H
#define TL_GUEST_AGENT_HOOKS_DISPATCH_H

#include "guest/agent/process/pages.h"

enum { TL_MAX_DISPATCH_STEPS = 12 };

/* Where the code at `address`, which is about to run, will jump; 0 unless it is such a stub. It reads no more
 * than the stub will. Unless `is_new`, an earlier call must have shown that the stub can be read.
 * Signal-safe. */
uint64_t tl_dispatch_target(uint64_t address, bool is_new);

/* What the stub has done so far. */
struct tl_dispatch {
    bool is_new, failed;
    uint32_t known; /* a bit for each register that it has set */
    uint64_t registers[32];
};

/* An unsigned number of at most eight bytes. */
static inline uint64_t tl_dispatch_load(struct tl_dispatch *stub, uint64_t address, unsigned size) {
    uint64_t value = 0;
    stub->failed |= address < TL_PAGE_SIZE;
    if (stub->is_new && !stub->failed) stub->failed = !tl_page_read_carefully(&value, address, size);
    if (stub->is_new || stub->failed) return value;
    if (size == sizeof value && address % sizeof value == 0) return *(const volatile uint64_t *)address;
    while (size--) value = value << 8 | ((const volatile uint8_t *)address)[size];
    return value;
}

static inline uint64_t tl_dispatch_get(struct tl_dispatch *stub, unsigned number) {
    stub->failed |= !(stub->known >> number & 1);
    return stub->failed ? 0 : stub->registers[number];
}

static inline void tl_dispatch_set(struct tl_dispatch *stub, unsigned number, uint64_t value) {
    stub->known |= 1U << number;
    stub->registers[number] = value;
}

#endif
