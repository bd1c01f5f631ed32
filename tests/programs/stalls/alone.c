// Waits for which no thread of the program is to blame. See cases.h.
// build: -fno-optimize-sibling-calls
#include "cases.h"
#include "loopback.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/timerfd.h>

enum { PAGE = 4096, PAGES = 2048 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, held = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static int ends[2], fd;
static char byte;
static const struct timespec length = {0, SLEEP_US * 1000L};

// Time-outs. The bystander was the last to wake the victim on each object, and it works all the while.

static void wake_then_work(void) {
    pthread_mutex_lock(&held);
    usleep(1000), CHECK(write(ends[1], "x", 1) == 1);
    usleep(1000), sem_post(&semaphore);
    while (!board->is_over) pthread_cond_signal(&board->condition), other_work(500), usleep(500);
}

static void plant_bystander(void) {
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && !sem_init(&semaphore, 0, 0));
    sigset_t alarm;
    sigemptyset(&alarm), sigaddset(&alarm, SIGALRM), pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    in_thread(BYSTANDER, wake_then_work);
    CHECK(read(ends[0], &byte, 1) == 1 && !sem_wait(&semaphore));
}

static const struct timespec *deadline(clockid_t clock) {
    static struct timespec until;
    long us = clock_us(clock) + SLEEP_US;
    until = (struct timespec){us / 1000000, us % 1000000 * 1000};
    return &until;
}

static void by_nanosleep(void) {
    CHECK(!nanosleep(&length, NULL));
}
static void by_deadline(void) {
    CHECK(!clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, deadline(CLOCK_MONOTONIC), NULL));
}
static void by_many_sleeps(void) {
    for (int i = 0; i < 8; i++) usleep(SLEEP_US / 4);
}
static void by_poll(void) {
    CHECK(!poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, SLEEP_US / 1000));
}
static void by_ppoll(void) {
    CHECK(!ppoll(&(struct pollfd){ends[0], POLLIN, 0}, 1, &length, NULL));
}

static void by_select(void) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    CHECK(!select(ends[0] + 1, &set, NULL, NULL, &(struct timeval){0, SLEEP_US}));
}

static void by_epoll(void) {
    struct epoll_event event = {EPOLLIN, {.fd = ends[0]}};
    CHECK(!epoll_ctl(fd = epoll_create1(0), EPOLL_CTL_ADD, ends[0], &event));
    CHECK(!epoll_wait(fd, &event, 1, SLEEP_US / 1000));
}

static void by_condition(void) {
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&condition, &mutex, deadline(CLOCK_REALTIME)) == ETIMEDOUT);
}

static void by_semaphore(void) {
    CHECK(sem_clockwait(&semaphore, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)));
}
static void by_mutex(void) {
    CHECK(pthread_mutex_timedlock(&held, deadline(CLOCK_REALTIME)) == ETIMEDOUT);
}

static void by_receive(void) {
    CHECK(!setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, SLEEP_US},
                      sizeof(struct timeval)));
    CHECK(recv(ends[0], &byte, 1, 0) < 0);
}

static void by_timerfd(void) {
    unsigned long long count;
    CHECK(!timerfd_settime(fd = timerfd_create(CLOCK_MONOTONIC, 0), 0,
                           &(struct itimerspec){.it_value = length}, NULL));
    CHECK(read(fd, &count, sizeof count) > 0);
}

static int await_alarm(const struct timespec *limit) {
    sigset_t alarm;
    sigemptyset(&alarm), sigaddset(&alarm, SIGALRM);
    return sigtimedwait(&alarm, NULL, limit);
}

static void by_sigtimedwait(void) {
    CHECK(await_alarm(&length) < 0);
}

static void by_alarm(void) {
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, SLEEP_US}}, NULL));
    CHECK(await_alarm(NULL) == SIGALRM);
}

// The disk. Each case goes on for a fixed time, as disks differ a thousandfold.

static char page[PAGE];
static volatile char *mapped;

static void plant_file(void) {
    plant_bystander();
    CHECK((fd = open("table.db", O_RDWR | O_CREAT | O_TRUNC, 0600)) >= 0);
    memset(page, 1, sizeof page);
    for (int i = 0; i < PAGES; i++) CHECK(write(fd, page, PAGE) == PAGE);
    CHECK(!fsync(fd) && !posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM));
    CHECK((mapped = mmap(NULL, PAGES * PAGE, PROT_READ, MAP_SHARED, fd, 0)) != MAP_FAILED);
    CHECK(!madvise((void *)mapped, PAGES * PAGE, MADV_RANDOM) &&
          !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
}

static long run_delay_ns(void) {
    long delay = 0;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (file) CHECK(fscanf(file, "%*d %ld", &delay) == 1 && !fclose(file));
    return delay;
}

static void for_each_cold_page(void (*use)(long offset)) {
    long before = run_delay_ns();
    for (long end = clock_us(CLOCK_MONOTONIC) + SLEEP_US, i = 0; clock_us(CLOCK_MONOTONIC) < end; i++) {
        use(i % PAGES * PAGE);
        if (i % PAGES < PAGES - 1) continue;
        CHECK(!madvise((void *)mapped, PAGES * PAGE, MADV_DONTNEED));
        CHECK(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
    }
    queued_ns = run_delay_ns() - before;
}

FUNCTION void read_page(long offset) {
    CHECK(pread(fd, page, PAGE, offset) == PAGE);
}
FUNCTION void touch_page(long offset) {
    sink = sink + mapped[offset];
}
FUNCTION void sync_page(long offset) {
    CHECK(pwrite(fd, page, PAGE, offset) == PAGE && !fdatasync(fd));
}
static void by_reading(void) {
    for_each_cold_page(read_page);
}
static void by_touching(void) {
    for_each_cold_page(touch_page);
}
static void by_syncing(void) {
    for_each_cold_page(sync_page);
}

// Peers outside the capture, which the test provides. Each answers a byte after a while.

static void reach(struct address address) {
    plant_bystander(), ends[0] = ends[1] = connected(&address);
}
static void plant_unix_peer(void) {
    reach(at_path("backend.sock", SOCK_STREAM));
}
static void plant_tcp_peer(void) {
    reach(at_port(atoi(getenv("BACKEND_PORT")), SOCK_STREAM));
}

static void plant_fifo_peer(void) {
    CHECK((ends[1] = open("questions.fifo", O_WRONLY)) >= 0 &&
          (ends[0] = open("answers.fifo", O_RDONLY)) >= 0);
}

static void ask(void) {
    CHECK(send(ends[1], "?", 1, 0) == 1 && read(ends[0], &byte, 1) == 1);
}
static void ask_and_poll(void) {
    CHECK(write(ends[1], "?", 1) == 1 && poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) == 1);
}

// The kernel holds the second half of a request back until the first is acknowledged, and delays that.

static void serve_pairs(void) {
    char pair[2];
    for (int peer = accept(fd, NULL, NULL); recv(peer, pair, 2, MSG_WAITALL) == 2;)
        CHECK(write(peer, "!", 1) == 1);
}

static void plant_nagle(void) {
    struct address address;
    fd = bound(AF_INET, SOCK_STREAM, &address);
    in_thread(INNOCENT, serve_pairs);
    ends[0] = connected(&address);
    for (int i = 0; i < 30; i++) CHECK(write(ends[0], "??", 2) == 2 && read(ends[0], &byte, 1) == 1);
}

static void ask_in_halves(void) {
    for (int i = 0; i < 3; i++)
        CHECK(write(ends[0], "?", 1) == 1 && write(ends[0], "?", 1) == 1 && read(ends[0], &byte, 1) == 1);
}

static const struct stall stalls[] = {
    {"nanosleep", plant_bystander, by_nanosleep},
    {"clock_nanosleep", plant_bystander, by_deadline},
    {"many-sleeps", plant_bystander, by_many_sleeps},
    {"poll", plant_bystander, by_poll},
    {"ppoll", plant_bystander, by_ppoll},
    {"select", plant_bystander, by_select},
    {"epoll", plant_bystander, by_epoll},
    {"condition", plant_bystander, by_condition},
    {"semaphore", plant_bystander, by_semaphore},
    {"mutex", plant_bystander, by_mutex},
    {"receive", plant_bystander, by_receive},
    {"timerfd", plant_bystander, by_timerfd},
    {"sigtimedwait", plant_bystander, by_sigtimedwait},
    {"alarm", plant_bystander, by_alarm},
    {"read", plant_file, by_reading},
    {"fdatasync", plant_file, by_syncing},
    {"major-faults", plant_file, by_touching},
    {"unix-peer", plant_unix_peer, ask},
    {"tcp-peer", plant_tcp_peer, ask},
    {"polled-tcp-peer", plant_tcp_peer, ask_and_poll},
    {"fifo-peer", plant_fifo_peer, ask_and_poll},
    {"nagle", plant_nagle, ask_in_halves},
};
PLANT_FROM(stalls)

int main(int argc, char **argv) {
    (void)argc;
    return run_cases(argv);
}
