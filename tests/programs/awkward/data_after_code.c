// Data that decodes as a short function lies where code seems to lead, and must not be patched.
// processor: x86_64
// build:
// exit: 0
// calls-or-refused: never_runs_on 1000
// calls: to_bare 1000
#include "assembly.h"
#include <stdio.h>
#include <string.h>

#define LOOKS_LIKE_CODE "mov $0x11223344, %eax; ret; .fill 10, 1, 0x90\n"

// clang-format off
__asm__(BEGIN(never_runs_on) "lea 1(%rdi), %rax; test %rdi, %rdi; js 1f; ret; 1: mov $0x55667788, %eax\n" END(never_runs_on)
        "first:" LOOKS_LIKE_CODE
        BEGIN(to_bare) "add $1000, %rdi; jmp 1f\n" END(to_bare)
        ".balign 16\n1: test %rdi, %rdi; js 2f; lea 1000(%rdi), %rax; ret; 2: call abort@PLT; nop\n"
        "second:" LOOKS_LIKE_CODE
        BEGIN(last) "ret\n" END(last));
// clang-format on

long never_runs_on(long), to_bare(long);
extern const char first[], second[];

int main(void) {
    long sum = 0;
    for (int i = 0; i < 1000; i++) sum += never_runs_on(i) + to_bare(i);
    printf("%ld\n", sum);
    const char *volatile expected = "\xb8\x44\x33\x22\x11\xc3\x90\x90\x90\x90\x90\x90";
    return memcmp(first, expected, 12) || memcmp(second, expected, 12);
}
