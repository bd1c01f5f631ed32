/* See core/unwind/native.h. */
#ifndef TL_CORE_UNWIND_AARCH64_NATIVE_H
#define TL_CORE_UNWIND_AARCH64_NATIVE_H

#include "core/base/compiler.h"
#include "core/base/cpu.h"
#include "core/unwind/walk.h"

#include <sys/ucontext.h>

enum {
    TL_NATIVE_SP = TL_AARCH64_SP,
    TL_NATIVE_FP = TL_AARCH64_FP,
    TL_RED_ZONE = 0,
    TL_SIGNAL_FRAME_SIZE = 5120
};

#define TL_RETURN_FROM_SIGNAL "mov x8, #139; svc #0"

TL_ALWAYS_INLINE void tl_registers_here(struct tl_registers *registers) {
    enum { FIRST_PRESERVED = 19 };
    /* Said to change the link register, so that the calling function saves it. */
    __asm__ volatile(".irp n, 19,20,21,22,23,24,25,26,27,28,29\n\t"
                     "str x\\n, [%1, \\n * 8]\n\t"
                     ".endr\n\t"
                     "mov x30, sp\n\t"
                     "str x30, [%1, 31 * 8]\n\t"
                     "adr %0, ."
                     : "=r"(registers->pc)
                     : "r"(registers->values)
                     : "x30", "memory");
    registers->known = UINT32_MAX << FIRST_PRESERVED & ~(1U << TL_AARCH64_LR);
}

static inline void tl_registers_of_context(const ucontext_t *context, struct tl_registers *registers) {
    for (unsigned i = 0; i <= TL_AARCH64_LR; i++) registers->values[i] = context->uc_mcontext.regs[i];
    registers->values[TL_AARCH64_SP] = context->uc_mcontext.sp;
    registers->known = UINT32_MAX;
    registers->pc = context->uc_mcontext.pc;
}

/* xpaclri clears them, and does nothing where there is no pointer authentication. */
static inline uint64_t tl_signature_bits(void) {
    register uint64_t pointer __asm__("x30") = UINT64_MAX >> 9;
    __asm__("hint 7" : "+r"(pointer));
    return ~pointer;
}

#endif
