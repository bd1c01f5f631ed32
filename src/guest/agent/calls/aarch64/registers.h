/* See guest/agent/calls/registers.h. */
#ifndef TL_GUEST_AGENT_CALLS_AARCH64_REGISTERS_H
#define TL_GUEST_AGENT_CALLS_AARCH64_REGISTERS_H

/* Returns the call's number. */
static inline uint32_t tl_tap_system_call(const struct tl_tap *tap, long arguments[6]) {
    bool is_routine = tap->tag & TL_PROBE_CANCELLABLE;
    for (unsigned i = 0; i < 6; i++) arguments[i] = (long)tap->x[is_routine ? i + 2 : i];
    return (uint32_t)tap->x[is_routine ? 1 : 8];
}

static inline struct tl_walk_start tl_tap_walk_start(const struct tl_tap *tap) {
    return (struct tl_walk_start){{&tap->target, &tap->frame_pointer}, tl_tap_sp(tap), &tap->link};
}

#endif
