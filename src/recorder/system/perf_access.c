#include "recorder/system/perf_access.h"

#include "core/base/seccomp.h"
#include "core/base/text.h"
#include "recorder/system/proc.h"
#include "recorder/system/sandbox.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

int tl_perf_event_open(const struct perf_event_attr *attributes, int tid, int cpu) {
    if (tl_sandbox_kills(TL_FOR_PERF)) return -EPERM;
    int fd = (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int tl_perf_try(enum tl_perf_use use) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = use == TL_PERF_HARDWARE ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = use == TL_PERF_HARDWARE ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
        .disabled = 1,
        .exclude_kernel = use != TL_PERF_KERNEL_STACKS,
        .exclude_hv = 1,
    };
    int fd = tl_perf_event_open(&attributes, use == TL_PERF_WHOLE_SYSTEM ? -1 : 0, sched_getcpu());
    if (fd < 0) return -fd;
    close(fd);
    return 0;
}

char *tl_perf_advice(enum tl_perf_use use, int refusal) {
    static const int highest_levels[] = {[TL_PERF_OWN_SAMPLES] = 2,
                                         [TL_PERF_KERNEL_STACKS] = 1,
                                         [TL_PERF_WHOLE_SYSTEM] = 0,
                                         [TL_PERF_HARDWARE] = 2};
    char text[16];
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/sys/kernel/perf_event_paranoid"))
        return tl_strdup("use a kernel that is built with CONFIG_PERF_EVENTS");
    if (refusal == ENOENT || refusal == EOPNOTSUPP || refusal == ENODEV)
        return tl_strdup("use a machine that has them; a virtual one needs a virtual PMU");
    /* The setting is refused with EACCES, and a filter's usual answers are these. */
    if ((refusal == EPERM || refusal == ENOSYS) && tl_seccomp_filter_count())
        return tl_strdup("allow perf_event_open in the seccomp filter, as docker run --cap-add PERFMON does");
    int64_t level = 0;
    tl_proc_numbers(text, &level, 1);
    if (level > highest_levels[use])
        return tl_format("run sudo sysctl kernel.perf_event_paranoid=%d (it is %d)", highest_levels[use],
                         (int)level);
    return tl_strdup("allow perf_event_open in the security policy (SELinux, AppArmor or seccomp)");
}
