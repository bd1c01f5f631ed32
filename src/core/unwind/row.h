/* Runs an FDE's program to learn how to find the caller's registers. Safe in a signal handler. */
#ifndef TL_CORE_UNWIND_ROW_H
#define TL_CORE_UNWIND_ROW_H

#include "core/unwind/eh_frame.h"

/* DWARF's register numbers. Rules for higher ones, the vector registers, are passed over. */
enum {
    TL_X86_64_FP = 6,
    TL_X86_64_SP = 7,
    TL_X86_64_PC = 16,
    TL_AARCH64_FP = 29,
    TL_AARCH64_LR = 30,
    TL_AARCH64_SP = 31,
    TL_REGISTER_COUNT = 32,
};

enum tl_rule_kind {
    TL_RULE_SAME,          /* the register still holds the caller's value */
    TL_RULE_UNDEFINED,     /* it is lost */
    TL_RULE_AT_OFFSET,     /* it is saved at CFA + offset */
    TL_RULE_IS_OFFSET,     /* it is CFA + offset */
    TL_RULE_REGISTER,      /* it is register `base` + offset */
    TL_RULE_AT_EXPRESSION, /* it is saved where the expression says */
    TL_RULE_IS_EXPRESSION, /* it is what the expression says */
};

struct tl_rule {
    uint8_t kind, base;
    uint32_t expression_size;
    union {
        int64_t offset;
        const uint8_t *expression;
    };
};

struct tl_row {
    struct tl_rule cfa; /* TL_RULE_REGISTER or TL_RULE_IS_EXPRESSION */
    struct tl_rule registers[TL_REGISTER_COUNT];
    uint8_t return_register;
    bool return_is_signed; /* by AArch64's pointer authentication */
};

/* The rules that hold just before the instruction at `address` runs. False if the program is malformed. */
bool tl_fde_row(const struct tl_fde *fde, uint64_t address, struct tl_row *row);

#endif
