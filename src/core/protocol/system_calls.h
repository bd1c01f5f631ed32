/* Which system calls the agent watches, and what each does by its arguments. The planner, the agent and the
 * recorder all read this. */
#ifndef TL_CORE_PROTOCOL_SYSTEM_CALLS_H
#define TL_CORE_PROTOCOL_SYSTEM_CALLS_H

#include "core/base/compiler.h"
#include "core/ring/call_records.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

/* AArch64 lacks these. No system call has the numbers that stand in for them. */
#ifndef SYS_open
enum {
    SYS_open = 1000,
    SYS_creat,
    SYS_dup2,
    SYS_pipe,
    SYS_poll,
    SYS_select,
    SYS_epoll_wait,
    SYS_pause,
    SYS_unlink,
    SYS_rename,
    SYS_mkdir,
    SYS_rmdir
};
#endif
#ifndef SYS_epoll_pwait2
enum { SYS_epoll_pwait2 = 441 };
#endif

/* How a system call changes the descriptors, and what the agent must read once it has returned. */
enum tl_call_effect {
    TL_EFFECT_NONE,
    TL_EFFECT_CLOSES,
    TL_EFFECT_REPLACES, /* its second argument */
    TL_EFFECT_CLOSES_RANGE,
    TL_EFFECT_UNSHARES,
    TL_EFFECT_ALTERS, /* the address or the flags of its first argument */
    TL_EFFECT_OPENS,
    TL_EFFECT_DUPLICATES,
    TL_EFFECT_OPENS_EVENTFD,
    TL_EFFECT_OPENS_PIPE,
    TL_EFFECT_OPENS_SOCKETS,
    TL_EFFECT_SETS_INTEREST,
    TL_EFFECT_FILLS_POLL,
    TL_EFFECT_FILLS_SELECT,
    TL_EFFECT_FILLS_EPOLL,
    TL_EFFECT_FILLS_MESSAGES,
    TL_EFFECT_FILLS_CHILD,
};

/* The most that a call may do; its arguments may make it less. */
struct tl_call_traits {
    uint8_t op;     /* enum tl_call_op */
    uint8_t effect; /* enum tl_call_effect */
};

static inline struct tl_call_traits tl_call_traits_of(uint64_t number) {
    // clang-format off
#define DOES(name, op, effect) [SYS_##name] = {TL_CALL_##op, TL_EFFECT_##effect}
    static const struct tl_call_traits table[] = {
        DOES(read, READ, NONE), DOES(pread64, READ, NONE), DOES(readv, READ, NONE), DOES(preadv, READ, NONE),
        DOES(preadv2, READ, NONE), DOES(recvfrom, READ, NONE), DOES(recvmsg, READ, NONE),
        DOES(recvmmsg, READ, FILLS_MESSAGES), DOES(mq_timedreceive, IPC, NONE),
        DOES(write, WRITE, NONE), DOES(pwrite64, WRITE, NONE), DOES(writev, WRITE, NONE),
        DOES(pwritev, WRITE, NONE), DOES(pwritev2, WRITE, NONE), DOES(sendto, WRITE, NONE),
        DOES(sendmsg, WRITE, NONE), DOES(sendmmsg, WRITE, FILLS_MESSAGES), DOES(mq_timedsend, IPC, NONE),
        DOES(sendfile, COPY, NONE), DOES(copy_file_range, COPY, NONE), DOES(splice, COPY, NONE),
        DOES(fsync, SYNC, NONE), DOES(fdatasync, SYNC, NONE), DOES(sync_file_range, SYNC, NONE),
        DOES(syncfs, SYNC, NONE), DOES(sync, SYNC, NONE), DOES(msync, SYNC, NONE),
        DOES(accept, ACCEPT, OPENS), DOES(accept4, ACCEPT, OPENS), DOES(connect, CONNECT, ALTERS),
        DOES(close, HANG_UP, CLOSES), DOES(shutdown, HANG_UP, NONE),
        DOES(flock, LOCK_FILE, NONE), DOES(fcntl, LOCK_FILE, DUPLICATES),
        DOES(open, CHANGE_FILE, OPENS), DOES(openat, CHANGE_FILE, OPENS), DOES(creat, CHANGE_FILE, OPENS),
        DOES(unlink, CHANGE_FILE, NONE), DOES(unlinkat, CHANGE_FILE, NONE), DOES(rename, CHANGE_FILE, NONE),
        DOES(renameat, CHANGE_FILE, NONE), DOES(renameat2, CHANGE_FILE, NONE), DOES(mkdir, CHANGE_FILE, NONE),
        DOES(mkdirat, CHANGE_FILE, NONE), DOES(rmdir, CHANGE_FILE, NONE), DOES(ftruncate, CHANGE_FILE, NONE),
        DOES(fallocate, CHANGE_FILE, NONE), DOES(getdents64, CHANGE_FILE, NONE),
        DOES(poll, POLL, FILLS_POLL), DOES(ppoll, POLL, FILLS_POLL), DOES(select, POLL, FILLS_SELECT),
        DOES(pselect6, POLL, FILLS_SELECT), DOES(epoll_wait, EPOLL, FILLS_EPOLL),
        DOES(epoll_pwait, EPOLL, FILLS_EPOLL), DOES(epoll_pwait2, EPOLL, FILLS_EPOLL),
        DOES(epoll_ctl, IGNORED, SETS_INTEREST),
        DOES(futex, FUTEX_WAIT, NONE), DOES(nanosleep, SLEEP, NONE), DOES(clock_nanosleep, SLEEP, NONE),
        DOES(pause, AWAIT_SIGNAL, NONE), DOES(rt_sigsuspend, AWAIT_SIGNAL, NONE),
        DOES(rt_sigtimedwait, AWAIT_SIGNAL, NONE),
        DOES(kill, SIGNAL, NONE), DOES(tkill, SIGNAL, NONE), DOES(tgkill, SIGNAL, NONE),
        DOES(rt_sigqueueinfo, SIGNAL, NONE), DOES(rt_tgsigqueueinfo, SIGNAL, NONE),
        DOES(wait4, AWAIT_CHILD, NONE), DOES(waitid, AWAIT_CHILD, FILLS_CHILD),
        DOES(semop, IPC, NONE), DOES(semtimedop, IPC, NONE), DOES(msgsnd, IPC, NONE), DOES(msgrcv, IPC, NONE),
        DOES(exit, END_THREAD, NONE), DOES(exit_group, END_PROCESS, NONE),
        DOES(dup, IGNORED, DUPLICATES), DOES(dup2, IGNORED, REPLACES), DOES(dup3, IGNORED, REPLACES),
        DOES(close_range, IGNORED, CLOSES_RANGE), DOES(unshare, IGNORED, UNSHARES),
        DOES(bind, IGNORED, ALTERS), DOES(listen, IGNORED, ALTERS), DOES(ioctl, IGNORED, ALTERS),
        DOES(socket, IGNORED, OPENS), DOES(memfd_create, IGNORED, OPENS), DOES(timerfd_create, IGNORED, OPENS),
        DOES(signalfd4, IGNORED, OPENS), DOES(epoll_create1, IGNORED, OPENS),
        DOES(eventfd2, IGNORED, OPENS_EVENTFD), DOES(pipe, IGNORED, OPENS_PIPE), DOES(pipe2, IGNORED, OPENS_PIPE),
        DOES(socketpair, IGNORED, OPENS_SOCKETS),
    };
#undef DOES
    // clang-format on
    return number < TL_COUNT(table) ? table[number] : (struct tl_call_traits){0};
}

static inline bool tl_call_is_watched(uint64_t number) {
    return tl_call_traits_of(number).op || tl_call_traits_of(number).effect;
}

enum { TL_NO_DESCRIPTOR = -1 };
/* The values of a TL_CALL_IPC. The key of a POSIX queue is its descriptor's number. */
enum { TL_IPC_SEMAPHORES, TL_IPC_QUEUE, TL_IPC_POSIX_QUEUE };

/* What the registers of one call say. Addresses are the program's, and may be bad. */
struct tl_system_call {
    enum tl_call_op op;
    uint32_t flags, value;
    int fd, source_fd;
    uint64_t key;
    uint64_t time_out; /* the address of a struct timespec, or for select a struct timeval; or 0 */
};

TL_ALWAYS_INLINE void tl_call_read_futex(struct tl_system_call *call, const long *arguments) {
    int command = (int)arguments[1] & FUTEX_CMD_MASK;
    uint32_t clock = arguments[1] & FUTEX_CLOCK_REALTIME ? TL_CALL_REAL_TIME : TL_CALL_MONOTONIC;
    call->key = (uint64_t)arguments[0];
    call->value = (uint32_t)arguments[2];
    call->flags = arguments[1] & FUTEX_PRIVATE_FLAG ? 0 : TL_CALL_SHARED;
    enum { LOCK_PI2 = 13 };
    switch (command) {
    case FUTEX_WAIT: break;
    case FUTEX_WAIT_BITSET: call->flags |= clock; break;
    case FUTEX_LOCK_PI: call->flags |= TL_CALL_OWNED | TL_CALL_REAL_TIME; break;
    case LOCK_PI2: call->flags |= TL_CALL_OWNED | clock; break;
    case FUTEX_UNLOCK_PI:
        call->flags |= TL_CALL_OWNED;
        call->op = TL_CALL_FUTEX_WAKE;
        call->value = 1;
        return;
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_WAKE_OP:
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE: call->op = TL_CALL_FUTEX_WAKE; return;
    default: call->op = TL_CALL_IGNORED; return;
    }
    call->time_out = (uint64_t)arguments[3];
}

TL_ALWAYS_INLINE void tl_call_read_sleep(struct tl_system_call *call, const long *arguments) {
    int clock = (int)arguments[0];
    bool is_absolute = arguments[1] & TIMER_ABSTIME;
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME || (clock == CLOCK_BOOTTIME && !is_absolute))
        call->time_out = (uint64_t)arguments[2];
    if (is_absolute) call->flags = clock == CLOCK_REALTIME ? TL_CALL_REAL_TIME : TL_CALL_MONOTONIC;
}

TL_ALWAYS_INLINE void tl_call_read_signal(struct tl_system_call *call, long pid, long tid, long signal) {
    call->key = (uint64_t)(uint32_t)tid << 32 | (uint32_t)pid;
    call->value = (uint32_t)signal;
    if (!call->value) call->op = TL_CALL_IGNORED;
}

TL_ALWAYS_INLINE void tl_call_read_message_flags(struct tl_system_call *call, long flags) {
    if (flags & MSG_PEEK && call->op == TL_CALL_READ) call->op = TL_CALL_PEEK;
    if (flags & MSG_DONTWAIT) call->flags = TL_CALL_NEVER_WAITS;
}

/* A lock that fcntl releases is reported as one that it takes; only the program's memory tells them apart. */
TL_ALWAYS_INLINE void tl_call_read_fcntl(struct tl_system_call *call, int command) {
    if (command == F_SETLK || command == F_OFD_SETLK)
        call->flags = TL_CALL_NEVER_WAITS;
    else if (command != F_SETLKW && command != F_OFD_SETLKW)
        call->op = TL_CALL_IGNORED;
}

TL_ALWAYS_INLINE struct tl_system_call tl_call_read(uint64_t number, const long *arguments) {
    struct tl_system_call call = {.op = tl_call_traits_of(number).op, .source_fd = TL_NO_DESCRIPTOR};
    call.fd = call.op <= TL_CALL_LAST_ON_DESCRIPTOR ? (int)arguments[0] : TL_NO_DESCRIPTOR;
    switch (number) {
    case SYS_read:
    case SYS_write: break;
    case SYS_futex: tl_call_read_futex(&call, arguments); break;
    case SYS_recvmsg:
    case SYS_sendmsg: tl_call_read_message_flags(&call, arguments[2]); break;
    case SYS_recvfrom:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmmsg: tl_call_read_message_flags(&call, arguments[3]); break;
    case SYS_sendfile: call.source_fd = (int)arguments[1]; break;
    case SYS_copy_file_range:
    case SYS_splice:
        call.source_fd = call.fd;
        call.fd = (int)arguments[2];
        break;
    case SYS_flock:
        if (arguments[1] & LOCK_UN) call.op = TL_CALL_UNLOCK_FILE;
        if (arguments[1] & LOCK_NB) call.flags = TL_CALL_NEVER_WAITS;
        break;
    case SYS_fcntl: tl_call_read_fcntl(&call, (int)arguments[1]); break;
    case SYS_poll:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        call.value = (uint32_t)arguments[number == SYS_poll ? 2 : 3];
        if (!call.value) call.op = TL_CALL_IGNORED;
        break;
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_epoll_pwait2:
        call.value = UINT32_MAX;
        call.time_out = (uint64_t)arguments[number == SYS_ppoll ? 2 : number == SYS_epoll_pwait2 ? 3 : 4];
        break;
    case SYS_nanosleep: call.time_out = (uint64_t)arguments[0]; break;
    case SYS_clock_nanosleep: tl_call_read_sleep(&call, arguments); break;
    case SYS_rt_sigtimedwait: call.time_out = (uint64_t)arguments[2]; break;
    case SYS_kill:
    case SYS_rt_sigqueueinfo: tl_call_read_signal(&call, arguments[0], 0, arguments[1]); break;
    case SYS_tkill: tl_call_read_signal(&call, 0, arguments[0], arguments[1]); break;
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo: tl_call_read_signal(&call, arguments[0], arguments[1], arguments[2]); break;
    case SYS_wait4:
        call.key = (uint64_t)TL_MAX((int)arguments[0], 0);
        if (arguments[2] & WNOHANG) call.op = TL_CALL_IGNORED;
        break;
    case SYS_waitid:
        call.key = (int)arguments[0] == P_PID ? (uint32_t)arguments[1] : 0;
        if (arguments[3] & WNOHANG) call.op = TL_CALL_IGNORED;
        break;
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_msgsnd:
    case SYS_msgrcv:
        call.key = (uint32_t)arguments[0];
        call.value = number == SYS_msgsnd || number == SYS_msgrcv ? TL_IPC_QUEUE : TL_IPC_SEMAPHORES;
        if (number == SYS_msgsnd) call.flags = TL_CALL_GIVES;
        if (number == SYS_semtimedop) call.time_out = (uint64_t)arguments[3];
        break;
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
        call.fd = (int)arguments[0];
        call.value = TL_IPC_POSIX_QUEUE;
        call.flags = TL_CALL_REAL_TIME | (number == SYS_mq_timedsend ? TL_CALL_GIVES : 0);
        call.time_out = (uint64_t)arguments[4];
        break;
    case SYS_ftruncate:
    case SYS_fallocate:
    case SYS_getdents64: break;
    default:
        if (call.op == TL_CALL_CHANGE_FILE || number == SYS_sync || number == SYS_msync)
            call.fd = TL_NO_DESCRIPTOR;
    }
    return call;
}

#endif
