/* The kernel numbers x0 to x30 and the stack pointer as DWARF does, and the program counter follows. */
#include "recorder/sources/perf/registers.h"

#include <asm/perf_regs.h>

uint64_t tl_sampled_registers(void) {
    return (2ULL << PERF_REG_ARM64_PC) - 1;
}

void tl_read_sampled_registers(const uint64_t *words, struct tl_registers *registers) {
    for (unsigned i = 0; i <= PERF_REG_ARM64_SP; i++) tl_register_set(registers, i, words[i]);
    registers->pc = words[PERF_REG_ARM64_PC];
}
