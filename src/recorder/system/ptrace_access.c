#include "recorder/system/ptrace_access.h"

#include "core/base/text.h"
#include "recorder/system/proc.h"

char *tl_tracing_advice(int highest_scope) {
    char text[16];
    int64_t scope = 0;
    tl_proc_read(NULL, text, sizeof text, "/proc/sys/kernel/yama/ptrace_scope");
    tl_proc_numbers(text, &scope, 1);
    if (scope <= highest_scope)
        return tl_strdup("allow ptrace and process_vm_readv, as docker run --cap-add SYS_PTRACE does");
    if (scope > 2) return tl_strdup("boot without kernel.yama.ptrace_scope=3");
    return tl_format("run sudo sysctl kernel.yama.ptrace_scope=%d (it is %d)", highest_scope, (int)scope);
}
