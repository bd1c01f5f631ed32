/* What the agent does when the program calls one of the functions of enum tl_intercept. If it
 * makes a system call in the function's place and that fails, the function fails again by itself, and so sets
 * errno. */
#include "core/base/syscall.h"
#include "core/ring/confine.h"
#include "core/ring/writer.h"
#include "guest/agent/calls/thread_pointers.h"
#include "guest/agent/exec/environment.h"
#include "guest/agent/heap/heap.h"
#include "guest/agent/heap/nesting.h"
#include "guest/agent/hooks/areas.h"
#include "guest/agent/hooks/modules.h"
#include "guest/agent/hooks/routines.h"
#include "guest/agent/intercepts/coroutines.h"
#include "guest/agent/intercepts/mlock.h"
#include "guest/agent/intercepts/seccomp_filter.h"
#include "guest/agent/intercepts/unseen.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/process/pages.h"
#include "guest/agent/samples/timers.h"
#include "guest/patch/unwinders.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* These two let the program's own unwinder get through stubs. */
static bool find_object(struct tl_intercept_call *call) {
    const struct tl_area *area = tl_areas_find((uintptr_t)call->arguments[0]);
    if (!area) return false;
    tl_area_describe(area, (void *)call->arguments[1]);
    call->result = 0;
    return true;
}

static void visit_module(struct tl_intercept_call *call) {
    long *given = call->arguments;
    struct tl_module_visit visit = {(uint64_t)given[0], (uint64_t)given[1], (uint64_t)given[2]};
    tl_areas_stand_in(tl_areas_find, &visit, tl_intercept_sp(call));
    given[0] = (long)visit.info;
    given[1] = (long)visit.size;
}

static bool execute(long directory, long path, const long lists[2], long flags) {
    struct tl_exec exec = {(int)directory, (const char *)path, (char **)lists[0], (char **)lists[1],
                           (int)flags};
    tl_environment_exec(&exec);
    return false;
}

static void name_thread(const char *name) {
    size_t size = 0;
    while (name && size < TL_NAME_SIZE - 1 && name[size]) size++;
    if (size) tl_ring_write_record(TL_TAG(TL_SLOT_THREAD_NAME, 0), name, size);
}

/* A filter may be for all threads, and another may have found just now that there is none. A thread that has
 * jumped out of the agent is counted for ever, so the wait has a limit. */
static void await_other_threads(void) {
    enum { MOST_MS = 1000 };
    _Atomic uint32_t never_woken = 0;
    const struct tl_ring_process *process = &tl_ring_state->process;
    for (int ms = 0; ms < MOST_MS && (process->askers || process->holders); ms++)
        tl_futex_wait(&never_woken, 0, 1);
}

static void confine(uint32_t forbidden) {
    bool is_first = !tl_ring_is_confined();
    tl_timers_note_seccomp();
    tl_pages_begin_change();
    tl_ring_confine(forbidden);
    if (is_first) await_other_threads();
}

static void enter_strict_mode(void) {
    confine(TL_CALLS_OTHER);
    tl_ring_silence_thread();
}

static void expect_unread_filter(void) {
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    if (tl_ring_state->forbidden == TL_CALLS_ALL) return;
    if (view) atomic_fetch_add(&view->arena->programs_with_unread_filters, 1);
    confine(TL_CALLS_ALL);
}

/* Libraries probe the kernel's support with calls that must fail, and those install nothing. */
static void note_seccomp(unsigned operation, unsigned flags, long filter) {
    if (operation == SECCOMP_SET_MODE_FILTER && filter)
        confine(tl_seccomp_filter_forbids((const struct sock_fprog *)filter));
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !filter) enter_strict_mode();
}

static void note_prctl(const long *arguments) {
    int option = (int)arguments[0];
    if (option == PR_SET_NAME) name_thread((const char *)arguments[1]);
    if (option == PR_SET_TSC && (int)arguments[1] == PR_TSC_SIGSEGV) tl_ring_lose_counter();
    if (option == PR_SET_SECCOMP && arguments[1] == SECCOMP_MODE_STRICT) enter_strict_mode();
    if (option == PR_SET_SECCOMP && arguments[1] == SECCOMP_MODE_FILTER)
        note_seccomp(SECCOMP_SET_MODE_FILTER, 0, arguments[2]);
}

/* pthread_create may come this way. Its threads have storage of their own, whose header holds their tid. */
static void note_clone(const struct tl_intercept_call *call) {
    enum { FLAGS = 2, TID = 4, STORAGE, HEADER_REACH = 4096 };
    const long *given = call->arguments;
    uint64_t distance = (uint64_t)given[TID] - (uint64_t)given[STORAGE] + HEADER_REACH;
    long pthread_flags = CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID;
    if ((given[FLAGS] & pthread_flags) != pthread_flags || distance >= 2ULL * HEADER_REACH)
        tl_thread_pointers_note_clone(given[FLAGS], given[STORAGE]);
}

static bool lock_all(struct tl_intercept_call *call, long flags) {
    if (!((int)flags & MCL_CURRENT) || tl_ring_is_confined() || tl_lock_all((int)flags)) return false;
    call->result = 0;
    return true;
}

static bool change_pages(struct tl_intercept_call *call) {
    const long *given = call->arguments;
    const long arguments[6] = {given[1], given[2], given[3], given[4], given[5], call->seventh_argument};
    tl_pages_begin_change();
    long result = tl_heap_system_call((int)given[0], arguments, tl_intercept_caller(call));
    tl_pages_note_result((int)given[0], arguments, result);
    /* A call that fails may have done a part of its work, and will again. */
    if (tl_syscall_failed(result)) return false;
    tl_pages_end_change();
    call->result = result;
    return true;
}

static bool system_call(struct tl_intercept_call *call) {
    const long *arguments = call->arguments + 1;
    int number = (int)call->arguments[0];
    if (tl_system_call_changes_pages(number) || tl_heap_wants_system_call(number)) return change_pages(call);
    switch (number) {
    case SYS_execve: return execute(AT_FDCWD, arguments[0], arguments + 1, 0);
    case SYS_execveat: return execute(arguments[0], arguments[1], arguments + 2, arguments[4]);
    case SYS_mlockall: return lock_all(call, arguments[0]);
    case SYS_rt_sigaction:
        tl_timers_note_raw_sigaction((int)arguments[0], (void *)arguments[1]);
        return false;
    case SYS_sigaltstack: tl_timers_note_signal_stack((stack_t *)arguments[0]); return false;
    case SYS_prctl: note_prctl(arguments); return false;
    case SYS_seccomp:
        note_seccomp((unsigned)arguments[0], (unsigned)arguments[1], arguments[2]);
        return false;
    default:
        tl_thread_pointers_note_call(number, arguments);
        tl_unseen_note_system_call(number);
        return false;
    }
}

/* The loader has its own munmap. It calls under its lock, before and after each change. */
static void note_loader(void) {
    static bool is_unloading;
    bool was_unloading = is_unloading;
    is_unloading = tl_loader_state() == RT_DELETE;
    if (is_unloading && !was_unloading) tl_pages_begin_change();
    tl_modules_update();
    if (was_unloading && !is_unloading) tl_pages_end_change();
    tl_timers_note_code();
}

bool tl_intercept(enum tl_intercept intercept, struct tl_intercept_call *call) {
    const long *arguments = call->arguments;
    switch (intercept) {
    case TL_INTERCEPT_LOADER: note_loader(); return false;
    case TL_INTERCEPT_FIND_OBJECT: return find_object(call);
    case TL_INTERCEPT_VISIT_MODULE: visit_module(call); return false;
    case TL_INTERCEPT_EXECVE: return execute(AT_FDCWD, arguments[0], arguments + 1, 0);
    case TL_INTERCEPT_EXECVEAT: return execute(arguments[0], arguments[1], arguments + 2, arguments[4]);
    case TL_INTERCEPT_FEXECVE:
        /* glibc refuses these arguments by itself. */
        if ((int)arguments[0] < 0 || !arguments[1] || !arguments[2]) return false;
        return execute(arguments[0], (long)"", arguments + 1, AT_EMPTY_PATH);
    case TL_INTERCEPT_PRCTL: note_prctl(arguments); return false;
    case TL_INTERCEPT_MLOCKALL: return lock_all(call, arguments[0]);
    case TL_INTERCEPT_INLINE_SECCOMP: expect_unread_filter(); return false;
    case TL_INTERCEPT_INLINE_SET_TSC: tl_ring_lose_counter(); return false;
    case TL_INTERCEPT_THREAD_BEGIN: tl_timers_begin_thread(); return false;
    case TL_INTERCEPT_THREAD_END:
        tl_timers_end_thread();
        tl_heap_end_thread();
        return false;
    case TL_INTERCEPT_NEW_HANDLER: tl_heap_leave_request(); return false;
    case TL_INTERCEPT_SIGALTSTACK: tl_timers_note_signal_stack((stack_t *)arguments[0]); return false;
    case TL_INTERCEPT_CLONE: note_clone(call); return false;
    case TL_INTERCEPT_SYSCALL: return system_call(call);
    default: tl_coroutine_intercept(intercept, call); return false;
    }
}
