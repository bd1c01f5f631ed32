#include "guest/agent/io/io.h"

#include "core/base/syscall.h"
#include "core/format/tick/events.h"
#include "core/protocol/io_functions.h"
#include "core/ring/fixed_state.h"
#include "core/ring/io_records.h"
#include "guest/agent/io/descriptors.h"
#include "guest/patch/bare.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>
#include <sched.h>
#include <sys/socket.h>

extern int *glibc_errno(void) __asm__("__errno_location") __attribute__((weak, visibility("default")));

enum { NO_DESCRIPTOR = -1 };

/* AArch64 has the functions but not the system calls. No system call has these numbers. */
#ifndef SYS_open
enum { SYS_open = UINT16_MAX - 3, SYS_creat, SYS_dup2, SYS_pipe };
#endif

struct request {
    long number; /* of the system call */
    const long *arguments;
    const struct tl_wrapped_call *wrapped; /* NULL for a call of syscall(2) */
    long result;
    bool closes_unseen;
};

struct outcome {
    uint64_t start, end, bytes;
    uint32_t error;
};

static ptrdiff_t errno_offset; /* from the thread pointer; 0 unless IO is recorded */

static ptrdiff_t static_errno_offset;

void tl_io_adopt(ptrdiff_t offset) {
    static_errno_offset = offset;
}

void tl_io_start(void) {
    if (!tl_descriptors_start()) return;
    errno_offset =
        glibc_errno ? (char *)glibc_errno() - (char *)__builtin_thread_pointer() : static_errno_offset;
}

static int *own_errno(void) {
    return (int *)((char *)__builtin_thread_pointer() + errno_offset);
}

/* Returns the errno, or 0. */
static uint32_t run(struct request *request) {
    if (request->wrapped) {
        request->result = tl_wrap_run(request->wrapped);
        /* Some of the functions return an int, and no count reaches 2 GiB. */
        return request->number != SYS_sync && (int)request->result < 0 ? (uint32_t)*own_errno() : 0;
    }
    long result = tl_syscall6(request->number, request->arguments);
    request->result = tl_syscall_failed(result) ? -1 : result;
    if (!tl_syscall_failed(result)) return 0;
    *own_errno() = (int)-result;
    return (uint32_t)-result;
}

static uint64_t bytes_moved(const struct request *request) {
    int count = (int)request->result;
    if (request->number != SYS_recvmmsg && request->number != SYS_sendmmsg) return (uint64_t)count;
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++) bytes += ((const struct mmsghdr *)request->arguments[1])[i].msg_len;
    return bytes;
}

/* The recorder is told beforehand, as the call may never return. */
static struct outcome run_timed(struct request *request, enum tl_io_operation operation,
                                const struct tl_descriptor_name *name) {
    struct outcome outcome = {.start = tl_ring_now()};
    struct tl_raw_event event = {.tag = TL_TAG((uint32_t)TL_SLOT_IO, TL_IO_BEGINS | operation),
                                 .size = name->size < sizeof name->words ? name->size : 0,
                                 .time = outcome.start,
                                 .words = {(uintptr_t)request},
                                 .data = name->words};
    struct tl_port port = tl_ring_port();
    if (TL_UNLIKELY(!tl_port_put_record(&port, &event))) {
        tl_ring_write_event(&event);
        outcome.start = tl_ring_now(); /* it may have waited for room */
    }
    outcome.error = run(request);
    outcome.end = tl_ring_now();
    if (!outcome.error) outcome.bytes = bytes_moved(request);
    return outcome;
}

/* `operation` may have flags. */
static void record(uint32_t operation, int fd, const struct tl_descriptor_name *name,
                   const struct outcome *outcome) {
    struct tl_raw_event event = {.tag = TL_TAG((uint32_t)TL_SLOT_IO, outcome->error << 8 | operation),
                                 .size = name->size,
                                 .time = outcome->end,
                                 .words = {outcome->start, outcome->bytes},
                                 .data = name->words};
    void *long_path = NULL;
    if (name->size == sizeof name->words) {
        long_path = tl_ring_is_confined() ? NULL : tl_pages_map(PATH_MAX);
        event.size = long_path ? (uint32_t)tl_descriptor_read_link(fd, long_path, PATH_MAX) : 0;
        event.data = long_path;
    }
    if (!tl_descriptor_still_is(fd, name)) {
        event.size = 0;
    } else if (operation & TL_IO_ENDS && name->size < sizeof name->words) {
        event.tag |= TL_IO_SAME_PATH;
        event.size = 0;
    }
    tl_ring_send_record(&event);
    if (long_path) tl_pages_unmap(long_path, PATH_MAX);
}

static bool transfer(struct request *request, enum tl_io_operation operation, int fd, bool counts_bytes) {
    struct tl_descriptor_name name;
    tl_descriptor_name(fd, &name, request->closes_unseen);
    struct outcome outcome = run_timed(request, operation, &name);
    if (!counts_bytes) outcome.bytes = 0;
    record(TL_IO_ENDS | operation, fd, &name, &outcome);
    return true;
}

/* Records a copy between descriptors as a read that takes no time and cannot fail, and a write. */
__attribute__((noinline)) static bool copy(struct request *request, int from, int to) {
    struct tl_descriptor_name source;
    struct tl_descriptor_name target;
    tl_descriptor_name(from, &source, request->closes_unseen);
    tl_descriptor_name(to, &target, request->closes_unseen);
    struct outcome outcome = run_timed(request, TL_IO_WRITE, &target);
    if (!outcome.error)
        record(TL_IO_READ, from, &source, &(struct outcome){outcome.start, outcome.start, outcome.bytes, 0});
    record(TL_IO_ENDS | TL_IO_WRITE, to, &target, &outcome);
    return true;
}

static bool change(struct request *request, int fd) {
    tl_descriptor_begin_change(fd);
    run(request);
    tl_descriptor_end_change(fd);
    return true;
}

static void forget(int fd) {
    tl_descriptor_begin_change(fd);
    tl_descriptor_end_change(fd);
}

/* The new descriptor's number may last have been closed by an inline system call, which we do not see. */
static bool open_one(struct request *request) {
    if (!run(request)) forget((int)request->result);
    return true;
}

static bool open_two(struct request *request, const int *pair) {
    if (run(request)) return true;
    forget(pair[0]);
    forget(pair[1]);
    return true;
}

/* From here on, one number may mean different things to two threads. */
static bool split_table(void) {
    tl_descriptor_begin_change(TL_EVERY_DESCRIPTOR);
    return false;
}

static bool follow_descriptors(struct request *request) {
    const long *arguments = request->arguments;
    switch (request->number) {
    case SYS_close: return (int)arguments[0] >= 0 && change(request, (int)arguments[0]);
    case SYS_dup2:
    case SYS_dup3: return (int)arguments[1] >= 0 && change(request, (int)arguments[1]);
    case SYS_close_range:
        return arguments[2] & CLOSE_RANGE_UNSHARE ? split_table() : change(request, TL_EVERY_DESCRIPTOR);
    case SYS_unshare: return arguments[0] & CLONE_FILES && split_table();
    case SYS_fcntl:
        return ((int)arguments[1] == F_DUPFD || (int)arguments[1] == F_DUPFD_CLOEXEC) && open_one(request);
    case SYS_open:
    case SYS_openat:
    case SYS_creat:
    case SYS_dup:
    case SYS_memfd_create:
    case SYS_eventfd2:
    case SYS_timerfd_create:
    case SYS_socket:
    case SYS_accept:
    case SYS_accept4: return open_one(request);
    case SYS_pipe:
    case SYS_pipe2: return open_two(request, (const int *)arguments[0]);
    case SYS_socketpair: return open_two(request, (const int *)arguments[3]);
    default: return false;
    }
}

static bool handle(struct request *request) {
    const long *arguments = request->arguments;
    int fd = (int)arguments[0];
    const struct tl_arena_view *view = errno_offset ? tl_ring_arena() : NULL;
    if (!view) return false;
    request->closes_unseen = view->arena->closes_unseen;
    switch (request->number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2: return transfer(request, TL_IO_READ, fd, true);
    case SYS_recvmsg: return transfer(request, TL_IO_READ, fd, !(arguments[2] & MSG_PEEK));
    case SYS_recvfrom:
    case SYS_recvmmsg: return transfer(request, TL_IO_READ, fd, !(arguments[3] & MSG_PEEK));
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg: return transfer(request, TL_IO_WRITE, fd, true);
    case SYS_sendfile: return copy(request, (int)arguments[1], fd);
    case SYS_copy_file_range:
    case SYS_splice: return copy(request, fd, (int)arguments[2]);
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sync_file_range:
    case SYS_syncfs: return transfer(request, TL_IO_SYNC, fd, false);
    case SYS_sync:
    case SYS_msync: return transfer(request, TL_IO_SYNC, NO_DESCRIPTOR, false);
    default: return follow_descriptors(request);
    }
}

bool tl_io_wrap(enum tl_intercept intercept, struct tl_wrapped_call *call) {
#define NUMBER(symbol, system_call) SYS_##system_call,
    static const uint16_t numbers[] = {TL_IO_FUNCTIONS(NUMBER)};
    struct request request = {numbers[intercept - TL_INTERCEPT_FIRST_IO], call->arguments, call,
                              .result = call->result};
    bool done = handle(&request);
    call->result = request.result;
    return done;
}

bool tl_io_system_call(struct tl_intercept_call *call) {
    if (!errno_offset) return false;
    const long *given = call->arguments;
    const long arguments[6] = {given[1], given[2], given[3], given[4], given[5], call->seventh_argument};
    struct request request = {(int)given[0], arguments, NULL, .result = call->result};
    bool done = handle(&request);
    call->result = request.result;
    return done;
}
