// System calls are given pointers that lead nowhere, or that end where the memory does. The kernel answers
// each with a result, and nothing crashes.
// build:
// exit: 0
// calls: show 16
#define _GNU_SOURCE 1
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRY(...) show(#__VA_ARGS__, syscall(__VA_ARGS__))

__attribute__((noipa)) void show(const char *call, long result) {
    printf("%s: %ld %d\n", call, result, result < 0 ? errno : 0);
}

int main(void) {
    long page = getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *bad = pages + page, *half = bad - 8;
    int ends[2], word = 0, epoll = epoll_create1(0), datagrams = socket(AF_UNIX, SOCK_DGRAM, 0);
    if (mprotect(bad, page, PROT_NONE) || pipe(ends) || write(ends[1], "x", 1) != 1) return 1;
    TRY(SYS_nanosleep, bad, 0);
    TRY(SYS_nanosleep, half, 0);
    TRY(SYS_clock_nanosleep, 1, 0, -1L, 0);
    TRY(SYS_futex, &word, FUTEX_WAIT, 0, bad);
    TRY(SYS_futex, bad, FUTEX_WAIT, 2, 0);
    TRY(SYS_ppoll, bad, 1, 0, 0, 0);
    TRY(SYS_ppoll, 0, 0, half, 0, 0);
    TRY(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, ends[0], bad);
    TRY(SYS_connect, datagrams, half, 100);
    TRY(SYS_sendto, datagrams, "x", 1, 0, bad, 100);
    TRY(SYS_sendmsg, datagrams, half, 0);
    TRY(SYS_fcntl, ends[0], F_SETLK, bad);
    TRY(SYS_semtimedop, -1, bad, 1, bad);
    TRY(SYS_pipe2, bad, 0);
    if (!fork()) _exit(0);
    TRY(SYS_waitid, P_ALL, 0, 0, WEXITED, 0);
    /* The kernel reads a set only as far as the process has descriptors. */
    unsigned long *set = (unsigned long *)bad - 16, *other = set - 16;
    *set = 1UL << ends[0];
    *other = 1UL << ends[1];
    TRY(SYS_pselect6, 1 << 20, set, other, other - 16, NULL, NULL);
}
