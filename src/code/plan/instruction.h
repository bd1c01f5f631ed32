/* What the planner needs to know of a processor's instructions. One folder implements it for each. */
#ifndef TL_CODE_PLAN_INSTRUCTION_H
#define TL_CODE_PLAN_INSTRUCTION_H

#include "code/symbols/module.h"
#include "core/base/map.h"

#include <elf.h>

#ifdef __aarch64__
#include "code/plan/aarch64/processor.h"
#else
#include "code/plan/x86_64/processor.h"
#endif

enum tl_flow {
    TL_FLOW_NEXT,
    TL_FLOW_CALL,
    TL_FLOW_BRANCH, /* conditional */
    /* The rest never go on to the next instruction. */
    TL_FLOW_JUMP,
    TL_FLOW_INDIRECT,
    TL_FLOW_RETURN,
    TL_FLOW_TRAP,
};

struct tl_instruction {
    uint64_t address;
    const uint8_t *bytes;
    /* Any value is valid in these two: 0 is a PIE's own header, and a weak symbol that nothing defines. */
    uint64_t target;    /* of a call, branch or jump that `is_direct` */
    uint64_t reference; /* the address of a pc-relative operand, if it `has_reference` */
    uint64_t
        constant; /* an immediate or absolute displacement, which is an address in code that is not PIC */
    uint8_t size;
    uint8_t flow;         /* enum tl_flow */
    uint8_t opcode_at;    /* where the last byte of the opcode is */
    uint8_t reference_at; /* and the distance to `reference` */
    bool is_direct : 1, has_reference : 1;
    bool movable : 1;
    bool takes_address : 1; /* of `reference`, without reading it */
    bool is_filler : 1;     /* what assemblers pad with */
    bool looks_like_data : 1;
    bool is_push : 1, is_pop : 1;
    bool through_register : 1; /* an indirect jump that reads no memory */
    bool is_addition : 1;      /* of two variables */
    bool is_landing_pad : 1; /* indirect calls must find it at the entry, so the patch point comes after it */
    bool follows_epilogue : 1; /* of an indirect jump, unless TL_EPILOGUES_ARE_DESCRIBED */
    bool loads_exclusive : 1, stores_exclusive : 1;
};

static inline bool tl_goes_on(const struct tl_instruction *instruction) {
    return instruction->flow < TL_FLOW_JUMP;
}

static inline uint64_t tl_end_of(const struct tl_instruction *instruction) {
    return instruction->address + instruction->size;
}

/* False unless a valid instruction lies between `address` and `end`. The decoder keeps in `forms`, unless
 * that is NULL, what speeds up later calls. */
bool tl_decode_among(struct tl_map *forms, const struct tl_module *module, uint64_t address, uint64_t end,
                     struct tl_instruction *instruction);

static inline bool tl_decode(const struct tl_module *module, uint64_t address, uint64_t end,
                             struct tl_instruction *instruction) {
    return tl_decode_among(NULL, module, address, end, instruction);
}

/* The GOT slot that a PLT entry at `address` jumps through; 0 if there is none. */
uint64_t tl_plt_slot(const struct tl_module *module, uint64_t address);

/* The registers of a system call's number and of its first argument. */
enum tl_call_part { TL_NO_CALL_PART, TL_CALL_NUMBER, TL_CALL_OPTION };

/* Which of them the code begins by loading a constant into. */
enum tl_call_part tl_call_part(const uint8_t *code, size_t size, uint32_t *value);

/* The first bytes in the code that read as a system call; NULL if there are none. */
const uint8_t *tl_find_system_call(const uint8_t *code, size_t size);
/* Whether the code, which lies at `address`, begins with the bytes of a direct call to `target`. */
bool tl_may_call(const uint8_t *code, size_t size, uint64_t address, uint64_t target);

/* The first place in the code that may belong to an instruction with that constant; NULL if there is none. */
const uint8_t *tl_find_constant(const uint8_t *code, size_t size, uint32_t value);

/* Whether the loader maps its code so that indirect branches must find landing pads. */
bool tl_guards_branches(const struct tl_module *module);

/* Visits the last jump of each unwinder (TL_SLOT_CATCH) and longjmp (TL_SLOT_JUMP) in the module, and of a
 * context switch that does not end in a return (TL_SLOT_RESUME). */
void tl_each_landing(const struct tl_module *module,
                     void (*visit)(void *context, uint64_t jump, uint32_t event), void *context);

#endif
