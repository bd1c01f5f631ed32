/* See guest/patch/tap.h. */
#ifndef TL_GUEST_PATCH_X86_64_TAP_H
#define TL_GUEST_PATCH_X86_64_TAP_H

struct tl_tap {
    uint64_t rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx;
    uint64_t flags; /* as lahf and seto leave them */
    uint64_t rax;
    uint64_t stub;
    uint64_t tag;
    uint64_t target; /* of an indirect jump */
    uint8_t red_zone[128];
    uint64_t stack[]; /* the program's: at an entry or exit, the return address and then the arguments */
};

enum { TL_REGISTER_ARGUMENTS = 6, TL_FLOAT_REGISTER_ARGUMENTS = 8 };

/* The stack pointer that the probe's event carries. */
static inline uintptr_t tl_tap_sp(const struct tl_tap *tap) {
    return (uintptr_t)tap->stack;
}

static inline const uint64_t *tl_tap_stack_arguments(const struct tl_tap *tap) {
    return tap->stack + 1;
}

static inline uint64_t tl_tap_return_address(const struct tl_tap *tap) {
    return tap->stack[0];
}

static inline uint64_t tl_tap_result(const struct tl_tap *tap) {
    return tap->rax;
}

/* Our code leaves the vector registers as the program had them. */
static inline uint64_t tl_tap_vector(unsigned index) {
    uint64_t low[TL_FLOAT_REGISTER_ARGUMENTS];
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7\nmovq %%xmm\\n, \\n * 8(%0)\n.endr" : : "r"(low) : "memory");
    return low[index];
}

static inline uint64_t tl_tap_vector_high(unsigned index) {
    uint64_t high[TL_FLOAT_REGISTER_ARGUMENTS];
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7\nmovhps %%xmm\\n, \\n * 8(%0)\n.endr" : : "r"(high) : "memory");
    return high[index];
}

/* A register that may hold an argument or a result, by DWARF's number. */
static inline uint64_t tl_tap_register(const struct tl_tap *tap, unsigned number) {
    switch (number) {
    case 1: return tap->rdx;
    case 2: return tap->rcx;
    case 4: return tap->rsi;
    case 5: return tap->rdi;
    case 8: return tap->r8;
    case 9: return tap->r9;
    default: return tap->rax;
    }
}

static inline uint64_t tl_tap_argument(const struct tl_tap *tap, unsigned index) {
    switch (index) {
    case 0: return tap->rdi;
    case 1: return tap->rsi;
    case 2: return tap->rdx;
    case 3: return tap->rcx;
    case 4: return tap->r8;
    case 5: return tap->r9;
    default: return tap->stack[1 + index - TL_REGISTER_ARGUMENTS];
    }
}

static inline void tl_tap_set_first_arguments(struct tl_tap *tap, uint64_t first, uint64_t second) {
    tap->rdi = first;
    tap->rsi = second;
}

/* At an intercept: lets the function run, or returns `result` in its place. */
static inline void tl_tap_answer(struct tl_tap *tap, bool answered, uint64_t result) {
    enum { ZERO_FLAG = 1 << 14 };
    tap->flags = answered ? tap->flags & ~(uint64_t)ZERO_FLAG : tap->flags | ZERO_FLAG;
    if (answered) tap->rax = result;
}

#endif
