#include "guest/profiler/user_code.h"

#include "core/base/compiler.h"

#include <sys/syscall.h>

#define EACH_VECTOR(operation, base)                                                                         \
    __asm__ volatile(".arch_extension fp\n"                                                                  \
                     ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,"    \
                     "28,29,30,31\n" operation " q\\n, [%0, \\n * 16]\n.endr"                                \
                     :                                                                                       \
                     : "r"(base)                                                                             \
                     : "memory")

/* The routine that has led here keeps what SVE adds to these. */
void tl_run_user_code(void (*run)(void *context, const void *vectors), void *context) {
    alignas(16) uint64_t vectors[32][2];
    uint64_t control, status, control_after;
    EACH_VECTOR("str", vectors);
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status));
    tl_run_muted(run, context, vectors);
    __asm__ volatile("mrs %0, fpcr\n\tmsr fpsr, %1" : "=&r"(control_after) : "r"(status) : "memory");
    if (control_after != control) __asm__ volatile("msr fpcr, %0" : : "r"(control));
    EACH_VECTOR("ldr", vectors);
}

/* The kernel puts the floating-point registers first among a context's records. */
bool tl_is_signal_context(const ucontext_t *context) {
    enum { MAGIC = 0x46508001, SIZE = 528 };
    const uint32_t *record = (const uint32_t *)context->uc_mcontext.__reserved;
    return record[0] == MAGIC && record[1] == SIZE && context->uc_mcontext.pc;
}

/* glibc gives no restorer, and leaves it to the vDSO: mov x8, SYS_rt_sigreturn; svc 0 */
bool tl_returns_from_signal(uint64_t address, uint64_t restorer) {
    (void)restorer;
    const uint32_t *code = (const uint32_t *)TL_ROUND_UP(address, sizeof *code);
    return code[0] == (0xd2800008 | SYS_rt_sigreturn << 5) && code[1] == 0xd4000001;
}

uint64_t tl_saved_vector(const void *vectors, unsigned index) {
    return ((const uint64_t(*)[2])vectors)[index][0];
}
