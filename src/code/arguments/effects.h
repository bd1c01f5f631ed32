/* What an instruction does to registers and memory. One folder implements it for each processor. */
#ifndef TL_CODE_ARGUMENTS_EFFECTS_H
#define TL_CODE_ARGUMENTS_EFFECTS_H

#include "code/arguments/place.h"
#include "code/plan/instruction.h"

/* A byte of a register, or memory at an offset from a register. With TL_NO_REGISTER it is not known. */
struct tl_spot {
    uint8_t register_;
    bool is_memory;
    int64_t offset;
};

enum tl_move_kind {
    TL_MOVE_COPY,
    TL_MOVE_LOW_BIT,
    TL_MOVE_ADDRESS, /* of `from`, without reading it */
};

struct tl_data_move {
    struct tl_spot to, from;
    uint8_t size;
    enum tl_move_kind kind;
};

/* The masks have a bit for each register. All that is written becomes unknown, but for what `moves` put
 * there. They all read before any writes. */
struct tl_effects {
    uint64_t reads_low;   /* no more than 32 bits */
    uint64_t reads_whole; /* 64 bits */
    uint64_t may_read;    /* such as by copying a whole vector, or by a push that may only make room */
    uint64_t writes;
    struct tl_spot memory; /* that it reads, writes or takes the address of, before any index */
    struct tl_data_move moves[3];
    unsigned move_count;
    bool aligns_stack;
};

/* False for an instruction that it does not know. Calls and returns leave the stack pointer as it is. */
bool tl_effects_of(const struct tl_instruction *instruction, struct tl_effects *effects);

static inline uint64_t tl_register_bit(unsigned number) {
    return number < TL_REGISTERS ? 1ULL << number : 0;
}

static inline void tl_add_move(struct tl_effects *effects, struct tl_spot to, struct tl_spot from,
                               unsigned size, enum tl_move_kind kind) {
    if (!to.is_memory) effects->writes |= tl_register_bit(to.register_);
    effects->moves[effects->move_count++] = (struct tl_data_move){to, from, (uint8_t)size, kind};
}

#endif
