/* See guest/agent/calls/registers.h. */
#ifndef TL_GUEST_AGENT_CALLS_AARCH64_REGISTERS_H
#define TL_GUEST_AGENT_CALLS_AARCH64_REGISTERS_H

static inline uint32_t tl_tap_call_number(const struct tl_tap *tap) {
    return (uint32_t)tap->x[tap->tag & TL_PROBE_CANCELLABLE ? 1 : 8];
}

static inline void tl_tap_arguments(const struct tl_tap *tap, long arguments[6]) {
    bool is_routine = tap->tag & TL_PROBE_CANCELLABLE;
    for (unsigned i = 0; i < 6; i++) arguments[i] = (long)tap->x[is_routine ? i + 2 : i];
}

static inline struct tl_walk_start tl_tap_walk_start(const struct tl_tap *tap) {
    return (struct tl_walk_start){{&tap->target, &tap->frame_pointer}, tl_tap_sp(tap), &tap->link};
}

#endif
