/* The few A64 instructions that the planner must tell apart or write. */
#ifndef TL_CODE_PLAN_AARCH64_ENCODING_H
#define TL_CODE_PLAN_AARCH64_ENCODING_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define A64_NOP 0xd503201fU
#define A64_RET 0xd65f03c0U
#define A64_B 0x14000000U
#define A64_BL 0x94000000U
#define A64_BR 0xd61f0000U
#define A64_BLR 0xd63f0000U
#define A64_ADRP 0x90000000U
#define A64_ADD 0x91000000U /* of an immediate */
#define A64_LDR 0xf9400000U /* of eight bytes, at an unsigned offset */
#define A64_PACIASP 0xd503233fU
#define A64_PACIBSP 0xd503237fU

enum { A64_SIZE = 4, A64_PAGE = 4096, A64_IP0 = 16, A64_LR = 30, A64_SP = 31, A64_ZERO = 31 };

static inline uint32_t a64_word(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t a64_field(uint32_t word, unsigned low, unsigned width) {
    return word >> low & ((1U << width) - 1);
}

static inline unsigned a64_destination(uint32_t word) {
    return a64_field(word, 0, 5);
}

static inline unsigned a64_source(uint32_t word) {
    return a64_field(word, 5, 5);
}

static inline bool a64_is_adr(uint32_t word) {
    return (word & 0x9f000000) == 0x10000000;
}

static inline bool a64_is_adrp(uint32_t word) {
    return (word & 0x9f000000) == A64_ADRP;
}

static inline bool a64_is_literal_load(uint32_t word) {
    return (word & 0x3b000000) == 0x18000000;
}

static inline bool a64_is_vector_load(uint32_t word) {
    return a64_field(word, 26, 1);
}

static inline bool a64_signs_return(uint32_t word) {
    return word == A64_PACIASP || word == A64_PACIBSP;
}

/* How many bits, from bit 5 on, hold the distance of a conditional branch; 0 for another instruction. */
static inline unsigned a64_branch_width(uint32_t word) {
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) return 19; /* b.cond, cbz */
    if ((word & 0x7e000000) == 0x36000000) return 14;                                      /* tbz */
    return (word & 0x7e000000) == 0x74000000 ? 9 : 0;                                      /* cbeq */
}

#endif
