/* The DWARF expressions of unwind rules, and the state that they read. Safe in a signal handler. */
#ifndef TL_CORE_UNWIND_EXPRESSION_H
#define TL_CORE_UNWIND_EXPRESSION_H

#include "core/base/compiler.h"
#include "core/unwind/row.h"

struct tl_registers {
    uint64_t pc;
    uint64_t values[TL_REGISTER_COUNT]; /* by DWARF number */
    uint32_t known;                     /* a bit for each value */
};

/* A thread's memory. Garbage on a stack leads to any address, so both must hold only what is safe to read. */
struct tl_memory {
    struct tl_region stack; /* a copy, or the stack itself */
    /* For eight bytes anywhere else, such as on a signal stack. May be NULL. */
    bool (*read)(void *context, uint64_t address, uint64_t *value);
    void *context;
};

static inline void tl_register_set(struct tl_registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= 1U << number;
}

static inline bool tl_register_get(const struct tl_registers *registers, uint64_t number, uint64_t *value) {
    if (number >= TL_REGISTER_COUNT || !(registers->known >> number & 1)) return false;
    *value = registers->values[number];
    return true;
}

/* A stack has gaps that AddressSanitizer would not let us read. */
__attribute__((no_sanitize("address"))) static inline bool tl_memory_read(const struct tl_memory *memory,
                                                                          uint64_t address, uint64_t *value) {
    uint64_t offset = address - memory->stack.address;
    if (TL_LIKELY(offset < memory->stack.size && memory->stack.size - offset >= sizeof *value)) {
        __builtin_memcpy(value, memory->stack.bytes + offset, sizeof *value);
        return true;
    }
    uint64_t elsewhere; /* so that `value` can stay in a register */
    if (!memory->read || !memory->read(memory->context, address, &elsewhere)) return false;
    *value = elsewhere;
    return true;
}

/* Evaluates a rule's expression, with `*cfa` on its stack unless that is NULL. False if it is malformed, or
 * needs a register or memory that is not there. */
bool tl_evaluate(const struct tl_rule *rule, const struct tl_registers *registers,
                 const struct tl_memory *memory, const uint64_t *cfa, uint64_t *result);

#endif
