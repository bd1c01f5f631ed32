/* See guest/patch/tap.h. The layout is that of routine.inc. */
#ifndef TL_GUEST_PATCH_AARCH64_TAP_H
#define TL_GUEST_PATCH_AARCH64_TAP_H

struct tl_tap {
    uint64_t x[16], x17, x18;
    uint64_t flags;
    uint64_t tag; /* the upper half is to be added to the stack pointer */
    uint64_t frame_pointer, stub;
    uint64_t x16, link;
    uint64_t target; /* of an indirect jump */
    uint64_t unused;
    uint64_t stack[]; /* the program's: at an entry or exit, the arguments */
};

enum { TL_REGISTER_ARGUMENTS = 8, TL_FLOAT_REGISTER_ARGUMENTS = 8 };

static inline uintptr_t tl_tap_sp(const struct tl_tap *tap) {
    return (uintptr_t)tap->stack + (tap->tag >> 32);
}

static inline const uint64_t *tl_tap_stack_arguments(const struct tl_tap *tap) {
    return tap->stack;
}

/* Before a retaa it is still signed. */
static inline uint64_t tl_tap_return_address(const struct tl_tap *tap) {
    register uint64_t link __asm__("x30") = tap->link;
    __asm__("hint 7 /* xpaclri */" : "+r"(link));
    return link;
}

static inline uint64_t tl_tap_result(const struct tl_tap *tap) {
    return tap->x[0];
}

static inline uint64_t tl_tap_vector(unsigned index) {
    uint64_t low[TL_FLOAT_REGISTER_ARGUMENTS];
    __asm__ volatile(".arch_extension fp\n.irp n, 0,1,2,3,4,5,6,7\nstr d\\n, [%0, \\n * 8]\n.endr"
                     :
                     : "r"(low)
                     : "memory");
    return low[index];
}

static inline uint64_t tl_tap_vector_high(unsigned index) {
    uint64_t whole[TL_FLOAT_REGISTER_ARGUMENTS][2];
    __asm__ volatile(".arch_extension fp\n.irp n, 0,1,2,3,4,5,6,7\nstr q\\n, [%0, \\n * 16]\n.endr"
                     :
                     : "r"(whole)
                     : "memory");
    return whole[index][1];
}

/* A register that may hold an argument or a result, by DWARF's number. */
static inline uint64_t tl_tap_register(const struct tl_tap *tap, unsigned number) {
    return tap->x[number % 16];
}

static inline uint64_t tl_tap_argument(const struct tl_tap *tap, unsigned index) {
    return index < TL_REGISTER_ARGUMENTS ? tap->x[index] : tap->stack[index - TL_REGISTER_ARGUMENTS];
}

static inline void tl_tap_set_first_arguments(struct tl_tap *tap, uint64_t first, uint64_t second) {
    tap->x[0] = first;
    tap->x[1] = second;
}

static inline void tl_tap_answer(struct tl_tap *tap, bool answered, uint64_t result) {
    enum { ZERO_FLAG = 1 << 30 };
    tap->flags = answered ? 0 : ZERO_FLAG;
    if (answered) tap->x[0] = result;
}

#endif
