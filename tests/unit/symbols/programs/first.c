/* With second.c, a program that has one of each kind of symbol. Clones are named by hand, so that every
 * compiler gives the same ones. */
#include <stdio.h>

#define KEPT __attribute__((used, noinline))

KEPT static int twin(int x) {
    return x + 1;
}

static int twin_copy(int x) __asm__("twin.isra.0");
KEPT static int twin_copy(int x) {
    return x + 2;
}

int work(int x);
KEPT int work(int x) {
    return puts("working") + x;
}
int labour(int x) __attribute__((weak, alias("work")));

static int work_part(int x) __asm__("work.part.0");
KEPT static int work_part(int x) {
    return x + 3;
}

static int work_cold(int x) __asm__("work.cold");
KEPT static int work_cold(int x) {
    return x + 4;
}

/* clang would call the choice directly, if it could tell it. */
KEPT static int (*pick(void))(int) {
    int (*volatile choice)(int) = twin;
    return choice;
}
int picked(int x) __attribute__((ifunc("pick")));

int (*table[])(int) = {twin, twin_copy, work_part};

#ifdef __aarch64__
#define PUSH_AND_POP "sub sp, sp, 16; .cfi_def_cfa_offset 16; add sp, sp, 16; .cfi_def_cfa_offset 0"
#define TRAP "brk 0"
#else
#define PUSH_AND_POP "push %rbp; .cfi_def_cfa_offset 16; pop %rbp; .cfi_def_cfa_offset 8"
#define TRAP "int3"
#endif
__asm__(".text\n"
        ".type unsized, @function\n"
        "unsized: .cfi_startproc;" PUSH_AND_POP "; ret\n"
        ".cfi_endproc;" TRAP "\n"
        ".type bare, @function\n"
        "bare: nop; ret\n"
        ".type after_bare, @function\n"
        "after_bare: ret; .size after_bare, . - after_bare\n");

int main(int count, char **arguments) {
    (void)arguments;
    return picked(count);
}
