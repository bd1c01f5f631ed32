// Branches with no long form, prefixed returns, a return that pops its argument, and a conditional tail
// call.
// build:
// exit: 0
// calls-or-refused: count_down 900
// calls-or-refused: pop_argument 900
// calls: prefixed_returns 900
// calls: maybe_scale 900
// calls: scale 450
#include "assembly.h"
#include <stdio.h>
#include <sys/auxv.h>

// clang-format off
#ifdef __aarch64__
// Here a test of a bit, a return through another register, and one that authenticates.
__asm__(".arch_extension pauth\n"
        BEGIN(count_down) "cbz w0, 2f; 1: add x1, x1, w0, uxtw; subs w0, w0, 1; b.ne 1b; 2: mov x0, x1; ret\n"
        END(count_down)
        BEGIN(pop_argument) "mov x9, x30; add x0, x0, x0, lsl 9; ret x9\n" END(pop_argument)
        BEGIN(push_argument) "str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16; bl pop_argument\n"
                             "ldr x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore x30; ret\n" END(push_argument)
        BEGIN(prefixed_returns) "paciasp; .cfi_negate_ra_state; tbz x0, 0, 1f; add x0, x0, 1000; 1: retaa\n"
        END(prefixed_returns)
        BEGIN(maybe_scale) "tbnz w0, 0, scale; add x0, x0, 1000; ret\n" END(maybe_scale)
        BEGIN(scale) "add x0, x0, 1000; add x0, x0, x0, lsl 9; ret\n" END(scale));
#else
__asm__(BEGIN(count_down) "mov %edi, %ecx; jrcxz 2f; nop; 1: add %rcx, %rsi; loop 1b; 2: mov %rsi, %rax; ret\n"
        END(count_down)
        ".p2align 4\n"
        BEGIN(pop_argument) "mov 8(%rsp), %rax; imul $1003, %rax, %rax; ret $8\n" END(pop_argument)
        BEGIN(push_argument) "push %rdi; .cfi_adjust_cfa_offset 8; call pop_argument; .cfi_adjust_cfa_offset -8\n"
                             "add $1000, %rax; ret\n" END(push_argument)
        BEGIN(prefixed_returns) "imul $1003, %rdi, %rax; test $1, %al; jz 1f; add $1000, %rax; rep ret\n"
                                "1: sub $1000, %rax; .byte 0xf2; ret\n" END(prefixed_returns)
        BEGIN(maybe_scale) "test $1, %edi; jnz scale; lea 1000(%rdi), %rax; ret\n" END(maybe_scale)
        BEGIN(scale) "lea 1000(%rdi), %rax; imul $1003, %rax, %rax; ret\n" END(scale));
#endif
// clang-format on

unsigned long count_down(int, unsigned long), push_argument(long), prefixed_returns(long), maybe_scale(long);

int main(void) {
#ifdef __aarch64__
    if (!(getauxval(AT_HWCAP) & HWCAP_PACA)) return 77;
#endif
    unsigned long sum = 0;
    for (int i = 0; i < 900; i++)
        sum = count_down(i % 5, sum * 31) + push_argument(i) + prefixed_returns(i) + maybe_scale(i);
    printf("%lu\n", sum);
}
