#include "guest/agent/hooks/dispatch.h"

enum { SP_OR_ZERO = 31 };

static uint64_t field(uint32_t word, unsigned low, unsigned width) {
    return word >> low & ((1U << width) - 1);
}

static uint64_t signed_field(uint32_t word, unsigned low, unsigned width) {
    return (uint64_t)((int64_t)(field(word, low, width) << (64 - width)) >> (64 - width));
}

static uint64_t get(struct tl_dispatch *stub, uint32_t word, unsigned low) {
    return tl_dispatch_get(stub, (unsigned)field(word, low, 5));
}

/* What an instruction that only sets a register puts there. */
static uint64_t result_of(struct tl_dispatch *stub, uint32_t word, uint64_t at) {
    uint64_t distance = signed_field(word, 5, 19) << 2, shift = 16 * field(word, 21, 2);
    if ((word & 0x9f000000) == 0x10000000) return at + (distance | field(word, 29, 2)); /* adr */
    if ((word & 0x9f000000) == 0x90000000)                                              /* adrp */
        return (at & ~0xfffULL) + ((distance | field(word, 29, 2)) << 12);
    if ((word & 0xff000000) == 0x58000000) return tl_dispatch_load(stub, at + distance, 8); /* ldr, literal */
    if ((word & 0xffc00000) == 0xf9400000) /* ldr, at an offset */
        return tl_dispatch_load(stub, get(stub, word, 5) + 8 * field(word, 10, 12), 8);
    if ((word & 0xffe0fc00) == 0xf8606800) /* ldr, at a sum */
        return tl_dispatch_load(stub, get(stub, word, 5) + get(stub, word, 16), 8);
    if ((word & 0xff800000) == 0x91000000) /* add */
        return get(stub, word, 5) + (field(word, 10, 12) << 12 * field(word, 22, 1));
    if ((word & 0x7f800000) == 0x52800000) return field(word, 5, 16) << shift; /* movz */
    if ((word & 0xff800000) == 0xf2800000)                                     /* movk */
        return (get(stub, word, 0) & ~(0xffffULL << shift)) | field(word, 5, 16) << shift;
    if ((word & 0xffffffe0) == 0xd53bd040) return (uintptr_t)__builtin_thread_pointer(); /* mrs tpidr_el0 */
    stub->failed = true;
    return 0;
}

uint64_t tl_dispatch_target(uint64_t address, bool is_new) {
    struct tl_dispatch stub;
    stub.is_new = is_new;
    stub.failed = false;
    stub.known = 0;
    for (unsigned i = 0; i < TL_MAX_DISPATCH_STEPS && !stub.failed; i++, address += sizeof(uint32_t)) {
        uint32_t word = (uint32_t)tl_dispatch_load(&stub, address, sizeof word);
        if ((word & 0xfc000000) == 0x14000000) return address + (signed_field(word, 0, 26) << 2); /* b */
        if ((word & 0xfffffc1f) == 0xd61f0000) return get(&stub, word, 5);                        /* br */
        if (word == 0xd503201f || (word & 0xffffff3f) == 0xd503241f) continue; /* nop, bti */
        stub.failed |= field(word, 0, 5) == SP_OR_ZERO;
        tl_dispatch_set(&stub, (unsigned)field(word, 0, 5), result_of(&stub, word, address));
    }
    return 0;
}
