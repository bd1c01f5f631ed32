/* The kernel numbers x0 to x30 and the stack pointer as DWARF does, and the program counter follows. */
#include "recorder/sources/perf/registers.h"

#include <asm/perf_regs.h>

uint64_t tl_sampled_registers(void) {
    return (2ULL << PERF_REG_ARM64_PC) - 1;
}

void tl_take_sampled_registers(struct tl_cursor *in, struct tl_registers *registers) {
    for (unsigned i = 0; i <= PERF_REG_ARM64_SP; i++) tl_register_set(registers, i, tl_take_u64(in));
    registers->pc = tl_take_u64(in);
}
