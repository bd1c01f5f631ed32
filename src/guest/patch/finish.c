/* The thread's part of core/hold/cut_call.h. It runs between two of the program's instructions, on its stack.
 */
#include "core/hold/cut_call.h"

#include "core/base/clock.h"
#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "core/protocol/meters.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/socket.h>

enum { ABSOLUTE_URING_WAIT = 3 << 5 }; /* IORING_ENTER_ABS_TIMER, or arguments that are registered */

struct finishing {
    const struct tl_cut_call *call;
    const struct tl_call_shape *shape;
    long done;
    uint64_t deadline_ns;       /* UINT64_MAX for none */
    uint64_t renewal_ns;        /* the time-out, if each part has one of its own */
    uint64_t batch_deadline_ns; /* after which recvmmsg asks for no further message */
    struct timespec left;
    int socket_type; /* 0 for no socket */
    long flags;
    const uint64_t *signals; /* the program's mask, while all are blocked */
    /* The data that are left: the first item from an offset on, and those after it. */
    struct iovec only;
    const struct iovec *items;
    size_t count, offset;
};

static uint64_t deadline_after(const struct finishing *finishing, int64_t seconds, int64_t ns) {
    return seconds > INT32_MAX ? UINT64_MAX
                               : finishing->call->since_ns + (uint64_t)(seconds * TL_NS_PER_S + ns);
}

/* NULL for no limit. */
static struct timespec *time_left(struct finishing *finishing) {
    if (finishing->deadline_ns == UINT64_MAX) return NULL;
    uint64_t ns = finishing->deadline_ns - TL_MIN(finishing->deadline_ns, tl_meter_clock(CLOCK_MONOTONIC));
    finishing->left = (struct timespec){(time_t)(ns / TL_NS_PER_S), (long)(ns % TL_NS_PER_S)};
    return &finishing->left;
}

static struct tl_finisher_result call_with(const struct finishing *finishing, const long arguments[6]) {
    return tl_finisher_call(finishing->call->number, arguments);
}

/* ---- Calls that take a time-out as an argument ---- */

static const struct io_uring_getevents_arg *uring_options(const struct finishing *finishing) {
    const long *arguments = finishing->call->arguments;
    bool has_options = finishing->shape->data == TL_SUBMISSIONS && arguments[3] & IORING_ENTER_EXT_ARG &&
                       !(arguments[3] & ABSOLUTE_URING_WAIT);
    return has_options ? (const struct io_uring_getevents_arg *)arguments[4] : NULL;
}

static void find_deadline(struct finishing *finishing) {
    const struct tl_call_shape *shape = finishing->shape;
    const long *arguments = finishing->call->arguments;
    const struct timespec *limit =
        shape->timespec_at ? (const struct timespec *)arguments[shape->timespec_at - 1] : NULL;
    if (uring_options(finishing)) limit = (const struct timespec *)uring_options(finishing)->ts;
    if (limit) finishing->deadline_ns = deadline_after(finishing, limit->tv_sec, limit->tv_nsec);
    if (shape->milliseconds_at)
        finishing->deadline_ns =
            deadline_after(finishing, 0, (int64_t)(int)arguments[shape->milliseconds_at - 1] * TL_NS_PER_MS);
}

static struct tl_finisher_result wait_again(struct finishing *finishing) {
    const struct tl_call_shape *shape = finishing->shape;
    const struct timespec *left = time_left(finishing);
    struct io_uring_getevents_arg options;
    long arguments[6], done = finishing->done;
    __builtin_memcpy(arguments, finishing->call->arguments, sizeof arguments);
    if (shape->timespec_at) arguments[shape->timespec_at - 1] = (long)left;
    if (shape->milliseconds_at)
        arguments[shape->milliseconds_at - 1] =
            left->tv_sec * 1000 + (left->tv_nsec + TL_NS_PER_MS - 1) / TL_NS_PER_MS;
    if (uring_options(finishing)) {
        options = *uring_options(finishing);
        options.ts = (uintptr_t)left;
        arguments[4] = (long)&options;
    }
    if (shape->data == TL_BYTES) arguments[0] += done;
    if (shape->data) arguments[1] -= done;
    if (shape->data == TL_AIO_EVENTS) {
        arguments[2] -= done;
        arguments[3] += done * (long)sizeof(struct io_event);
    }
    return call_with(finishing, arguments);
}

static long finish_wait(struct finishing *finishing) {
    const long *arguments = finishing->call->arguments;
    struct tl_finisher_result last = {finishing->call->result, true};
    find_deadline(finishing);
    for (; last.was_cut && (last.result == -EINTR || (last.result > 0 && finishing->shape->data));
         last = wait_again(finishing)) {
        finishing->done += TL_MAX(last.result, 0);
        if (last.result > 0 && finishing->shape->data != TL_SUBMISSIONS && finishing->done >= arguments[1])
            return finishing->done;
    }
    return finishing->done ? finishing->done + TL_MAX(last.result, 0) : last.result;
}

/* ---- Calls on a descriptor ---- */

static long socket_option(const struct finishing *finishing, int option, void *value, socklen_t size) {
    return TL_SYSCALL(getsockopt, finishing->call->arguments[0], SOL_SOCKET, option, (long)value,
                      (long)&size);
}

static struct timeval study_socket(struct finishing *finishing) {
    struct timeval limit = {0};
    socket_option(finishing, SO_TYPE, &finishing->socket_type, sizeof finishing->socket_type);
    socket_option(finishing, finishing->shape->readiness == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit,
                  sizeof limit);
    if (limit.tv_sec || limit.tv_usec)
        finishing->deadline_ns = deadline_after(finishing, limit.tv_sec, limit.tv_usec * 1000);
    return limit;
}

static void limit_sending(const struct finishing *finishing, struct timeval limit) {
    TL_SYSCALL(setsockopt, finishing->call->arguments[0], SOL_SOCKET, SO_SNDTIMEO, (long)&limit,
               sizeof limit);
}

/* No poll tells when a listener has room. Nobody else uses the socket yet, so its time-out may change. */
static long finish_connect(struct finishing *finishing) {
    struct timeval own = study_socket(finishing);
    struct tl_finisher_result last = {-EINTR, true};
    while (last.was_cut && last.result == -EINTR) {
        const struct timespec *left = time_left(finishing);
        if (left) limit_sending(finishing, (struct timeval){left->tv_sec, TL_MAX(left->tv_nsec / 1000, 1)});
        last = call_with(finishing, finishing->call->arguments);
    }
    limit_sending(finishing, own);
    return last.result == -EALREADY ? -EINPROGRESS : last.result;
}

static void find_data(struct finishing *finishing) {
    const long *data = finishing->call->arguments + 1;
    const struct msghdr *message = (const struct msghdr *)data[0];
    enum tl_call_data kind = finishing->shape->data;
    finishing->only = (struct iovec){
        (void *)data[0], kind == TL_BATCH ? (unsigned)data[1] : (size_t)data[kind == TL_FILE ? 2 : 1]};
    finishing->items = kind == TL_VECTOR    ? (const struct iovec *)data[0]
                       : kind == TL_MESSAGE ? message->msg_iov
                                            : &finishing->only;
    finishing->count = kind == TL_VECTOR ? (unsigned)data[1] : kind == TL_MESSAGE ? message->msg_iovlen : 1;
}

/* False once all is done. */
static bool advance(struct finishing *finishing, long amount) {
    finishing->done += amount;
    finishing->offset += (size_t)amount;
    for (; finishing->count && finishing->offset >= finishing->items->iov_len; finishing->count--)
        finishing->offset -= finishing->items++->iov_len;
    return finishing->count;
}

static bool has_room_for_descriptors(const struct finishing *finishing) {
    const struct msghdr *message = (const struct msghdr *)finishing->call->arguments[1];
    return finishing->call->number == SYS_recvmsg && message->msg_control;
}

/* Whether the call goes on after some of its data, as the tracer has found for the first part. */
static bool insists(const struct finishing *finishing) {
    const struct tl_call_shape *shape = finishing->shape;
    if (shape->data == TL_BATCH)
        return !(finishing->flags & MSG_WAITFORONE) &&
               tl_meter_clock(CLOCK_MONOTONIC) < finishing->batch_deadline_ns;
    if (!finishing->socket_type) return true;
    if (has_room_for_descriptors(finishing) &&
        ((const struct msghdr *)finishing->call->arguments[1])->msg_controllen)
        return false;
    return finishing->socket_type == SOCK_STREAM &&
           (shape->readiness == POLLOUT ? shape->data : finishing->flags & MSG_WAITALL);
}

/* The kernel has overwritten the size of the room for descriptors, so any that come are left for the next
 * call. */
static struct tl_finisher_result receive_before_descriptors(long fd, struct iovec rest) {
    struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
    struct tl_finisher_result seen =
        tl_finisher_call(SYS_recvmsg, (const long[6]){fd, (long)&message, MSG_PEEK | MSG_DONTWAIT});
    if (seen.result <= 0) return seen;
    if (message.msg_flags & MSG_CTRUNC) return (struct tl_finisher_result){0};
    return tl_finisher_call(SYS_recvfrom,
                            (const long[6]){fd, (long)rest.iov_base, seen.result, MSG_DONTWAIT});
}

static struct tl_finisher_result transfer_rest(const struct finishing *finishing) {
    const struct iovec *first = finishing->items;
    struct iovec rest = {(char *)first->iov_base + finishing->offset, first->iov_len - finishing->offset};
    struct msghdr message = {.msg_iov = finishing->offset ? &rest : (struct iovec *)first,
                             .msg_iovlen = finishing->offset ? 1 : finishing->count};
    long fd = finishing->call->arguments[0];
    bool sends = finishing->shape->readiness == POLLOUT;
    if (has_room_for_descriptors(finishing)) return receive_before_descriptors(fd, rest);
    if (!finishing->socket_type)
        return tl_finisher_call(sends ? SYS_writev : SYS_readv,
                                (const long[6]){fd, (long)message.msg_iov, (long)message.msg_iovlen});
    long flags =
        (finishing->flags & ~MSG_FASTOPEN) | MSG_DONTWAIT | (sends && finishing->done ? MSG_NOSIGNAL : 0);
    return tl_finisher_call(sends ? SYS_sendmsg : SYS_recvmsg, (const long[6]){fd, (long)&message, flags});
}

/* On a socket the transfer does not block, where the call allows, so that the time-out is ours to keep. */
static struct tl_finisher_result transfer(const struct finishing *finishing) {
    const struct tl_call_shape *shape = finishing->shape;
    bool is_plain = shape->data == TL_BYTES || shape->data == TL_VECTOR || shape->data == TL_MESSAGE;
    /* The first part goes with the address and the ancillary data. */
    if (is_plain && (finishing->done || !shape->flags_at)) return transfer_rest(finishing);
    long arguments[6];
    __builtin_memcpy(arguments, finishing->call->arguments, sizeof arguments);
    if (shape->flags_at) arguments[shape->flags_at - 1] |= MSG_DONTWAIT;
    if (shape->data == TL_FILE) arguments[3] -= finishing->done;
    if (shape->data == TL_BATCH) {
        arguments[1] += finishing->done * (long)sizeof(struct mmsghdr);
        arguments[2] -= finishing->done;
    }
    return call_with(finishing, arguments);
}

/* The kernel restarts this poll after a stop, and ends it after any signal handler. */
static long poll_for(const struct finishing *finishing, struct pollfd *wanted, const struct timespec *limit) {
    return tl_finisher_call(SYS_ppoll, (const long[6]){(long)wanted, wanted != NULL, (long)limit,
                                                       (long)finishing->signals, sizeof *finishing->signals})
        .result;
}

/* Returns 0, or how the call ends. */
static long await_readiness(struct finishing *finishing, bool was_in_vain) {
    struct pollfd wanted = {(int)finishing->call->arguments[0], finishing->shape->readiness, 0};
    long ready = poll_for(finishing, &wanted, time_left(finishing));
    /* A descriptor that is ready hides a signal. A socket may also seem ready for ever, as when it sends
     * without a connection. */
    if (ready > 0 && poll_for(finishing, NULL, &(struct timespec){0, was_in_vain ? TL_NS_PER_MS : 0}))
        return -EINTR;
    if (ready <= 0) return ready ? ready : -EAGAIN;
    /* A broken connection's error is left for the next call. */
    bool is_broken = wanted.revents & POLLERR && wanted.revents & POLLHUP && wanted.events == POLLOUT;
    return is_broken && finishing->socket_type && finishing->done ? -EIO : 0;
}

static bool has_expired(struct finishing *finishing) {
    const struct timespec *left = time_left(finishing);
    return left && !left->tv_sec && !left->tv_nsec;
}

static bool may_block(const struct finishing *finishing) {
    return !finishing->socket_type || finishing->shape->data == TL_FILE || !finishing->shape->data;
}

/* Takes a part that has been moved. False if the call ends with it. */
static bool take_part(struct finishing *finishing, struct tl_finisher_result part) {
    bool was_one_item = finishing->offset;
    bool goes_on = insists(finishing);
    if (finishing->renewal_ns)
        finishing->deadline_ns = tl_meter_clock(CLOCK_MONOTONIC) + finishing->renewal_ns;
    if (!advance(finishing, part.result) || !goes_on) return false;
    /* A call that blocks and yet falls short has had a signal. */
    return part.was_cut || !may_block(finishing) || (was_one_item && !finishing->offset);
}

static bool goes_on_after(struct finishing *finishing, struct tl_finisher_result last) {
    if (last.result > 0) return finishing->shape->data && take_part(finishing, last);
    if (last.result == -EINTR) return last.was_cut;
    return last.result == -EAGAIN && finishing->socket_type && !has_expired(finishing);
}

static void study_transfer(struct finishing *finishing) {
    const struct tl_cut_call *call = finishing->call;
    const struct timespec *batch_limit =
        call->number == SYS_recvmmsg ? (const struct timespec *)call->arguments[4] : NULL;
    if (batch_limit)
        finishing->batch_deadline_ns = deadline_after(finishing, batch_limit->tv_sec, batch_limit->tv_nsec);
    /* recvmmsg leaves the interruption as the socket's error. */
    if (call->number == SYS_recvmmsg && call->result > 0)
        socket_option(finishing, SO_ERROR, &(int){0}, sizeof(int));
    find_data(finishing);
}

static long finish_transfer(struct finishing *finishing) {
    struct tl_finisher_result last = {finishing->call->result, true};
    int domain = 0;
    study_transfer(finishing);
    socket_option(finishing, SO_DOMAIN, &domain, sizeof domain);
    bool renews =
        finishing->shape->data == TL_BATCH || (domain == AF_UNIX && finishing->shape->readiness == POLLOUT);
    uint64_t limit_ns =
        finishing->deadline_ns == UINT64_MAX ? 0 : finishing->deadline_ns - finishing->call->since_ns;
    /* A handler that ran between two of our calls would not end the program's. */
    uint64_t signals = tl_signals_block();
    finishing->signals = &signals;
    while (goes_on_after(finishing, last)) {
        finishing->renewal_ns = renews ? limit_ns : 0;
        last.result = await_readiness(finishing, last.result == -EAGAIN);
        if (last.result) break;
        if (may_block(finishing)) tl_signals_restore(signals);
        last = transfer(finishing);
        if (may_block(finishing)) tl_signals_block();
    }
    finishing->signals = NULL;
    tl_signals_restore(signals);
    return finishing->done ? finishing->done : last.result;
}

/* A terminal that gives no lines waits for VMIN bytes, and for VTIME tenths of a second between them. */
static long finish_terminal_read(struct finishing *finishing, const struct termios *mode) {
    const long *arguments = finishing->call->arguments;
    long done = finishing->call->result,
         least = mode->c_lflag & ICANON ? 0 : TL_MIN(mode->c_cc[VMIN], arguments[2]);
    for (struct tl_finisher_result last = {0, true}; done < least && last.was_cut;
         done += TL_MAX(last.result, 0)) {
        if (mode->c_cc[VTIME])
            finishing->deadline_ns =
                tl_meter_clock(CLOCK_MONOTONIC) + mode->c_cc[VTIME] * (TL_NS_PER_S / 10ULL);
        if (mode->c_cc[VTIME] && await_readiness(finishing, false)) break;
        last = call_with(finishing, (const long[6]){arguments[0], arguments[1] + done, least - done});
    }
    return done;
}

/* A peek has taken nothing. A batch on a stream may have ended within a message, and cannot go on. */
static long call_again(const struct finishing *finishing) {
    struct tl_finisher_result last = {finishing->call->result, true};
    while (last.was_cut && (last.result == -EINTR || (last.result > 0 && finishing->flags & MSG_PEEK)))
        last = call_with(finishing, finishing->call->arguments);
    return last.result;
}

long tl_finish_call(const struct tl_cut_call *call, long wakening) {
    const struct tl_call_shape *shape = tl_call_shape(call->number);
    struct finishing finishing = {call, shape, .deadline_ns = UINT64_MAX, .batch_deadline_ns = UINT64_MAX,
                                  .flags = shape->flags_at ? call->arguments[shape->flags_at - 1] : 0};
    struct termios mode = {0};
    if (wakening == -EINTR) return call->result;
    if (!shape->readiness) return finish_wait(&finishing);
    if (call->number == SYS_connect) return finish_connect(&finishing);
    study_socket(&finishing);
    if (call->number == SYS_read && !finishing.socket_type &&
        !TL_SYSCALL(ioctl, call->arguments[0], TCGETS, (long)&mode))
        return finish_terminal_read(&finishing, &mode);
    bool peeks_at_all =
        shape->readiness == POLLIN && finishing.flags & MSG_PEEK && finishing.flags & MSG_WAITALL;
    if (peeks_at_all || (shape->data == TL_BATCH && finishing.socket_type == SOCK_STREAM))
        return call_again(&finishing);
    return finish_transfer(&finishing);
}
