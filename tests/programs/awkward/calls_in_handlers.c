// Signal handlers make system calls, and sometimes jump out of calls that wait or that replace descriptors.
// build:
// exit: 0
// calls: main 1
// unfinished: *
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

enum { SIGNALS = 3000, SPARE = 100 };

static int ready[2], silent[2], null, epoll;
static volatile sig_atomic_t signals, may_jump, wrong;
static sigjmp_buf back;

static void use_descriptors(int spare) {
    struct pollfd entries[] = {{silent[0], POLLIN, 0}, {ready[0], POLLIN, 0}};
    struct epoll_event event = {0};
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ready[0], &set);
    wrong |= poll(entries, 2, 1000) != 1 || entries[1].revents != POLLIN;
    wrong |= select(ready[0] + 1, &set, NULL, NULL, NULL) != 1;
    wrong |= epoll_wait(epoll, &event, 1, 1000) != 1 || event.data.u64 != 42;
    wrong |= dup2(null, spare) != spare || write(spare, "x", 1) != 1 || close(spare);
}

static void handle(int signal) {
    (void)signal;
    use_descriptors(SPARE + 1);
    if (++signals % 7 == 0 && may_jump) siglongjmp(back, 1);
}

int main(void) {
    null = open("/dev/null", O_WRONLY);
    epoll = epoll_create1(0);
    if (pipe(ready) || pipe(silent) || write(ready[1], "x", 1) != 1 ||
        epoll_ctl(epoll, EPOLL_CTL_ADD, ready[0], &(struct epoll_event){EPOLLIN, {.u64 = 42}}))
        return 1;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    sigsetjmp(back, 1);
    may_jump = 1;
    for (char byte; signals < SIGNALS;) {
        for (int i = 0; i < 20; i++) use_descriptors(SPARE);
        wrong |= read(silent[0], &byte, 1) != -1;
    }
    may_jump = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    printf("%d\n", wrong);
}
