// After a call that never returns, bytes that are no instructions align a label, as in a fortified longjmp.
// processor: x86_64
// build:
// exit: 0
// calls: with_fives 100
// calls: with_zeros 100
// calls: with_invalid 100
#include <stdio.h>

#define FILLED(name, byte)                                                                                   \
    long name(long);                                                                                         \
    __asm__(".text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n"  \
            "test %rdi, %rdi\njns 1f\nnop\nnop\nnop\ncall abort@PLT\n.p2align 3, " #byte "\n"                \
            "1: lea 7(%rdi), %rax\nret\n.cfi_endproc\n.size " #name ", . - " #name "\n.p2align 4")

FILLED(with_fives, 5);
FILLED(with_zeros, 0);
FILLED(with_invalid, 6);

int main(void) {
    long sum = 0;
    for (long i = 0; i < 100; i++) sum += with_fives(i) + with_zeros(i) + with_invalid(i);
    printf("%ld\n", sum);
}
