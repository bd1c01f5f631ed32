#include "guest/agent/intercepts/seccomp_filter.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "core/ring/state.h"
#include "guest/agent/process/pages.h"

#include <elf.h>
#include <linux/audit.h>
#include <linux/seccomp.h>

#define ARCHITECTURE (TL_ELF_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE)

/* Filters look at options, and hardly at addresses or sizes. */
enum { ANY = 0x10000 };

static const struct {
    uint32_t kind;
    struct seccomp_data call;
} calls[] = {
    {TL_CALLS_FUTEX, {SYS_futex, ARCHITECTURE, ANY, {ANY, FUTEX_WAIT, ANY, ANY}}},
    {TL_CALLS_FUTEX, {SYS_futex, ARCHITECTURE, ANY, {ANY, FUTEX_WAKE, INT32_MAX}}},
    {TL_CALLS_IDS, {SYS_getpid, ARCHITECTURE, ANY, {0}}},
    {TL_CALLS_IDS, {SYS_gettid, ARCHITECTURE, ANY, {0}}},
    {TL_CALLS_IDS, {SYS_set_robust_list, ARCHITECTURE, ANY, {ANY, sizeof(struct robust_list_head)}}},
    {TL_CALLS_MAP,
     {SYS_mmap,
      ARCHITECTURE,
      ANY,
      {0, ANY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX}}},
    {TL_CALLS_MAP, {SYS_mremap, ARCHITECTURE, ANY, {ANY, 0, ANY, MREMAP_MAYMOVE}}},
    {TL_CALLS_MAP, {SYS_munmap, ARCHITECTURE, ANY, {ANY, ANY}}},
    {TL_CALLS_CLOCK, {SYS_clock_gettime, ARCHITECTURE, ANY, {CLOCK_MONOTONIC, ANY}}},
    {TL_CALLS_MASK, {SYS_rt_sigprocmask, ARCHITECTURE, ANY, {SIG_SETMASK, ANY, ANY, sizeof(uint64_t)}}},
    {TL_CALLS_MASK, {SYS_rt_sigprocmask, ARCHITECTURE, ANY, {SIG_SETMASK, ANY, 0, sizeof(uint64_t)}}},
};

/* Runs the filter on a call. It knows the instructions that libseccomp and the usual macros make. Jumps only
 * go forwards. */
static bool allows(const struct sock_fprog *filter, const struct seccomp_data *call) {
    uint32_t value = 0;
    for (size_t at = 0; at < filter->len; at++) {
        struct sock_filter step = filter->filter[at];
        switch (step.code) {
        case BPF_LD | BPF_W | BPF_ABS:
            if (step.k > sizeof *call - sizeof value) return false;
            __builtin_memcpy(&value, (const char *)call + step.k, sizeof value);
            break;
        case BPF_ALU | BPF_AND: value &= step.k; break;
        case BPF_JMP | BPF_JA: at += step.k; break;
        case BPF_JMP | BPF_JEQ: at += value == step.k ? step.jt : step.jf; break;
        case BPF_JMP | BPF_JGT: at += value > step.k ? step.jt : step.jf; break;
        case BPF_JMP | BPF_JGE: at += value >= step.k ? step.jt : step.jf; break;
        case BPF_JMP | BPF_JSET: at += value & step.k ? step.jt : step.jf; break;
        case BPF_RET:
            value = step.k & SECCOMP_RET_ACTION_FULL;
            return value == SECCOMP_RET_ALLOW || value == SECCOMP_RET_LOG;
        default: return false;
        }
    }
    return false;
}

uint32_t tl_seccomp_filter_forbids(const struct sock_fprog *filter) {
    /* Under an earlier filter we cannot ask the kernel whether the memory is readable. */
    bool is_sound = tl_ring_is_confined() ||
                    (tl_pages_are_readable(filter, sizeof *filter) &&
                     tl_pages_are_readable(filter->filter, filter->len * sizeof *filter->filter));
    uint32_t forbidden = TL_CALLS_OTHER;
    for (size_t i = 0; i < TL_COUNT(calls); i++)
        if (!is_sound || !allows(filter, &calls[i].call)) forbidden |= calls[i].kind;
    return forbidden;
}
