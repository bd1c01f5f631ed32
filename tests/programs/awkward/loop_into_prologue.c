// A loop branches back to the third byte of its function.
// build:
// exit: 0
// calls: triangle 500
#include <stdio.h>

unsigned triangle(unsigned n);

#ifdef __aarch64__
// Here to the instruction after a landing pad, and to the pad itself.
__asm__(".text\n.p2align 4\n.globl triangle\n.type triangle, @function\n"
        "triangle:\n"
        "   .cfi_startproc\n"
        "2: hint 34\n"
        "1: add w0, w0, w0, lsl 16\n"
        "   sub w0, w0, 1\n"
        "   tbnz w0, 0, 1b\n"
        "   tst w0, 0xffff\n"
        "   b.ne 2b\n"
        "   ret\n"
        "   .cfi_endproc\n"
        ".size triangle, . - triangle\n");
#else
__asm__(".text\n.p2align 4\n.globl triangle\n.type triangle, @function\n"
        "triangle:\n"
        "   .cfi_startproc\n"
        "   xor %eax, %eax\n"
        "1: add %edi, %eax\n"
        "   dec %edi\n"
        "   jnz 1b\n"
        "   ret\n"
        "   .cfi_endproc\n"
        ".size triangle, . - triangle\n");
#endif

int main(void) {
    unsigned long sum = 0;
    for (unsigned i = 1; i <= 500; i++) sum = sum * 31 + triangle(i);
    printf("%lu\n", sum);
}
