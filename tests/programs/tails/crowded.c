// A tail call through a pointer to a function that has no room for a jump within any one instruction. With an
// argument, another thread is alive meanwhile.
#include "../awkward/assembly.h"
#include <pthread.h>
#include <unistd.h>

// clang-format off
__asm__(BEGIN(crowded) ".rept 200\n push %rbx; .cfi_adjust_cfa_offset 8; pop %rbx; .cfi_adjust_cfa_offset -8\n.endr\n"
        "push %rdi; .cfi_adjust_cfa_offset 8; pop %rax; .cfi_adjust_cfa_offset -8; ret\n" END(crowded)
        BEGIN(neighbour) ".rept 100\n inc %eax\n.endr\nret\n" END(neighbour));
// clang-format on

long crowded(long);
static long (*volatile pointer)(long) = crowded;

__attribute__((noipa)) long to_crowded(long x) {
    return pointer(x);
}

static void *idle(void *unused) {
    pause();
    return unused;
}

int main(int count, char **arguments) {
    pthread_t thread;
    if (count > 1) pthread_create(&thread, NULL, idle, arguments);
    return (int)(to_crowded(1) + to_crowded(2) + to_crowded(3)) - 6;
}
