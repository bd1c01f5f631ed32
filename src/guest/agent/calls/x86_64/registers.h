/* See guest/agent/calls/registers.h. */
#ifndef TL_GUEST_AGENT_CALLS_X86_64_REGISTERS_H
#define TL_GUEST_AGENT_CALLS_X86_64_REGISTERS_H

/* Returns the call's number. */
static inline uint32_t tl_tap_system_call(const struct tl_tap *tap, long arguments[6]) {
    bool is_routine = tap->tag & TL_PROBE_CANCELLABLE;
    if (is_routine) {
        arguments[0] = (long)tap->rdx, arguments[1] = (long)tap->rcx, arguments[2] = (long)tap->r8;
        arguments[3] = (long)tap->r9, arguments[4] = (long)tap->stack[0], arguments[5] = (long)tap->stack[1];
        return (uint32_t)tap->rsi;
    }
    arguments[0] = (long)tap->rdi, arguments[1] = (long)tap->rsi, arguments[2] = (long)tap->rdx;
    arguments[3] = (long)tap->r10, arguments[4] = (long)tap->r8, arguments[5] = (long)tap->r9;
    return (uint32_t)tap->rax;
}

static inline struct tl_walk_start tl_tap_walk_start(const struct tl_tap *tap) {
    return (struct tl_walk_start){{&tap->target, &tap->rbp}, tl_tap_sp(tap), NULL};
}

#endif
