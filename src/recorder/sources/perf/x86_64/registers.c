#include "recorder/sources/perf/registers.h"

#include <asm/perf_regs.h>

/* In the kernel's order. */
static const struct {
    uint8_t kernel, dwarf;
} sampled[] = {
    {PERF_REG_X86_AX, 0},   {PERF_REG_X86_BX, 3},   {PERF_REG_X86_CX, 2},   {PERF_REG_X86_DX, 1},
    {PERF_REG_X86_SI, 4},   {PERF_REG_X86_DI, 5},   {PERF_REG_X86_BP, 6},   {PERF_REG_X86_SP, 7},
    {PERF_REG_X86_IP, 16},  {PERF_REG_X86_R8, 8},   {PERF_REG_X86_R9, 9},   {PERF_REG_X86_R10, 10},
    {PERF_REG_X86_R11, 11}, {PERF_REG_X86_R12, 12}, {PERF_REG_X86_R13, 13}, {PERF_REG_X86_R14, 14},
    {PERF_REG_X86_R15, 15},
};

uint64_t tl_sampled_registers(void) {
    uint64_t bits = 0;
    for (size_t i = 0; i < TL_COUNT(sampled); i++) bits |= 1ULL << sampled[i].kernel;
    return bits;
}

void tl_take_sampled_registers(struct tl_cursor *in, struct tl_registers *registers) {
    for (size_t i = 0; i < TL_COUNT(sampled); i++)
        tl_register_set(registers, sampled[i].dwarf, tl_take_u64(in));
    registers->pc = registers->values[TL_X86_64_PC];
}
