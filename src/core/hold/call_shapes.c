/* The calls that signal(7) lists as failing after a stop, and those that may return with a part of their
 * work. */
#include "core/hold/cut_call.h"

#include "core/base/compiler.h"

#include <poll.h>
#include <sys/syscall.h>

static const struct tl_call_shape shapes[] = {
    {SYS_read, TL_BYTES, 2, .readiness = POLLIN},
    {SYS_readv, TL_VECTOR, 2, .readiness = POLLIN},
    {SYS_recvfrom, TL_BYTES, 2, POLLIN, .flags_at = 4},
    {SYS_recvmsg, TL_MESSAGE, 2, POLLIN, .flags_at = 3},
    {SYS_recvmmsg, TL_BATCH, 2, POLLIN, .flags_at = 4},
    {SYS_accept, .readiness = POLLIN},
    {SYS_accept4, .readiness = POLLIN},
    {SYS_write, TL_BYTES, 2, .readiness = POLLOUT},
    {SYS_writev, TL_VECTOR, 2, .readiness = POLLOUT},
    {SYS_pwritev2, TL_VECTOR, 2, .readiness = POLLOUT},
    {SYS_sendto, TL_BYTES, 2, POLLOUT, .flags_at = 4},
    {SYS_sendmsg, TL_MESSAGE, 2, POLLOUT, .flags_at = 3},
    {SYS_sendmmsg, TL_BATCH, 2, POLLOUT, .flags_at = 4},
    {SYS_sendfile, TL_FILE, .readiness = POLLOUT},
    {SYS_connect, .readiness = POLLOUT},
    {SYS_getrandom, TL_BYTES, .data_at = 1},
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, .milliseconds_at = 4},
#endif
    {SYS_epoll_pwait, .milliseconds_at = 4},
    {SYS_epoll_pwait2, .timespec_at = 4},
    {SYS_rt_sigtimedwait, .timespec_at = 3},
    {SYS_semtimedop, .timespec_at = 4},
    {SYS_io_getevents, TL_AIO_EVENTS, .timespec_at = 5},
    {SYS_io_pgetevents, TL_AIO_EVENTS, .timespec_at = 5},
    {SYS_io_uring_enter, .data = TL_SUBMISSIONS},
};

const struct tl_call_shape *tl_call_shape(long number) {
    for (size_t i = 0; i < TL_COUNT(shapes); i++)
        if (shapes[i].number == number) return &shapes[i];
    return NULL;
}
