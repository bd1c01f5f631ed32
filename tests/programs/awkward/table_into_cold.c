// A jump table that leads first into a stripped piece of cold code with no stack frame, and then to a
// case that lies right behind a return.
// build:
// exit: 0
// calls: pick 900
#include "assembly.h"
#include <stdio.h>

// clang-format off
#ifdef __aarch64__
__asm__(".text; .p2align 4; .Lcold: .cfi_startproc; mov w1, 1003; b .Lleave; .cfi_endproc\n"
        BEGIN(pick) "adrp x1, .Ltable; add x1, x1, :lo12:.Ltable; ldrsw x2, [x1, x0, lsl 2]; add x2, x1, x2; br x2\n"
                    ".Lfirst: mov w1, 0; .Lleave: mov w0, w1; ret\n"
                    ".Lbehind: add w1, w0, 1000; b .Lleave\n" END(pick)
        ".section .rodata; .p2align 2\n"
        ".Ltable: .long .Lfirst - .Ltable, .Lcold - .Ltable, .Lbehind - .Ltable; .text");
#else
__asm__(".text; .p2align 4; .Lcold: .cfi_startproc; mov $1003, %edx; jmp .Lleave; .cfi_endproc; .p2align 4\n"
        BEGIN(pick) "cmp $9, %edi; je .Lbehind; lea .Ltable(%rip), %rdx; movslq (%rdx,%rdi,4), %rax\n"
                    "add %rdx, %rax; jmp *%rax\n"
                    ".Lfirst: xor %edx, %edx; .Lleave: mov %edx, %eax; ret\n"
                    ".Lbehind: mov %edi, %edx; add $1000000, %edx; jmp .Lleave\n" END(pick)
        ".p2align 4; .section .rodata; .p2align 2\n"
        ".Ltable: .long .Lfirst - .Ltable, .Lcold - .Ltable, .Lbehind - .Ltable; .text");
#endif
// clang-format on

int pick(long);

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 900; i++) sum = sum * 31 + pick(i % 3);
    printf("%lu\n", sum);
}
