/* The processor that this is built for. Each has a header that defines the same names:
 *
 *     TL_ELF_MACHINE, TL_CPU_NAME
 *     TL_LOADER_PATH          glibc's dynamic loader
 *     TL_CALL_PUSHES          how far a call lowers the stack pointer
 *     TL_MAX_PAGE_SIZE        the largest page that a kernel may use
 *     TL_CYCLES_CLOCK_SOURCE  what the kernel must keep time with for tl_cycles to agree across cores
 *     tl_syscall6             see core/base/syscall.h
 *     tl_cycles               the constant-rate counter
 *     tl_cycles_per_ms        its rate, within a factor of three
 *     tl_thread_pointer       the register itself, whatever it points to
 *     TL_THREAD_POINTER_CAPS  the bits of AT_HWCAP2 without which that faults
 *     tl_has_shadow_stack     whether the processor checks this thread's returns, which hooks would fail
 *     tl_crc32c_word, _byte   one step of the checksum, in a function that is marked TL_USES_CRC */
#ifndef TL_CORE_BASE_CPU_H
#define TL_CORE_BASE_CPU_H

#define TL_MIN_PAGE_SIZE 4096

#if defined(__x86_64__)
#include "core/base/x86_64/cpu.h"
#elif defined(__aarch64__)
#include "core/base/aarch64/cpu.h"
#else
#error "tickline runs on x86-64 and AArch64"
#endif

#endif
