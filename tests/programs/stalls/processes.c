// Waits for signals and for ends, and chains through several processes. See cases.h.
// build: -fno-optimize-sibling-calls
#include "cases.h"
#include "loopback.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

static sigset_t wanted;
static pthread_t victim, worker;
static pid_t child;
static int fd;
static volatile sig_atomic_t is_signalled;

// Signals. The culprit sends SIGUSR1. The bystander sends SIGUSR2, which stays blocked.

static void pester(void) {
    while (!board->is_over) kill(board->threads[VICTIM], SIGUSR2), usleep(1000);
}
static void work_then_kill(void) {
    slow_work(), kill(board->threads[VICTIM], SIGUSR1);
}
static void work_then_queue(void) {
    slow_work(), sigqueue(board->threads[VICTIM], SIGUSR1, (union sigval){0});
}
static void work_then_kill_thread(void) {
    slow_work(), pthread_kill(victim, SIGUSR1);
}
static void note_signal(int number) {
    is_signalled = number;
}

static void expect_signal(void) {
    sigaddset(&wanted, SIGUSR2), sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    sigdelset(&wanted, SIGUSR2);
    signal(SIGUSR1, note_signal);
    CHECK((fd = signalfd(-1, &wanted, 0)) >= 0);
    victim = pthread_self();
    in_process(BYSTANDER, pester);
}

static void plant_kill(void) {
    expect_signal(), in_process(CULPRIT, work_then_kill);
}
static void plant_sigqueue(void) {
    expect_signal(), in_process(CULPRIT, work_then_queue);
}
static void plant_pthread_kill(void) {
    expect_signal(), in_thread(CULPRIT, work_then_kill_thread);
}
static void by_sigwait(void) {
    int number;
    CHECK(!sigwait(&wanted, &number));
}
static void by_signalfd(void) {
    struct signalfd_siginfo info;
    CHECK(read(fd, &info, sizeof info) > 0);
}
static void by_poll(void) {
    CHECK(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1);
}

static void by_epoll(void) {
    struct epoll_event event = {EPOLLIN, {.ptr = &fd}};
    int epoll = epoll_create1(0);
    CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) && epoll_wait(epoll, &event, 1, -1) == 1);
}

static void by_pause(void) {
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    if (!is_signalled) pause();
}

static void by_sigsuspend(void) {
    sigset_t others;
    sigfillset(&others), sigdelset(&others, SIGUSR1), sigsuspend(&others);
}

// Ends. The bystander ends first.

static void leave_early(void) {
    await(&board->has_begun), board->was_misled = 1, _exit(0);
}
static void work_then_leave(void) {
    await(&board->was_misled), slow_work(), _exit(0);
}
static void work_then_die(void) {
    slow_work(), raise(SIGKILL);
}
static void end_early(void) {
    await(&board->has_begun), pthread_exit(NULL);
}
static void work_then_end(void) {
    slow_work(), pthread_exit(NULL);
}
static void plant_child(void) {
    in_process(BYSTANDER, leave_early), child = in_process(CULPRIT, work_then_leave);
}
static void plant_killed_child(void) {
    child = in_process(CULPRIT, work_then_die);
}
static void plant_pidfd(void) {
    plant_child(), CHECK((fd = (int)syscall(SYS_pidfd_open, child, 0)) >= 0);
}
static void plant_thread(void) {
    in_thread(BYSTANDER, end_early), worker = in_thread(CULPRIT, work_then_end);
}
static void plant_command(void) {
    setenv("PROGRAM", own_path, 1);
}
static void by_waitpid(void) {
    CHECK(waitpid(child, NULL, 0) == child);
}
static void by_waitid(void) {
    siginfo_t info;
    CHECK(!waitid(P_PID, (id_t)child, &info, WEXITED));
}
static void by_wait(void) {
    while (wait(NULL) != child) continue;
}
static void by_join(void) {
    CHECK(!pthread_join(worker, NULL));
}
static void by_system(void) {
    CHECK(!system("exec \"$PROGRAM\" --work"));
}
static void by_shell(void) {
    CHECK(!system("\"$PROGRAM\" --work; true"));
}

static void by_popen(void) {
    FILE *output = popen("exec \"$PROGRAM\" --work", "r");
    CHECK(output && fgetc(output) == EOF && !pclose(output));
}

// Longer chains

static struct address front;
static int back[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t semaphore;

FUNCTION void ask(int peer) {
    char byte;
    CHECK(write(peer, "?", 1) == 1 && read(peer, &byte, 1) == 1);
}

static void answer(int peer, void (*work)(void)) {
    char byte;
    CHECK(read(peer, &byte, 1) == 1), work(), CHECK(write(peer, "!", 1) == 1);
}

FUNCTION void query_database(void) {
    ask(back[0]);
}
static void be_database(void) {
    answer(back[1], slow_work);
}
static void be_proxy(void) {
    answer(accept(fd, NULL, NULL), query_database);
}
static void ask_proxy(void) {
    ask(fd);
}

static void plant_proxy_before(void (*database)(void), enum role role) {
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, back));
    in_process(role, database);
    fd = bound(AF_INET, SOCK_STREAM, &front);
    in_process(MIDDLE, be_proxy);
    fd = connected(&front);
}

static void plant_three_processes(void) {
    plant_proxy_before(be_database, CULPRIT);
}
static void work_then_post(void) {
    slow_work(), sem_post(&semaphore);
}

static void hold_until_posted(void) {
    pthread_mutex_lock(&mutex), board->was_misled = 1, sem_wait(&semaphore), pthread_mutex_unlock(&mutex);
}

static void take_mutex(void) {
    pthread_mutex_lock(&mutex);
}

static void be_threaded_database(void) {
    sem_init(&semaphore, 0, 0), in_thread(CULPRIT, work_then_post),
        in_thread(THIRD_MIDDLE, hold_until_posted);
    await(&board->was_misled), answer(back[1], take_mutex);
}

static void plant_five_threads(void) {
    plant_proxy_before(be_threaded_database, SECOND_MIDDLE), await(&board->was_misled);
}

static const struct stall stalls[] = {
    {"sigwait", plant_kill, by_sigwait},
    {"sigqueue", plant_sigqueue, by_sigwait},
    {"pthread_kill", plant_pthread_kill, by_sigwait},
    {"signalfd", plant_kill, by_signalfd},
    {"signalfd-poll", plant_kill, by_poll},
    {"signalfd-epoll", plant_kill, by_epoll},
    {"pause", plant_kill, by_pause},
    {"sigsuspend", plant_kill, by_sigsuspend},
    {"waitpid", plant_child, by_waitpid},
    {"waitid", plant_child, by_waitid},
    {"wait", plant_child, by_wait},
    {"killed-child", plant_killed_child, by_waitpid},
    {"pidfd", plant_pidfd, by_poll},
    {"join", plant_thread, by_join},
    {"system", plant_command, by_system},
    {"shell", plant_command, by_shell},
    {"popen", plant_command, by_popen},
    {"three-processes", plant_three_processes, ask_proxy},
    {"five-threads", plant_five_threads, ask_proxy},
};
PLANT_FROM(stalls)

int main(int argc, char **argv) {
    if (argc != 2 || strcmp(argv[1], "--work")) return run_cases(argv);
    // The work is long, so that it outweighs the start of two programs.
    map_board(), take_role(CULPRIT);
    for (int i = 0; i < 4; i++) slow_work();
}
