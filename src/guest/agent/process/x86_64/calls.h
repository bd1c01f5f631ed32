/* See guest/agent/process/calls.h. */
#ifndef TL_GUEST_AGENT_PROCESS_X86_64_CALLS_H
#define TL_GUEST_AGENT_PROCESS_X86_64_CALLS_H

struct tl_intercept_call {
    long arguments[6];
    long result;
    long frames[20]; /* the routine's, the stub's and the return address */
    long seventh_argument;
};

/* The stack pointer that the function's events carry. */
static inline uintptr_t tl_intercept_sp(const struct tl_intercept_call *call) {
    return (uintptr_t)&call->seventh_argument - sizeof(long);
}

struct tl_wrapped_call {
    long arguments[6];
    long result; /* left alone for a function that has none */
    uint64_t kept[2];
    uint64_t frame_pointer; /* the caller's */
    const uint8_t *stub;
    uint64_t intercept;
    uint64_t red_zone[17];
    uint64_t return_address; /* the caller's stack follows */
};

/* The stub goes on with a short branch, which is taken to run the function. */
static inline uintptr_t tl_wrapped_body(const struct tl_wrapped_call *call) {
    return (uintptr_t)call->stub + 2 + call->stub[1];
}

static inline uintptr_t tl_caller_sp(struct tl_caller caller) {
    return (uintptr_t)(caller.return_address + 1);
}

/* Below the call, CALL_C has pushed five registers, the flags and the frame pointer. */
static inline struct tl_caller tl_intercept_caller(const struct tl_intercept_call *call) {
    return (struct tl_caller){(const uint64_t *)&call->seventh_argument - 1, (const uint64_t *)call - 7};
}

/* Keeps the clock from being read before earlier loads are done. */
static inline void tl_wait_for_loads(void) {
    __asm__ volatile("lfence" : : : "memory");
}

#endif
