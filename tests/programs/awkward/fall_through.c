// Assembly in which one function runs on into the next, and two share a tail.
// build:
// exit: 0
// calls-or-refused: add_two 1000
// calls-or-refused: add_one 2000
// calls-or-refused: owner 1000
// calls-or-refused: borrower 1000
// calls: bystander 1000
#include "assembly.h"
#include <stdio.h>

// clang-format off
#ifdef __aarch64__
__asm__(BEGIN(add_two) "add x0, x0, 1\n" END(add_two)
        BEGIN(add_one) "add x0, x0, 1; add x0, x0, x0, lsl 9; ret\n" END(add_one)
        BEGIN(owner) "add x0, x0, x0, lsl 9; add x0, x0, 1; 1: mvn w0, w0; ret\n" END(owner)
        BEGIN(borrower) "add x0, x0, 700; eor x0, x0, 0xff; b 1b\n" END(borrower));
#else
__asm__(BEGIN(add_two) "inc %rdi\n" END(add_two)
        BEGIN(add_one) "lea 1(%rdi), %rax; imul $1003, %rax, %rax; ret\n" END(add_one)
        BEGIN(owner) "mov %rdi, %rax; imul $1003, %rax, %rax; inc %rax; 1: not %eax; ret\n" END(owner)
        BEGIN(borrower) "lea 700(%rdi), %rax; xor $0x5555, %rax; jmp 1b\n" END(borrower));
#endif
// clang-format on

unsigned long add_two(unsigned long), add_one(unsigned long), owner(unsigned long), borrower(unsigned long);

__attribute__((noipa)) unsigned long bystander(unsigned long x) {
    return x * 1000003 + 7;
}

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 1000; i++)
        sum = bystander(sum + add_two(sum) + add_one(i) + owner(sum) + borrower(i));
    printf("%lu\n", sum);
}
