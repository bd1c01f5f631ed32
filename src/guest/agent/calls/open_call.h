/* What the probe after a system call must know of it, and how a thread keeps that meanwhile. */
#ifndef TL_GUEST_AGENT_CALLS_OPEN_CALL_H
#define TL_GUEST_AGENT_CALLS_OPEN_CALL_H

#include "core/protocol/system_calls.h"

struct tl_watched_call {
    uint32_t frame;
    enum tl_call_effect effect;
    bool has_end, lacks_path, checks_descriptor;
    uint32_t number;  /* of its descriptor; or how many a poll has */
    uint64_t pointer; /* to what the call fills; or the descriptor that it changes */
    int fd;
    uint32_t mark; /* the low bits of its start if it `lacks_path`; else the descriptor's stamp */
    uint64_t second_pointer;
};

/* The summary is one word, so that a signal cannot tear it. It has no bit-fields, since a load of the whole
 * word would have to wait for each narrow store. */
struct tl_packed_call {
    uint64_t summary, words[2];
};

enum {
    TL_PACKED_EFFECT = TL_CALL_FRAME_BITS,
    TL_PACKED_EFFECT_BITS = 5,
    TL_PACKED_HAS_END = TL_PACKED_EFFECT + TL_PACKED_EFFECT_BITS,
    TL_PACKED_LACKS_PATH,
    TL_PACKED_CHECKS_DESCRIPTOR,
    TL_PACKED_NUMBER = 32,
};

TL_ALWAYS_INLINE struct tl_packed_call tl_call_pack(const struct tl_watched_call *call) {
    uint32_t bits = call->frame | call->effect << TL_PACKED_EFFECT |
                    (uint32_t)call->has_end << TL_PACKED_HAS_END |
                    (uint32_t)call->lacks_path << TL_PACKED_LACKS_PATH |
                    (uint32_t)call->checks_descriptor << TL_PACKED_CHECKS_DESCRIPTOR;
    uint64_t second = call->effect == TL_EFFECT_FILLS_SELECT
                          ? call->second_pointer
                          : (uint64_t)call->mark << 32 | (uint32_t)call->fd;
    return (struct tl_packed_call){(uint64_t)call->number << TL_PACKED_NUMBER | bits,
                                   {call->pointer, second}};
}

TL_ALWAYS_INLINE struct tl_watched_call tl_call_unpack(struct tl_packed_call packed) {
    return (struct tl_watched_call){.frame = packed.summary % (1U << TL_CALL_FRAME_BITS),
                                    .effect =
                                        (packed.summary >> TL_PACKED_EFFECT) % (1U << TL_PACKED_EFFECT_BITS),
                                    .has_end = packed.summary >> TL_PACKED_HAS_END & 1,
                                    .lacks_path = packed.summary >> TL_PACKED_LACKS_PATH & 1,
                                    .checks_descriptor = packed.summary >> TL_PACKED_CHECKS_DESCRIPTOR & 1,
                                    .number = (uint32_t)(packed.summary >> TL_PACKED_NUMBER),
                                    .pointer = packed.words[0],
                                    .fd = (int)packed.words[1],
                                    .mark = (uint32_t)(packed.words[1] >> 32),
                                    .second_pointer = packed.words[1]};
}

/* Whether it is the call at that frame, and leaves nothing to do but to tell of its end. */
static inline bool tl_call_needs_only_end(uint64_t summary, uint32_t frame) {
    return (uint32_t)summary == (frame | 1U << TL_PACKED_HAS_END);
}

#endif
