/* See core/base/cpu.h. */
#ifndef TL_CORE_BASE_X86_64_CPU_H
#define TL_CORE_BASE_X86_64_CPU_H

#include <stdbool.h>
#include <stdint.h>

#define TL_ELF_MACHINE EM_X86_64
#define TL_CPU_NAME "x86-64"
#define TL_LOADER_PATH "/lib64/ld-linux-x86-64.so.2"
#define TL_CALL_PUSHES 8
#define TL_MAX_PAGE_SIZE 4096
#define TL_CYCLES_CLOCK_SOURCE "tsc"
#define TL_THREAD_POINTER_CAPS 2UL /* HWCAP2_FSGSBASE, from Linux 5.9 */
#define TL_USES_CRC __attribute__((target("sse4.2")))

static inline long tl_syscall6(long number, const long arguments[6]) {
    /* A sanitizer may put a call before each load, which would overwrite the registers that are set. */
    long a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3], e = arguments[4],
         f = arguments[5];
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t tl_cycles(void) {
    return __builtin_ia32_rdtsc();
}

static inline uint64_t tl_cycles_per_ms(void) {
    return 2500000;
}

static inline uint64_t tl_thread_pointer(void) {
    uint64_t pointer;
    __asm__ volatile("rdfsbase %0" : "=r"(pointer));
    return pointer;
}

/* Without a shadow stack, rdssp does nothing. */
static inline bool tl_has_shadow_stack(void) {
    uint64_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer));
    return pointer;
}

#define tl_crc32c_word(crc, word) __builtin_ia32_crc32di(crc, word)
#define tl_crc32c_byte(crc, byte) __builtin_ia32_crc32qi(crc, byte)

#endif
