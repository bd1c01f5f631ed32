// Constants inside functions that look like returns, a jump past a prefix, and a call that only takes its
// address.
// build:
// exit: 0
// calls-or-refused: table_after 800
// calls-or-refused: table_inside 800
// calls-or-refused: skip_lock 800
// calls-or-refused: own_address 800
// calls: bystander 800
#include "assembly.h"
#include <stdio.h>

// clang-format off
#ifdef __aarch64__
__asm__(BEGIN(table_after) "adr x1, 1f; ldrb w0, [x1, x0]; ret; 1: .word 0xd503201f, 0xd65f03c0\n" END(table_after)
        BEGIN(table_inside) "b 2f; 1: .word 0xd65f03c0, 0x14001000; 2: adr x1, 1b; ldrb w0, [x1, x0]; ret\n"
        END(table_inside)
        BEGIN(skip_lock) "ldr w2, 1f; str x2, [x1]; and x0, x0, 1; 2: cbz x2, 1f; ret; 1: ret\n" END(skip_lock)
        BEGIN(own_address) "mov x2, x30; bl 1f; 1: adr x1, own_address; sub x0, x30, x1; ret x2\n" END(own_address));
#else
__asm__(BEGIN(table_after) "lea 1f(%rip), %rax; movzbl (%rax,%rdi), %eax; ret\n"
                           "1: .byte 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0xc3\n" END(table_after)
        BEGIN(table_inside) "jmp 2f; 1: .byte 0x48, 0x89, 0xf8, 0x90, 0x90, 0xc3, 0xcc, 0xe9\n"
                            "2: lea 1b(%rip), %rax; movzbl (%rax,%rdi), %eax; ret\n" END(table_inside)
        BEGIN(skip_lock) "mov $1003, %eax; test $1, %edi; jz 1f; lock; 1: incq (%rsi); ret\n" END(skip_lock)
        BEGIN(own_address) "call 1f; 1: pop %rax; lea own_address(%rip), %rdx; sub %rdx, %rax; ret\n"
        END(own_address));
#endif
// clang-format on

unsigned long table_after(long), table_inside(long), skip_lock(int, unsigned long *), own_address(void);

__attribute__((noipa)) unsigned long bystander(unsigned long x) {
    return x * 1000003 + 7;
}

int main(void) {
    unsigned long sum = 0, count = 0;
    for (int i = 0; i < 800; i++)
        sum =
            bystander(sum + table_after(i % 8) + table_inside(i % 8) + skip_lock(i, &count) + own_address());
    printf("%lu %lu\n", sum, count);
}
