/* See core/base/cpu.h. */
#ifndef TL_CORE_BASE_AARCH64_CPU_H
#define TL_CORE_BASE_AARCH64_CPU_H

#include <stdbool.h>
#include <stdint.h>

#define TL_ELF_MACHINE EM_AARCH64
#define TL_CPU_NAME "AArch64"
#define TL_LOADER_PATH "/lib/ld-linux-aarch64.so.1"
#define TL_CALL_PUSHES 0
#define TL_MAX_PAGE_SIZE 65536
/* Any clock source will do: all cores share one counter, and the kernel traps reads of a faulty one. */
#define TL_CYCLES_CLOCK_SOURCE ""
#define TL_THREAD_POINTER_CAPS 0UL
#define TL_USES_CRC

static inline long tl_syscall6(long number, const long arguments[6]) {
    /* A sanitizer may put a call before each load, which would overwrite the registers that are set. */
    long a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3], e = arguments[4],
         f = arguments[5];
    register long call __asm__("x8") = number;
    register long first __asm__("x0") = a;
    register long second __asm__("x1") = b;
    register long third __asm__("x2") = c;
    register long fourth __asm__("x3") = d;
    register long fifth __asm__("x4") = e;
    register long sixth __asm__("x5") = f;
    __asm__ volatile("svc #0"
                     : "+r"(first)
                     : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "memory");
    return first;
}

/* Without the barrier the counter may be read early, even before an earlier read of it. */
static inline uint64_t tl_cycles(void) {
    uint64_t count;
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(count));
    return count;
}

static inline uint64_t tl_cycles_per_ms(void) {
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz / 1000;
}

static inline uint64_t tl_thread_pointer(void) {
    return (uintptr_t)__builtin_thread_pointer();
}

/* This hint is chkfeat, which clears the bit if a guarded control stack is in use. */
static inline bool tl_has_shadow_stack(void) {
    register uint64_t features __asm__("x16") = 1;
    __asm__ volatile("hint 40" : "+r"(features));
    return !features;
}

static inline uint32_t tl_crc32c_word(uint64_t crc, uint64_t word) {
    __asm__(".arch_extension crc\n\tcrc32cx %w0, %w0, %1" : "+r"(crc) : "r"(word));
    return (uint32_t)crc;
}

static inline uint32_t tl_crc32c_byte(uint32_t crc, uint8_t byte) {
    __asm__(".arch_extension crc\n\tcrc32cb %w0, %w0, %w1" : "+r"(crc) : "r"((uint32_t)byte));
    return crc;
}

#endif
