#include "guest/profiler/user_code.h"

#include "core/base/compiler.h"

#include <cpuid.h>

/* The parts of the processor's state, as xsave knows them. The tiles take 8 KB, and no compiler uses them
 * unasked. */
enum { AVX = 4, MASKS = 0x20, ZMM_UPPER = 0x40, ZMM_HIGH = 0x80, ALL = 0xe7 };

enum { HEADER_OFFSET = 512, HEADER_SIZE = 64, XSAVE_LEAF = 0xd, TELLS_USE = 4, MASKS_OFFSET = 16 * 64 };

static unsigned xsave_size = HEADER_OFFSET + HEADER_SIZE;
static unsigned enabled;
static bool tells_use;

/* With 0, the parts that exist; with 1, those that hold anything. */
static unsigned parts(unsigned which) {
    unsigned low = 0;
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(which) : "rdx");
    return low;
}

__attribute__((constructor(101))) static void measure(void) {
    unsigned size = 0;
    unsigned offset = 0;
    unsigned unused = 0;
    enabled = parts(0) & ALL;
    for (unsigned part = 2; enabled >> part; part++) {
        __cpuid_count(XSAVE_LEAF, part, size, offset, unused, unused);
        if (enabled >> part & 1) xsave_size = TL_MAX(xsave_size, offset + size);
    }
    __cpuid_count(XSAVE_LEAF, 1, size, unused, unused, unused);
    tells_use = size & TELLS_USE;
}

#define EACH(numbers, instruction, base)                                                                     \
    __asm__ volatile(".irp n, " numbers "\n" instruction "\n.endr" : : "r"(base) : "memory")
#define LOW "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define HIGH "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"

struct user_code {
    void (*run)(void *context, const void *vectors);
    void *context;
    alignas(16) uint64_t xmm[16][2];
};

static void run_muted(const struct user_code *code) {
    tl_run_muted(code->run, code->context, code->xmm);
}

/* glibc's string functions leave these in use. */
__attribute__((noinline)) static void run_saving_high(const struct user_code *code) {
    alignas(64) char saved[MASKS_OFFSET + 8 * sizeof(uint64_t)];
    EACH(HIGH, "vmovdqa64 %%zmm\\n, (\\n - 16) * 64(%0)", saved);
    EACH("0,1,2,3,4,5,6,7", "kmovq %%k\\n, \\n * 8(%0)", saved + MASKS_OFFSET);
    run_muted(code);
    EACH(HIGH, "vmovdqa64 (\\n - 16) * 64(%0), %%zmm\\n", saved);
    EACH("0,1,2,3,4,5,6,7", "kmovq \\n * 8(%0), %%k\\n", saved + MASKS_OFFSET);
}

__attribute__((noinline)) static void run_saving_all(const struct user_code *code) {
    volatile uint64_t *saved = __builtin_alloca_with_align(xsave_size, 512);
    for (size_t i = 0; i < HEADER_SIZE / sizeof *saved; i++) saved[HEADER_OFFSET / sizeof *saved + i] = 0;
    __asm__ volatile("xsave64 (%0)" : : "r"(saved), "a"(ALL), "d"(0) : "memory");
    run_muted(code);
    __asm__ volatile("xrstor64 (%0)" : : "r"(saved), "a"(ALL), "d"(0) : "memory");
}

/* xsave takes ten times as long as saving what is usually in use. The x87 stack then holds at most a result.
 */
void tl_run_user_code(void (*run)(void *context, const void *vectors), void *context) {
    struct user_code code;
    code.run = run;
    code.context = context;
    unsigned used = tells_use ? parts(1) : enabled;
    uint32_t control[2];
    EACH(LOW, "movaps %%xmm\\n, \\n * 16(%0)", code.xmm);
    if (used & (AVX | ZMM_UPPER)) {
        run_saving_all(&code);
        return;
    }
    __asm__ volatile("stmxcsr %0" : "=m"(control[0]));
    if (used & (MASKS | ZMM_HIGH))
        run_saving_high(&code);
    else
        run_muted(&code);
    if (enabled & AVX) __asm__ volatile("vzeroupper");
    EACH(LOW, "movaps \\n * 16(%0), %%xmm\\n", code.xmm);
    __asm__ volatile("stmxcsr %0" : "=m"(control[1]));
    if (control[0] != control[1]) __asm__ volatile("ldmxcsr %0" : : "m"(control[0]));
}

bool tl_is_signal_context(const ucontext_t *context) {
    enum { USER_CODE_SEGMENT = 0x33 };
    return (uint16_t)context->uc_mcontext.gregs[REG_CSGSFS] == USER_CODE_SEGMENT &&
           (uintptr_t)context->uc_mcontext.fpregs - (uintptr_t)context <= TL_LEAST_SIGNAL_FRAME;
}

bool tl_returns_from_signal(uint64_t address, uint64_t restorer) {
    return restorer && restorer - address <= 1;
}

uint64_t tl_saved_vector(const void *vectors, unsigned index) {
    return ((const uint64_t(*)[2])vectors)[index][0];
}
