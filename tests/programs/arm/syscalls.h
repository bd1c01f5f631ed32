// Put before every source of the emulated build, to mend what qemu makes of raw system calls.
//
// It ignores MADV_WIPEONFORK, and takes any multiple of 4096 for the start of a page. So calls on pages first
// ask host_side.c, through one that qemu passes on. And it names itself as the executable, except to
// readlink("/proc/self/exe"). It has no process_vm_readv, with which the agent copies a sample's stack.
#ifndef TL_TESTS_ARM_SYSCALLS_H
#define TL_TESTS_ARM_SYSCALLS_H

// Flags of msync, which a real kernel refuses.
enum { EMULATED_CHECK_ALIGNMENT = 0x1000, EMULATED_WIPE_ON_FORK = 0x2000 };

#ifdef __aarch64__
#include "core/base/cpu.h"

#include <asm/errno.h>
#include <asm/unistd.h>

static inline long emulated_call_on_pages(long number, const long arguments[6]) {
    enum { WIPE_ON_FORK = 18 };
    long flags = number == __NR_madvise && arguments[2] == WIPE_ON_FORK ? EMULATED_WIPE_ON_FORK
                                                                        : EMULATED_CHECK_ALIGNMENT;
    if (tl_syscall6(__NR_msync, (const long[6]){arguments[0], arguments[1], flags}) == -EDOM) return -EINVAL;
    return tl_syscall6(number, arguments);
}

__attribute__((noinline, unused)) static long emulated_call_on_path(long number, const long arguments[6]) {
    const char *path = (const char *)arguments[1], *own = "/proc/thread-self/exe";
    while (*own && *own == *path) own++, path++;
    if (*own || *path) return tl_syscall6(number, arguments);
    char target[512];
    path = "/proc/self/exe";
    if (number == __NR_newfstatat) {
        long size = tl_syscall6(__NR_readlinkat,
                                (const long[6]){arguments[0], (long)path, (long)target, sizeof target - 1});
        if (size < 0) return size;
        target[size] = '\0';
        path = target;
    }
    return tl_syscall6(number, (const long[6]){arguments[0], (long)path, arguments[2], arguments[3]});
}

// The agent looks at what an exec will run, and must see an Arm program rather than emulate.c.
__attribute__((noinline, unused)) static long emulated_open(const long arguments[6]) {
    static const char ending[] = "/emulation/emulate";
    const char *path = (const char *)arguments[1];
    unsigned matched = 0;
    for (const char *at = path; *at; at++) matched = *at == ending[matched] ? matched + 1 : *at == '/';
    if (matched == sizeof ending - 1) path = "/proc/self/exe";
    return tl_syscall6(__NR_openat, (const long[6]){arguments[0], (long)path, arguments[2], arguments[3]});
}

// Of one piece of the caller's own memory. The probe is that of guest/agent/process/pages.c.
__attribute__((noinline, unused)) static long emulated_read_memory(const long arguments[6]) {
    char *to = *(char **)arguments[1];
    const volatile char *from = *(char **)arguments[3];
    long size = ((const long *)arguments[3])[1], done = 0;
    for (; done < size; done++) {
        long at = (long)(from + done);
        if ((!done || at % 4096 == 0) &&
            tl_syscall6(__NR_rt_sigprocmask, (const long[6]){-1, at & -4096, 0, 8}) != -EINVAL)
            break;
        to[done] = from[done];
    }
    return done || !size ? done : -EFAULT;
}

static inline long emulated_syscall6(long number, const long arguments[6]) {
    if (number == __NR_madvise || number == __NR_mprotect || number == __NR_munmap)
        return emulated_call_on_pages(number, arguments);
    if (number == __NR_newfstatat || number == __NR_readlinkat)
        return emulated_call_on_path(number, arguments);
    if (number == __NR_openat) return emulated_open(arguments);
    if (number == __NR_process_vm_readv) return emulated_read_memory(arguments);
    return tl_syscall6(number, arguments);
}
#define tl_syscall6 emulated_syscall6
#endif

#endif
