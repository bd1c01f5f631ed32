/* See core/unwind/native.h. */
#ifndef TL_CORE_UNWIND_X86_64_NATIVE_H
#define TL_CORE_UNWIND_X86_64_NATIVE_H

#include "core/base/compiler.h"
#include "core/base/cpu.h"
#include "core/unwind/walk.h"

#include <sys/ucontext.h>

enum {
    TL_NATIVE_SP = TL_X86_64_SP,
    TL_NATIVE_FP = TL_X86_64_FP,
    TL_RED_ZONE = 128,
    TL_SIGNAL_FRAME_SIZE = 4096
};

#define TL_RETURN_FROM_SIGNAL "movq $15, %rax; syscall"

TL_ALWAYS_INLINE void tl_registers_here(struct tl_registers *registers) {
    enum { RBX = 3, R12_TO_R15 = 0xf000 };
    __asm__ volatile("mov %%rbx, 3*8(%1)\n\t"
                     "mov %%rbp, 6*8(%1)\n\t"
                     "mov %%rsp, 7*8(%1)\n\t"
                     "mov %%r12, 12*8(%1)\n\t"
                     "mov %%r13, 13*8(%1)\n\t"
                     "mov %%r14, 14*8(%1)\n\t"
                     "mov %%r15, 15*8(%1)\n\t"
                     "lea -1(%%rip), %0"
                     : "=a"(registers->pc)
                     : "D"(registers->values)
                     : "memory");
    registers->known = 1U << RBX | 1U << TL_X86_64_FP | 1U << TL_X86_64_SP | R12_TO_R15;
}

static inline void tl_registers_of_context(const ucontext_t *context, struct tl_registers *registers) {
    static const uint8_t places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                     REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    const greg_t *saved = context->uc_mcontext.gregs;
    for (unsigned i = 0; i < TL_COUNT(places); i++) registers->values[i] = (uint64_t)saved[places[i]];
    registers->known = (1U << TL_COUNT(places)) - 1;
    registers->pc = (uint64_t)saved[REG_RIP];
}

static inline uint64_t tl_signature_bits(void) {
    return 0;
}

#endif
