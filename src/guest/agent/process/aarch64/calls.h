/* See guest/agent/process/calls.h. Both are a struct tl_tap, with the result in place of the target. */
#ifndef TL_GUEST_AGENT_PROCESS_AARCH64_CALLS_H
#define TL_GUEST_AGENT_PROCESS_AARCH64_CALLS_H

struct tl_intercept_call {
    long arguments[6];
    long seventh_argument;
    long kept[17];
    long result;
};

struct tl_wrapped_call {
    long arguments[6];
    uint64_t kept[14];
    uint64_t frame_pointer; /* the caller's */
    const uint32_t *stub;
    uint64_t x16;
    uint64_t return_address;
    long result; /* left alone for a function that has none */
    uint64_t unused;
};

/* The stack pointer that the function's events carry. */
static inline uintptr_t tl_intercept_sp(const struct tl_intercept_call *call) {
    return (uintptr_t)((const struct tl_wrapped_call *)call + 1);
}

/* The stub closes its frame and goes on with a b.eq, which is taken to run the function. */
static inline uintptr_t tl_wrapped_body(const struct tl_wrapped_call *call) {
    return (uintptr_t)(call->stub + 1 + (call->stub[1] >> 5 & 0x7ffff));
}

static inline uintptr_t tl_caller_sp(struct tl_caller caller) {
    return (uintptr_t)(caller.return_address + 3);
}

static inline struct tl_caller tl_intercept_caller(const struct tl_intercept_call *call) {
    const struct tl_wrapped_call *same = (const struct tl_wrapped_call *)call;
    return (struct tl_caller){&same->return_address, &same->frame_pointer};
}

static inline void tl_wait_for_loads(void) {
    __asm__ volatile("dsb ishld" : : : "memory");
}

#endif
