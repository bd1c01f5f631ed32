#include "recorder/inject/tracee.h"

#include "core/base/compiler.h"
#include "recorder/system/proc.h"
#include "recorder/system/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/rseq.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_POLL_US = 1000,
    STOP_PATIENCE_POLLS = 3000,
    TRAMPOLINE_ROOM = 128,
    AT_SYSTEM_CALL = SIGTRAP | 0x80,
    MOST_STARTING_CALLS = 32,
    GET_RSEQ_CONFIGURATION = 0x420f, /* missing from older headers, as is the next */
    GET_SYSCALL_INFO = 0x420e,
};

static long request(int what, pid_t tid, uintptr_t address, uintptr_t data) {
    return syscall(SYS_ptrace, (long)what, (long)tid, address, data);
}

void tl_sleep_us(long microseconds) {
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

bool tl_thread_has_ended(pid_t tid) {
    struct tl_task task = {.pid = (uint32_t)tid, .tid = (uint32_t)tid};
    return !tl_proc_read_task(&task) || task.state == 'Z' || task.state == 'X';
}

/* Returns the signal with the event above it. It polls, as nothing is reported of a first thread that ends
 * before the others. It leaves the report in place: then a signal is still delivered if we die. */
static int await_stop(const struct tl_tracee *tracee, pid_t tid, long polls) {
    for (long poll = 0; poll < polls; poll++) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL)) return -ESRCH;
        if (info.si_pid && info.si_code == CLD_TRAPPED) return info.si_status;
        if (info.si_pid && tid != tracee->pid) waitid(P_PID, (id_t)tid, &info, WEXITED | WNOHANG | __WALL);
        if (info.si_pid || (poll % 16 == 15 && tid == tracee->pid && tl_thread_has_ended(tid))) return -ESRCH;
        tl_sleep_us(TL_MIN(5 + poll * poll / 4, LONGEST_POLL_US));
    }
    return -ETIMEDOUT;
}

/* The signal that a stop holds back from the thread, or 0. */
static uintptr_t signal_of(int stop) {
    return stop >> 8 || stop == AT_SYSTEM_CALL ? 0 : (uintptr_t)stop;
}

/* Waits for the stop that PTRACE_INTERRUPT asked for, and delivers any signals meanwhile. */
static int await_interruption(const struct tl_tracee *tracee, pid_t tid) {
    for (;;) {
        int stop = await_stop(tracee, tid, STOP_PATIENCE_POLLS);
        if (stop < 0 || stop >> 8 == PTRACE_EVENT_STOP) return TL_MIN(stop, 0);
        /* Asked for first, the stop comes before an interrupted system call can return. */
        request(PTRACE_INTERRUPT, tid, 0, 0);
        request(PTRACE_CONT, tid, 0, signal_of(stop));
    }
}

bool tl_tracee_open(struct tl_tracee *tracee, pid_t tid) {
    if (tracee->memory) close(tracee->memory - 1);
    tracee->memory = tl_proc_open((uint32_t)tid, "mem", O_RDWR) + 1;
    return tracee->memory;
}

size_t tl_tracee_read_some(const struct tl_tracee *tracee, uint64_t address, void *to, size_t size) {
    ssize_t done = pread(tracee->memory - 1, to, size, (off_t)address);
    return (size_t)TL_MAX(done, 0);
}

bool tl_tracee_read(const struct tl_tracee *tracee, uint64_t address, void *to, size_t size) {
    return tl_tracee_read_some(tracee, address, to, size) == size;
}

bool tl_tracee_write(const struct tl_tracee *tracee, uint64_t address, const void *from, size_t size) {
    return pwrite(tracee->memory - 1, from, size, (off_t)address) == (ssize_t)size;
}

/* Does what the kernel will when the thread goes on, since it would not after a diversion, and would follow
 * the pointer into an agent that is gone. */
static void abort_rseq_section(const struct tl_tracee *tracee, struct tl_held_thread *thread) {
    uint64_t field = thread->rseq + offsetof(struct rseq, rseq_cs);
    uint64_t address = 0;
    struct rseq_cs section;
    if (!thread->rseq || !tl_tracee_read(tracee, field, &address, sizeof address) || !address ||
        !tl_tracee_read(tracee, address, &section, sizeof section))
        return;
    if (tl_cpu_pc(&thread->state) - section.start_ip < section.post_commit_offset) {
        tl_cpu_set_pc(&thread->state, section.abort_ip);
        tl_cpu_write(thread->tid, &thread->state);
    }
    tl_tracee_write(tracee, field, &(uint64_t){0}, sizeof address);
}

/* Reads what every thread is blocked in first, since that takes longer than stopping them. */
static void ask_to_stop(struct tl_held_thread *threads, size_t count) {
    struct tl_scheduler_clocks clocks = {0};
    for (struct tl_held_thread *thread = threads; thread < threads + count; thread++)
        thread->blocking =
            tl_blocking_of(thread->tid, tl_sandbox_kills(TL_FOR_SCHEDULING) ? NULL : &clocks, &thread->call);
    for (size_t i = 0; i < count; i++) request(PTRACE_INTERRUPT, threads[i].tid, 0, 0);
}

static void mend(struct tl_held_thread *thread) {
    thread->is_finishing = tl_cpu_is_finishing(&thread->state);
    enum tl_cut_remedy remedy = tl_cpu_mend(thread->tid, &thread->state, thread->blocking, &thread->call);
    if (remedy != TL_CALL_IS_WHOLE) tl_cpu_write(thread->tid, &thread->state);
    thread->needs_finisher = remedy == TL_CALL_NEEDS_FINISHER;
}

/* The C library does not look at a call's arguments again, and so the agent need not stay for its event
 * loops. */
static bool finish_call(const struct tl_tracee *tracee, struct tl_held_thread *thread) {
    struct tl_thread_state state = thread->state;
    bool is_ready =
        thread->call.pc - tracee->libc_start < tracee->libc_size && tl_cut_call_shorten(&thread->call);
    if (is_ready) {
        tl_cpu_change_call(&state, &thread->call);
    } else if (tracee->finisher) {
        struct tl_buffer frame = {0};
        uint64_t address =
            tl_cpu_divert_to_finisher(thread->tid, &state, &thread->call, tracee->finisher, &frame);
        is_ready = thread->is_finishing = tl_tracee_write(tracee, address, frame.bytes, frame.size);
        tl_buffer_release(&frame);
    }
    if (is_ready) thread->state = state;
    return is_ready && tl_cpu_write(thread->tid, &state);
}

void tl_tracee_finish_calls(struct tl_tracee *tracee) {
    TL_EACH (thread, &tracee->threads)
        if (thread->tid && thread->needs_finisher) thread->needs_finisher = !finish_call(tracee, thread);
}

/* Waits for a thread that has been asked to stop, and reads its state. */
static int settle(struct tl_tracee *tracee, struct tl_held_thread *thread) {
    struct tl_thread_state *state = &thread->state;
    int result = await_interruption(tracee, thread->tid);
    if (result || !tl_cpu_read(thread->tid, state)) {
        thread->tid = 0;
        return result == -ETIMEDOUT ? result : 0;
    }
    mend(thread);
    request(PTRACE_GETSIGMASK, thread->tid, sizeof state->signal_mask, (uintptr_t)&state->signal_mask);
    uint64_t rseq[3] = {0};
    request(GET_RSEQ_CONFIGURATION, thread->tid, sizeof rseq, (uintptr_t)rseq);
    thread->rseq = rseq[0];
    if (!tracee->memory && !tl_tracee_open(tracee, thread->tid)) return -errno;
    abort_rseq_section(tracee, thread);
    return 0;
}

static int seize(struct tl_tracee *tracee, pid_t tid, uintptr_t options) {
    if (tl_map_get(&tracee->seized, (uint64_t)tid)) return 0;
    /* Without that option, our death at a system call's stop would send the thread a SIGTRAP. */
    if (request(PTRACE_SEIZE, tid, 0, options | PTRACE_O_TRACESYSGOOD))
        return tl_thread_has_ended(tid) ? 0 : -EPERM;
    tl_map_set(&tracee->seized, (uint64_t)tid, 1);
    TL_PUSH(&tracee->threads, (struct tl_held_thread){.tid = tid});
    return 0;
}

/* The kernel's own workers, such as io_uring's, have no stack and never run the program. */
static bool runs_program(const struct tl_held_thread *thread) {
    return thread->tid && tl_cpu_sp(&thread->state);
}

struct tl_held_thread *tl_tracee_worker(const struct tl_tracee *tracee) {
    TL_EACH (thread, &tracee->threads)
        if (runs_program(thread)) return thread;
    return NULL;
}

static size_t count_held(const struct tl_tracee *tracee) {
    size_t count = 0;
    TL_EACH (thread, &tracee->threads) count += thread->tid != 0;
    return count;
}

/* A listing can skip threads while others end, so it is the kernel's count that tells. */
static bool holds_all(const struct tl_tracee *tracee) {
    char text[1024];
    struct tl_proc_stat stat;
    enum { THREAD_COUNT = 20 };
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/%d/task/%d/stat", tracee->pid, tracee->pid) ||
        !tl_proc_parse_stat(text, &stat))
        return true;
    return (size_t)stat.fields[THREAD_COUNT] <= count_held(tracee) + (stat.state == 'Z');
}

/* Threads may start others until they are stopped. */
int tl_tracee_hold(struct tl_tracee *tracee) {
    for (int idle_rounds = 0; !holds_all(tracee);) {
        size_t first = tracee->threads.count;
        tl_task_ids tids = {0};
        tl_proc_threads((uint32_t)tracee->pid, &tids);
        int result = 0;
        TL_EACH (tid, &tids)
            if (!result) result = seize(tracee, (pid_t)*tid, 0);
        TL_RELEASE(&tids);
        struct tl_held_thread *threads = tracee->threads.items;
        if (first < tracee->threads.count) ask_to_stop(threads + first, tracee->threads.count - first);
        for (size_t i = first; i < tracee->threads.count; i++) {
            int settled = settle(tracee, &threads[i]);
            if (!result) result = settled;
        }
        if (result) return result;
        if (first < tracee->threads.count) continue;
        if (++idle_rounds > STOP_PATIENCE_POLLS) return -ETIMEDOUT;
        tl_sleep_us(TL_MIN(10 * idle_rounds, LONGEST_POLL_US));
    }
    return tl_tracee_worker(tracee) ? 0 : -ESRCH;
}

static size_t trampoline_size(void) {
    return (uintptr_t)tl_trampoline_end - (uintptr_t)tl_trampoline;
}

void tl_tracee_release(struct tl_tracee *tracee) {
    if (tracee->trampoline && !tracee->keeps_trampoline)
        tl_tracee_write(tracee, tracee->trampoline, (const uint8_t[TRAMPOLINE_ROOM]){0}, trampoline_size());
    TL_EACH (thread, &tracee->threads)
        if (thread->tid && request(PTRACE_DETACH, thread->tid, 0, 0)) await_stop(tracee, thread->tid, 1);
    TL_RELEASE(&tracee->threads);
    tl_map_release(&tracee->seized);
    if (tracee->memory) close(tracee->memory - 1);
    *tracee = (struct tl_tracee){.pid = tracee->pid};
}

int tl_tracee_nudge(struct tl_tracee *tracee, size_t index, long microseconds) {
    struct tl_held_thread *thread = &tracee->threads.items[index];
    request(PTRACE_CONT, thread->tid, 0, 0);
    tl_sleep_us(microseconds);
    ask_to_stop(thread, 1);
    int result = settle(tracee, thread);
    if (!result) result = tl_tracee_hold(tracee);
    /* After an exec the old memory is gone. */
    if (!result && !tl_tracee_read(tracee, tracee->trampoline, &(char){0}, 1)) return -ESRCH;
    tl_tracee_finish_calls(tracee);
    return result;
}

int tl_tracee_follow(struct tl_tracee *tracee) {
    int result = seize(tracee, tracee->pid, PTRACE_O_TRACEEXEC);
    return result || tracee->threads.count ? result : -ESRCH;
}

/* The number of the system call that the thread is entering, or -1. */
static long entered_call(pid_t tid) {
    enum { ENTRY = 1 };
    struct {
        uint8_t kind;
        uint64_t pc, sp, number;
    } info = {0};
    request(GET_SYSCALL_INFO, tid, sizeof info, (uintptr_t)&info);
    return info.kind == ENTRY ? (long)info.number : -1;
}

/* Lets a thread that is stopped at the entry of a system call finish that, and no more. */
static void finish_system_call(pid_t tid) {
    request(PTRACE_INTERRUPT, tid, 0, 0);
    request(PTRACE_CONT, tid, 0, 0);
}

int tl_tracee_hold_at_start(struct tl_tracee *tracee) {
    bool has_begun = false;
    bool has_thread = false;
    for (int calls = 0; calls < MOST_STARTING_CALLS;) {
        int stop = await_stop(tracee, tracee->pid, INT32_MAX);
        if (stop < 0) return stop;
        long number = stop == AT_SYSTEM_CALL ? entered_call(tracee->pid) : -1;
        if (has_thread && number >= 0 && number != SYS_rseq) {
            finish_system_call(tracee->pid);
            int result = settle(tracee, tracee->threads.items);
            return result ? result : tl_tracee_hold(tracee);
        }
        has_begun |= stop >> 8 == PTRACE_EVENT_EXEC;
        has_thread |= number == SYS_set_robust_list;
        calls += number >= 0;
        if (calls < MOST_STARTING_CALLS)
            request(has_begun ? PTRACE_SYSCALL : PTRACE_CONT, tracee->pid, 0, signal_of(stop));
    }
    return -ENOEXEC;
}

/* Whether the last bytes of the mapping are zeros, or the trampoline of a tracer that has died. */
static bool has_spare_end(const struct tl_tracee *tracee, const struct tl_code_mapping *mapping) {
    uint8_t bytes[TRAMPOLINE_ROOM];
    if (!mapping->is_frozen || !tl_tracee_read(tracee, mapping->end - sizeof bytes, bytes, sizeof bytes))
        return false;
    if (memcmp(bytes, tl_trampoline, trampoline_size()) != 0 &&
        memcmp(bytes, (const uint8_t[TRAMPOLINE_ROOM]){0}, sizeof bytes) != 0)
        return false;
    if (!strcmp(mapping->path, "[vdso]")) return true;
    struct tl_module *module = tl_code_mapping_open(tl_tracee_worker(tracee)->tid, mapping);
    if (!module) return false;
    uint64_t offset = mapping->offset + mapping->end - mapping->start;
    bool is_spare =
        !tl_module_address_of(module, offset - sizeof bytes) && !tl_module_address_of(module, offset - 1);
    tl_module_close(module);
    return is_spare;
}

/* The vDSO comes first, as its page is nobody's file and need not be looked up. */
int tl_tracee_place_trampoline(struct tl_tracee *tracee, const tl_code_mappings *mappings) {
    for (int wants_file = 0; wants_file <= 1 && !tracee->trampoline; wants_file++) {
        TL_EACH (mapping, mappings) {
            uint64_t place = mapping->end - TRAMPOLINE_ROOM;
            uint8_t first = 0;
            if (!*mapping->path || (*mapping->path == '/') != wants_file || !has_spare_end(tracee, mapping) ||
                !tl_tracee_read(tracee, place, &first, 1) ||
                !tl_tracee_write(tracee, place, tl_trampoline, trampoline_size()))
                continue;
            tracee->trampoline = place;
            tracee->keeps_trampoline = first;
            break;
        }
    }
    return tracee->trampoline ? 0 : -ENOSPC;
}

static void set_mask(pid_t tid, uint64_t mask) {
    request(PTRACE_SETSIGMASK, tid, sizeof mask, (uintptr_t)&mask);
}

/* Signals are blocked only while the trampoline is there to unblock them. */
static bool divert(const struct tl_tracee *tracee, const struct tl_held_thread *thread,
                   const struct tl_remote_call *remote_call) {
    struct tl_thread_state state = thread->state;
    struct tl_buffer frame = {0};
    uint64_t address = tl_cpu_divert(thread->tid, &state, tracee->trampoline, remote_call, &frame);
    bool is_diverted =
        tl_tracee_write(tracee, address, frame.bytes, frame.size) && tl_cpu_write(thread->tid, &state);
    if (is_diverted) set_mask(thread->tid, UINT64_MAX);
    tl_buffer_release(&frame);
    return is_diverted;
}

static void restore(const struct tl_held_thread *thread) {
    set_mask(thread->tid, thread->state.signal_mask);
    tl_cpu_write(thread->tid, &thread->state);
}

/* A breakpoint would be quicker than a stop at each system call, but would kill an untraced thread. */
static int run_to_the_end(const struct tl_tracee *tracee, pid_t tid, long *result) {
    uint64_t end = tracee->trampoline + (uintptr_t)tl_trampoline_done - (uintptr_t)tl_trampoline;
    for (uintptr_t signal = 0;;) {
        struct tl_thread_state state;
        request(PTRACE_SYSCALL, tid, 0, signal);
        int stop = await_stop(tracee, tid, INT32_MAX);
        if (stop < 0 || !tl_cpu_read(tid, &state)) return -ESRCH;
        signal = signal_of(stop);
        /* SIGSTOP cannot be blocked. Any other is a fault of the remote call, and must not reach the program.
         */
        bool has_failed = signal && signal != SIGSTOP;
        if (!has_failed && (stop != AT_SYSTEM_CALL || tl_cpu_pc(&state) != end)) continue;
        *result = tl_cpu_result(&state);
        finish_system_call(tid);
        int stopped = await_interruption(tracee, tid);
        return has_failed ? -EFAULT : stopped;
    }
}

int tl_tracee_run(struct tl_tracee *tracee, const struct tl_remote_call *remote_call,
                  const struct tl_remote_call *waiting, long *result) {
    const struct tl_held_thread *worker = tl_tracee_worker(tracee);
    struct tl_buffer saved = {0};
    tl_cpu_save_volatile(worker->tid, &saved);
    bool all_diverted = true;
    TL_EACH (thread, &tracee->threads)
        if (waiting && thread != worker && runs_program(thread))
            all_diverted &= divert(tracee, thread, waiting);
    /* A thread may be at the very end of its stack just now. */
    int status = all_diverted && divert(tracee, worker, remote_call)
                     ? run_to_the_end(tracee, worker->tid, result)
                     : -EAGAIN;
    /* A thread that has not stopped returns through the trampoline by itself. */
    tracee->keeps_trampoline |= status == -ETIMEDOUT;
    TL_EACH (thread, &tracee->threads)
        if (thread == worker || (waiting && runs_program(thread))) restore(thread);
    tl_cpu_restore_volatile(worker->tid, &saved);
    tl_buffer_release(&saved);
    return status;
}
