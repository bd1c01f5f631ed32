// Assembly that passes flags into and out of calls, and keeps data below the stack pointer across a jump.
// build:
// exit: 0
// calls: compare 1000
// calls: read_flags 1000
// calls: flags_of 1000
// calls: stash 1000
// calls: unstash 1000
#include "assembly.h"
#include <stdio.h>

// clang-format off
#ifdef __aarch64__
// There is no red zone, so the data is in the registers that only a linker's veneer may change.
__asm__(BEGIN(compare) "cmp x0, x1; ret\n" END(compare)
        BEGIN(read_flags) "mrs x0, nzcv; ret\n" END(read_flags)
        BEGIN(flags_of) "str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16; bl compare; bl read_flags\n"
                        "ldr x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore x30; ret\n" END(flags_of)
        BEGIN(stash) "mov x16, x0; mov x17, x1; mvn x18, x0; b unstash\n" END(stash)
        BEGIN(unstash) "madd x0, x16, x17, x18; ret\n" END(unstash));
#else
__asm__(BEGIN(compare) "mov %rdi, %rax; mov %rsi, %rdx; nop; nop; nop; nop; cmp %rdx, %rax; ret\n" END(compare)
        BEGIN(read_flags) "mov $0, %eax; lahf; seto %al; movzwl %ax, %eax; ret\n" END(read_flags)
        BEGIN(flags_of) "push %rbx; .cfi_adjust_cfa_offset 8; mov %rdi, %rbx; nop; call compare; call read_flags\n"
                        "add %rbx, %rax; nop; pop %rbx; .cfi_adjust_cfa_offset -8; ret\n" END(flags_of)
        BEGIN(stash) "mov %rdi, -8(%rsp); mov %rsi, -24(%rsp); mov %rdi, -128(%rsp); jmp unstash\n" END(stash)
        ".p2align 4\n"
        BEGIN(unstash) "mov -8(%rsp), %rax; imul -24(%rsp), %rax; add -128(%rsp), %rax; ret\n" END(unstash));
#endif
// clang-format on

unsigned long flags_of(unsigned long a, unsigned long b), stash(unsigned long a, unsigned long b);

int main(void) {
    unsigned long sum = 0;
    for (unsigned long i = 0; i < 1000; i++)
        sum = sum * 31 + flags_of(i << 57 | i % 16, i % 5 ? sum : i << 57) + stash(i, sum);
    printf("%lu\n", sum);
}
