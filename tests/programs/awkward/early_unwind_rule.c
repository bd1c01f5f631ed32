// clang 14 describes a late prologue from the function's start, which makes it look like a piece of another.
// processor: aarch64
// build:
// exit: 0
// calls: late_frame 1000
#include "assembly.h"
#include <stdio.h>

// clang-format off
__asm__(BEGIN(late_frame) ".cfi_def_cfa_offset 64; add x0, x0, 3; sub sp, sp, 64; str x0, [sp]; add sp, sp, 64; ret\n"
        END(late_frame));
// clang-format on

long late_frame(long);
static long (*volatile pointer)(long) = late_frame;

int main(void) {
    long sum = 0;
    for (int i = 0; i < 1000; i++) sum += pointer(i);
    printf("%ld\n", sum);
}
