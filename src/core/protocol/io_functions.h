/* The C library's functions that TL_WRAP_IO wraps, each with the system call whose arguments it takes. Their
 * intercepts count from TL_INTERCEPT_FIRST_IO in this order. glibc exports the "nocancel" ones for its own
 * parts.
 */
#ifndef TL_CORE_PROTOCOL_IO_FUNCTIONS_H
#define TL_CORE_PROTOCOL_IO_FUNCTIONS_H

// clang-format off
#define TL_IO_FUNCTIONS(X) \
    X(read, read) X(__read_nocancel, read) X(pread64, pread64) X(__pread64_nocancel, pread64) \
    X(readv, readv) X(preadv64, preadv) X(preadv64v2, preadv2) \
    X(recv, recvfrom) X(recvfrom, recvfrom) X(recvmsg, recvmsg) X(recvmmsg, recvmmsg) \
    X(write, write) X(__write_nocancel, write) X(pwrite64, pwrite64) \
    X(writev, writev) X(pwritev64, pwritev) X(pwritev64v2, pwritev2) \
    X(send, sendto) X(sendto, sendto) X(sendmsg, sendmsg) X(sendmmsg, sendmmsg) \
    X(sendfile64, sendfile) X(copy_file_range, copy_file_range) X(splice, splice) \
    X(fsync, fsync) X(fdatasync, fdatasync) X(sync_file_range, sync_file_range) X(syncfs, syncfs) \
    X(sync, sync) X(msync, msync) \
    X(close, close) X(__close_nocancel, close) X(mq_close, close) X(close_range, close_range) \
    X(dup, dup) X(dup2, dup2) X(dup3, dup3) X(fcntl64, fcntl) X(unshare, unshare) \
    X(open64, open) X(__open64_nocancel, open) X(openat64, openat) X(creat64, creat) \
    X(memfd_create, memfd_create) X(eventfd, eventfd2) X(timerfd_create, timerfd_create) \
    X(socket, socket) X(accept, accept) X(accept4, accept4) \
    X(pipe, pipe) X(pipe2, pipe2) X(socketpair, socketpair)
// clang-format on

#endif
