/* What the agent does when the program calls one of the functions of enum tl_callout. */
#include "agent/areas.h"
#include "agent/environment.h"
#include "agent/heap/heap.h"
#include "agent/io.h"
#include "agent/modules.h"
#include "agent/pages.h"
#include "agent/routines.h"
#include "agent/timers.h"
#include "ring/writer.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

extern int *glibc_errno(void) __asm__("__errno_location") __attribute__((weak, visibility("default")));

/* So the program's own unwinder gets through stubs. */
static bool find_object(struct tl_callout_call *call) {
    const struct tl_area *area = tl_areas_find((uintptr_t)call->arguments[0]);
    if (!area) return false;
    tl_area_describe(area, (void *)call->arguments[1]);
    call->result = 0;
    return true;
}

static bool execute(struct tl_callout_call *call, long directory, long path, const long lists[2],
                    long flags) {
    struct tl_exec exec = {(int)directory, (const char *)path, (char **)lists[0], (char **)lists[1],
                           (int)flags};
    int result = tl_environment_exec(&exec);
    if (!result) return false;
    *glibc_errno() = -result;
    call->result = -1;
    return true;
}

static void name_thread(const char *name) {
    size_t size = 0;
    while (name && size < TL_NAME_SIZE - 1 && name[size]) size++;
    if (size) tl_ring_write_record(TL_TAG(TL_RECORD_THREAD_NAME, 0), name, size);
}

static void confine(bool strict) {
    tl_timers_note_seccomp();
    tl_ring_confine(strict);
}

static void note_prctl(const long *arguments) {
    if ((int)arguments[0] == PR_SET_NAME) name_thread((const char *)arguments[1]);
    if ((int)arguments[0] == PR_SET_SECCOMP && (arguments[1] == SECCOMP_MODE_STRICT || arguments[2]))
        confine(arguments[1] == SECCOMP_MODE_STRICT);
}

/* Libraries learn what the kernel supports from calls that must fail. */
static void note_seccomp(unsigned operation, unsigned flags, long filter) {
    if (operation == SECCOMP_SET_MODE_FILTER && filter) confine(false);
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !filter) confine(true);
}

static bool system_call(struct tl_callout_call *call) {
    const long *arguments = call->arguments + 1;
    if (tl_system_call_changes_pages((int)call->arguments[0])) tl_pages_forget();
    switch ((int)call->arguments[0]) {
    case SYS_execve: return execute(call, AT_FDCWD, arguments[0], arguments + 1, 0);
    case SYS_execveat: return execute(call, arguments[0], arguments[1], arguments + 2, arguments[4]);
    case SYS_rt_sigaction:
        tl_timers_note_raw_sigaction((int)arguments[0], (void *)arguments[1]);
        return false;
    case SYS_sigaltstack: tl_timers_note_signal_stack((stack_t *)arguments[0]); return false;
    case SYS_prctl: note_prctl(arguments); return false;
    case SYS_seccomp:
        note_seccomp((unsigned)arguments[0], (unsigned)arguments[1], arguments[2]);
        return false;
    default: return tl_io_system_call(call);
    }
}

bool tl_callout(enum tl_callout callout, struct tl_callout_call *call) {
    const long *arguments = call->arguments;
    switch (callout) {
    case TL_CALLOUT_LOADER:
        tl_pages_forget(); /* the loader has its own munmap */
        tl_modules_update();
        tl_timers_note_code();
        return false;
    case TL_CALLOUT_FIND_OBJECT: return find_object(call);
    case TL_CALLOUT_EXECVE: return execute(call, AT_FDCWD, arguments[0], arguments + 1, 0);
    case TL_CALLOUT_EXECVEAT: return execute(call, arguments[0], arguments[1], arguments + 2, arguments[4]);
    case TL_CALLOUT_FEXECVE:
        /* glibc has its own answer to these. */
        if ((int)arguments[0] < 0 || !arguments[1] || !arguments[2]) return false;
        return execute(call, arguments[0], (long)"", arguments + 1, AT_EMPTY_PATH);
    case TL_CALLOUT_PRCTL: note_prctl(arguments); return false;
    case TL_CALLOUT_THREAD_BEGIN: tl_timers_begin_thread(); return false;
    case TL_CALLOUT_THREAD_END:
        tl_timers_end_thread();
        tl_heap_end_thread();
        return false;
    case TL_CALLOUT_SIGALTSTACK: tl_timers_note_signal_stack((stack_t *)arguments[0]); return false;
    case TL_CALLOUT_SYSCALL: return system_call(call);
    default: return false;
    }
}
