/* System calls made without the C library. Inside a profiled program its wrappers may be hooked or replaced,
 * and they change errno. These return a negative errno instead. */
#ifndef TL_CORE_BASE_SYSCALL_H
#define TL_CORE_BASE_SYSCALL_H

#include "core/base/cpu.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

/* TL_SYSCALL(write, fd, (long)bytes, size). Give a 0 to one that takes no arguments. */
#define TL_SYSCALL(name, ...) tl_syscall6(SYS_##name, (const long[6]){__VA_ARGS__})

/* For calls that return an address. */
static inline bool tl_syscall_failed(long result) {
    return (unsigned long)result > -4096UL;
}

/* The page size, found as the least alignment that mprotect accepts. On AArch64 that takes system calls. */
static inline uintptr_t tl_page_size(void) {
    uintptr_t size = TL_MIN_PAGE_SIZE;
    while (size < TL_MAX_PAGE_SIZE && TL_SYSCALL(mprotect, (long)size, 0, 0) == -EINVAL) size *= 4;
    return size;
}

/* Has the kernel zero these pages in a forked child. They start and end at multiples of the page size. */
static inline long tl_wipe_on_fork(const volatile void *pages, size_t size) {
    return TL_SYSCALL(madvise, (long)pages, (long)size, MADV_WIPEONFORK);
}

/* Returns the mask to restore. */
static inline uint64_t tl_signals_block(void) {
    uint64_t all = UINT64_MAX;
    uint64_t before = 0;
    TL_SYSCALL(rt_sigprocmask, SIG_SETMASK, (long)&all, (long)&before, sizeof all);
    return before;
}

/* Says that no signals were blocked. The kernel never reports this mask, as SIGKILL cannot be blocked. */
#define TL_MASK_UNTOUCHED UINT64_MAX

/* The same, for where a seccomp filter may forbid the call. */
static inline uint64_t tl_signals_block_unless(bool is_forbidden) {
    return is_forbidden ? TL_MASK_UNTOUCHED : tl_signals_block();
}

static inline void tl_signals_restore(uint64_t mask) {
    if (mask != TL_MASK_UNTOUCHED) TL_SYSCALL(rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask);
}

/* Sleeps while `word`, which may be shared between processes, holds `value`. */
static inline long tl_futex_wait(_Atomic uint32_t *word, uint32_t value, long milliseconds) {
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    return TL_SYSCALL(futex, (long)word, FUTEX_WAIT, value, (long)&limit);
}

static inline void tl_futex_wake(_Atomic uint32_t *word) {
    TL_SYSCALL(futex, (long)word, FUTEX_WAKE, INT32_MAX);
}

#endif
