// Zeros align the next function, as mold leaves them, and a return has no other room for a jump.
// processor: x86_64
// build:
// exit: 0
// calls: own_pid 100
#include <stdio.h>
#include <unistd.h>

long own_pid(void);
// The wall keeps any other padding out of the reach of a short jump.
__asm__(".macro WALL name\n.type \\name, @function\n\\name: .rept 80\nsyscall\n.endr\n.size \\name, . - "
        "\\name\n.endm\n"
        ".text\n.p2align 4\nWALL before\n"
        ".globl own_pid\n.type own_pid, @function\nown_pid: .cfi_startproc\n"
        "mov $39, %eax\nsyscall\nret\n.cfi_endproc\n.size own_pid, . - own_pid\n"
        ".p2align 4, 0\nWALL after\nud2");

int main(void) {
    int same = 0;
    for (int i = 0; i < 100; i++) same += own_pid() == getpid();
    printf("%d\n", same);
}
