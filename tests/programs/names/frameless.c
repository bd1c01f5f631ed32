/* Spins in x86-64 assembly that has no unwind information. The argument chooses its shape. */
#include <string.h>
#include <time.h>

#define FUNCTION(name, code)                                                                                 \
    void name(long rounds);                                                                                  \
    __asm__(".pushsection .text; .p2align 4; .type " #name ", @function; " #name ": " code "; .size " #name  \
            ", . - " #name "; .popsection")

FUNCTION(bare, "1: dec %rdi; jnz 1b; ret");
/* Its own stack holds a return address too, which is not the one to follow. */
FUNCTION(roomy,
         "sub $24, %rsp; call 2f; 2: pop %rax; mov %rax, (%rsp); 1: dec %rdi; jnz 1b; add $24, %rsp; ret");
FUNCTION(framed, "push %rbp; mov %rsp, %rbp; sub $32, %rsp; 1: dec %rdi; jnz 1b; leave; ret");

__attribute__((noinline)) static void caller(void (*function)(long)) {
    while (clock() < CLOCKS_PER_SEC / 4) function(10000000);
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    caller(!strcmp(arguments[1], "bare") ? bare : !strcmp(arguments[1], "roomy") ? roomy : framed);
    return 0;
}
