/* See guest/agent/calls/registers.h. */
#ifndef TL_GUEST_AGENT_CALLS_X86_64_REGISTERS_H
#define TL_GUEST_AGENT_CALLS_X86_64_REGISTERS_H

static inline uint32_t tl_tap_call_number(const struct tl_tap *tap) {
    return (uint32_t)(tap->tag & TL_PROBE_CANCELLABLE ? tap->rsi : tap->rax);
}

static inline void tl_tap_arguments(const struct tl_tap *tap, long arguments[6]) {
    if (tap->tag & TL_PROBE_CANCELLABLE) {
        arguments[0] = (long)tap->rdx, arguments[1] = (long)tap->rcx, arguments[2] = (long)tap->r8;
        arguments[3] = (long)tap->r9, arguments[4] = (long)tap->stack[0], arguments[5] = (long)tap->stack[1];
        return;
    }
    arguments[0] = (long)tap->rdi, arguments[1] = (long)tap->rsi, arguments[2] = (long)tap->rdx;
    arguments[3] = (long)tap->r10, arguments[4] = (long)tap->r8, arguments[5] = (long)tap->r9;
}

static inline struct tl_walk_start tl_tap_walk_start(const struct tl_tap *tap) {
    return (struct tl_walk_start){{&tap->target, &tap->rbp}, tl_tap_sp(tap), NULL};
}

#endif
