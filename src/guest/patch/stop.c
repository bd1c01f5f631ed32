#include "guest/patch/stop.h"

#include "core/base/compiler.h"
#include "core/base/own_module.h"
#include "core/base/scheduling.h"
#include "core/base/syscall.h"
#include "core/hold/x86_64/held.h"
#include "guest/patch/bare.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdalign.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum {
    MAX_THREADS = 1 << 16,
    MAX_WATCHED = 1 << 12,
    HELPER_STACK_SIZE = 64 << 10,
    MAX_NUDGES = 2000,
    NUDGE_NS = 1000,
    SCANNED_WORDS = 4096,
};

struct helper {
    const struct tl_stop *stop;
    long caller, tasks;
    _Atomic uint32_t may_trace;
    int result;
    bool may_be_unloaded;
    uint32_t count, stopped;
    struct tl_scheduler_clocks clocks;
    struct tl_blocking blockings[MAX_WATCHED];
    int tids[MAX_THREADS];         /* 0 for one that has ended */
    uint64_t words[SCANNED_WORDS]; /* of a thread's stack */
    alignas(16) char stack[HELPER_STACK_SIZE];
};

/* Lets signals through meanwhile. False if the thread has ended. */
static bool wait_for_stop(int *tid) {
    for (int status = 0; TL_SYSCALL(wait4, *tid, (long)&status, __WALL, 0) == *tid && WIFSTOPPED(status);) {
        if (status >> 16 == PTRACE_EVENT_STOP) return true;
        /* The stop is asked for first, so that it comes before an interrupted system call can return. */
        TL_SYSCALL(ptrace, PTRACE_INTERRUPT, *tid, 0, 0);
        TL_SYSCALL(ptrace, PTRACE_CONT, *tid, 0, WSTOPSIG(status));
    }
    *tid = 0;
    return false;
}

static void mend(const struct helper *helper, int tid, struct tl_blocking blocking) {
    struct user_regs_struct registers = {0};
    struct tl_cut_call call;
    if (TL_SYSCALL(ptrace, PTRACE_GETREGS, tid, 0, (long)&registers)) return;
    enum tl_cut_remedy remedy = tl_held_mend(tid, &registers, blocking, &call);
    if (remedy != TL_CALL_IS_WHOLE) TL_SYSCALL(ptrace, PTRACE_SETREGS, tid, 0, (long)&registers);
    if (remedy != TL_CALL_NEEDS_FINISHER) return;
    uint64_t finisher = helper->may_be_unloaded ? tl_finisher_copy() : (uintptr_t)tl_finisher;
    uint64_t address = tl_held_divert_to_finisher(&registers, &call, finisher);
    for (size_t done = 0; finisher && done < sizeof call; done += sizeof(long)) {
        long word = 0;
        __builtin_memcpy(&word, (const char *)&call + done, sizeof word);
        if (TL_SYSCALL(ptrace, PTRACE_POKEDATA, tid, (long)(address + done), word)) return;
    }
    if (finisher) TL_SYSCALL(ptrace, PTRACE_SETREGS, tid, 0, (long)&registers);
}

/* Reads the state of all these threads first, since that takes longer than stopping them. */
static void stop_these(struct helper *helper, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < TL_MIN(end, MAX_WATCHED); i++)
        helper->blockings[i] = tl_blocking_of(helper->tids[i], &helper->clocks, &(struct tl_cut_call){0});
    for (uint32_t i = first; i < end; i++) TL_SYSCALL(ptrace, PTRACE_INTERRUPT, helper->tids[i], 0, 0);
    for (uint32_t i = first; i < end; i++)
        if (wait_for_stop(&helper->tids[i]))
            mend(helper, helper->tids[i], i < MAX_WATCHED ? helper->blockings[i] : (struct tl_blocking){0});
}

/* A first thread that has ended stays in the list, and cannot be traced. It has no executable any more. */
static bool has_ended(const struct helper *helper, const char *name) {
    char path[32];
    char byte = 0;
    tl_append(tl_append(path, name), "/exe");
    return TL_SYSCALL(readlinkat, helper->tasks, (long)path, (long)&byte, 1) == -ENOENT;
}

static int seize(struct helper *helper, const char *name) {
    int tid = 0;
    for (const char *digit = name; *digit >= '0' && *digit <= '9'; digit++) tid = tid * 10 + *digit - '0';
    for (uint32_t i = 0; i < helper->count; i++)
        if (helper->tids[i] == tid) return 0;
    if (!tid || tid == helper->caller) return 0;
    if (helper->count == MAX_THREADS) return -EBUSY;
    if (TL_SYSCALL(ptrace, PTRACE_SEIZE, tid, 0, 0)) return has_ended(helper, name) ? 0 : -EPERM;
    helper->tids[helper->count++] = tid;
    return 0;
}

/* Visits the name of each thread, until a visit gives other than 0. */
static int each_thread(struct helper *helper, int (*visit)(struct helper *helper, const char *name)) {
    alignas(8) char entries[2048];
    __asm__("" : "=m"(entries)); /* the kernel fills it */
    int result = (int)TL_SYSCALL(lseek, helper->tasks, 0, SEEK_SET);
    for (long size = 0;
         !result && (size = TL_SYSCALL(getdents64, helper->tasks, (long)entries, sizeof entries)) > 0;)
        for (char *at = entries; !result && at < entries + size; at += ((struct dirent64 *)at)->d_reclen)
            if (((struct dirent64 *)at)->d_name[0] != '.')
                result = visit(helper, ((struct dirent64 *)at)->d_name);
    return result;
}

/* Threads may start others until they are stopped. */
static int stop_all(struct helper *helper) {
    for (;;) {
        int result = each_thread(helper, seize);
        bool settled = helper->stopped == helper->count;
        stop_these(helper, helper->stopped, helper->count);
        helper->stopped = helper->count;
        if (result || settled) return result;
    }
}

/* The finisher returns to its call, and a handler to the place that its signal interrupted. The context of
 * one that has returned may still be on the stack, but then it holds the mask that is in force. */
static bool has_return_in_the_way(struct helper *helper, int tid, uint64_t sp, bool whatever_the_mask) {
    enum { PC_WORD = 1 + TL_CONTEXT_PC, MASK_WORD = 1 + TL_CONTEXT_MASK };
    const uint64_t *words = helper->words;
    struct iovec local = {helper->words, sizeof helper->words};
    struct iovec remote = {(void *)(sp & -sizeof *words), sizeof helper->words};
    long size = TL_SYSCALL(process_vm_readv, tid, (long)&local, 1, (long)&remote, 1, 0);
    size_t count = (size_t)TL_MAX(size, 0) / sizeof *words;
    for (size_t i = 0; i < count; i++) {
        uint64_t pc = 0;
        if (tl_cut_call_lies_at(words + i, count - i, (uintptr_t)remote.iov_base + i * sizeof *words, &pc) &&
            helper->stop->is_in_the_way(helper->stop->context, pc))
            return true;
        if (!words[i] || words[i] != helper->stop->signal_return || i + MASK_WORD >= count ||
            !helper->stop->is_in_the_way(helper->stop->context, words[i + PC_WORD]))
            continue;
        uint64_t mask = 0;
        TL_SYSCALL(ptrace, PTRACE_GETSIGMASK, tid, sizeof mask, (long)&mask);
        if (whatever_the_mask || mask != words[i + MASK_WORD]) return true;
    }
    return false;
}

static bool is_in_the_way(struct helper *helper, int tid, bool whatever_the_mask) {
    struct user_regs_struct registers = {0};
    if (TL_SYSCALL(ptrace, PTRACE_GETREGS, tid, 0, (long)&registers)) return false;
    /* A system call that is cut short begins again. */
    if ((long)registers.orig_rax >= 0 &&
        helper->stop->is_in_the_way(helper->stop->context, registers.rip - TL_SYSCALL_SIZE))
        return true;
    /* Past the handler's return, the address is no longer on the stack. */
    uint64_t sp = registers.rsp - sizeof(uint64_t);
    return helper->stop->is_in_the_way(helper->stop->context, registers.rip) ||
           has_return_in_the_way(helper, tid, sp, whatever_the_mask);
}

/* A thread that was let run may have started another. */
static int clear_the_way(struct helper *helper) {
    for (uint32_t i = 0, nudges = 0; i < helper->count;) {
        int *tid = &helper->tids[i];
        if (!*tid || !is_in_the_way(helper, *tid, nudges < MAX_NUDGES / 10)) {
            i++;
            nudges = 0;
            continue;
        }
        if (++nudges > MAX_NUDGES) return -EBUSY;
        TL_SYSCALL(ptrace, PTRACE_CONT, *tid, 0, 0);
        TL_SYSCALL(nanosleep, (long)&(struct timespec){0, NUDGE_NS}, 0);
        stop_these(helper, i, i + 1);
        int result = stop_all(helper);
        if (result) return result;
    }
    return 0;
}

/* The helper process. Its exit lets the threads go. */
static int help(void *context) {
    struct helper *helper = context;
    TL_SYSCALL(prctl, PR_SET_PDEATHSIG, SIGKILL);
    tl_hurry();
    while (!atomic_load(&helper->may_trace)) tl_futex_wait(&helper->may_trace, 0, 1000);
    int result = stop_all(helper);
    if (!result) result = clear_the_way(helper);
    if (!result) helper->stop->work(helper->stop->context);
    helper->result = result;
    return 0;
}

static int run_helper(struct helper *helper) {
    helper->result = -EPERM;
    long pid = clone(help, helper->stack + sizeof helper->stack,
                     CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED, helper);
    if (pid < 0) return -EPERM;
    /* Yama lets only a process's ancestors trace it, unless it names another. */
    TL_SYSCALL(prctl, PR_SET_PTRACER, pid);
    atomic_store(&helper->may_trace, 1);
    tl_futex_wake(&helper->may_trace);
    while (TL_SYSCALL(wait4, pid, 0, __WALL, 0) == -EINTR) continue;
    return helper->result;
}

static int count_thread(struct helper *helper, const char *name) {
    (void)name;
    return ++helper->count > 1;
}

int tl_stop_threads(const struct tl_stop *stop) {
    struct helper *helper = tl_pages_map(sizeof *helper);
    if (!helper) return -ENOMEM;
    uint64_t signals = tl_signals_block();
    helper->stop = stop;
    helper->may_be_unloaded = !tl_own_module_came_with_program();
    helper->caller = TL_SYSCALL(gettid, 0);
    helper->tasks = TL_SYSCALL(openat, AT_FDCWD, (long)"/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int result = helper->tasks < 0 ? -EPERM : each_thread(helper, count_thread);
    helper->count = 0;
    if (result > 0)
        result = run_helper(helper);
    else if (!result)
        stop->work(stop->context);
    TL_SYSCALL(close, helper->tasks);
    tl_signals_restore(signals);
    tl_pages_unmap(helper, sizeof *helper);
    return result;
}
