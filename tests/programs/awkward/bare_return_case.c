// Jump tables that lead to one-byte returns with another case right behind each, as clang makes them.
// build:
// exit: 0
// calls: pick_low 500
// calls: pick_high 500
#include "assembly.h"
#include <stdio.h>

// clang-format off
#ifdef __aarch64__
#define PICK(name, sum) \
    BEGIN(name) \
    "adrp x1, 9f; add x1, x1, :lo12:9f; ldrb w1, [x1, x0]; mov w0, 7\n" \
    "adr x2, 1f; add " sum ", x2, w1, sxtb 2; br " sum "\n" \
    "1: ret\n" \
    "2: mov w0, 20\n" \
    "3: ret\n" \
    "4: mov w0, 300; ret\n" \
    "5: mov w0, 4000; ret\n" \
    END(name) \
    ".section .rodata\n9: .byte 0, (2b-1b)/4, (3b-1b)/4, (4b-1b)/4, (5b-1b)/4\n.text\n"
__asm__(PICK(pick_low, "x1") PICK(pick_high, "x16"));
#else
#define PICK(name, sum) \
    BEGIN(name) \
    "mov $7, %eax\n lea 9f(%rip), %rsi\n movslq (%rsi,%rdi,4), " sum "\n add %rsi, " sum "\n jmp *" sum "\n" \
    "1: ret\n" \
    "2: mov $20, %eax\n" \
    "3: ret\n" \
    "4: mov $300, %eax\n ret\n" \
    "5: mov $4000, %eax\n ret\n" \
    END(name) \
    ".section .rodata\n.balign 4\n9: .long 1b-9b, 2b-9b, 3b-9b, 4b-9b, 5b-9b, 0\n.text\n"
__asm__(PICK(pick_low, "%rcx") PICK(pick_high, "%r9"));
#endif
// clang-format on

int pick_low(long choice), pick_high(long choice);

int main(void) {
    unsigned long sum = 0;
    for (int i = 0; i < 500; i++) sum = sum * 31 + pick_low(i % 5) + 3 * pick_high(i / 5 % 5);
    printf("%lu\n", sum);
}
