/* Has a thread wait in each kind of system call, and tells how each ended. Orders, one a line:
 *   start    the calls; answers once all of them wait
 *   move     a part of the data of those that have some
 *   pending  tells how many time-outs have yet to come
 *   signal   runs a handler on each thread
 *   stop     makes the profiler stop the threads, where that is linked in or `plugin` is given
 *   finish   moves the rest of the data, waits for the time-outs, and prints a line for each call
 * Arguments: the time-out in milliseconds, and a plugin. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    SIZE = 2000000,
    PART = 300000,
    FEW = 100,
    MESSAGES = 1000,
    MESSAGE_SIZE = SIZE / MESSAGES,
    HUGE = 8 << 20
};

enum link { NONE, PIPE, LOCAL, TCP, DATAGRAMS, TERMINAL };
enum kind { SENDS, RECEIVES, TIMES_OUT, IS_WOKEN, IS_BUSY };

struct call {
    const char *name;
    long (*make)(struct call *call);
    enum kind kind;
    enum link link;
    long size;

    int fd, far;
    char *data;
    long moved, descriptors, result, elapsed_ms;
    int error;
    pthread_t thread;
    atomic_int tid;
    atomic_bool has_ended, was_signalled;
};

static char pattern[SIZE];
static long limit_ms;
static struct timespec limit;
static atomic_bool is_finishing;

/* Linked in, or from the plugin. */
__attribute__((weak)) void hook_and_unhook(void);

static long now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void limit_socket(int fd, int option) {
    setsockopt(fd, SOL_SOCKET, option, &(struct timeval){limit.tv_sec, limit.tv_nsec / 1000},
               sizeof(struct timeval));
}

static int listening(int domain, struct sockaddr_storage *address, socklen_t *size) {
    int fd = socket(domain, SOCK_STREAM, 0);
    struct sockaddr_in any = {(sa_family_t)domain, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    *size = sizeof *address;
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){32768}, sizeof(int));
    if (bind(fd, (void *)&any, domain == AF_UNIX ? sizeof(sa_family_t) : sizeof any) || listen(fd, 0) ||
        getsockname(fd, (void *)address, size))
        abort();
    return fd;
}

static void make_link(struct call *call) {
    int ends[2] = {-1, -1};
    struct sockaddr_storage address;
    socklen_t size;
    struct termios raw = {0};
    cfmakeraw(&raw);
    raw.c_cc[VMIN] = FEW / 2;
    if (call->link == PIPE && pipe(ends)) abort();
    if (call->link == TERMINAL && openpty(&ends[0], &ends[1], NULL, &raw, NULL)) abort();
    if (call->link == LOCAL || call->link == DATAGRAMS)
        socketpair(AF_UNIX, call->link == LOCAL ? SOCK_STREAM : SOCK_DGRAM, 0, ends);
    if (call->link == TCP) {
        int listener = listening(AF_INET, &address, &size);
        ends[1] = socket(AF_INET, SOCK_STREAM, 0);
        setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){32768}, sizeof(int));
        if (connect(ends[1], (void *)&address, size)) abort();
        ends[0] = accept(listener, NULL, NULL);
    }
    call->far = ends[0];
    call->fd = ends[1];
    fcntl(call->far, F_SETFL, O_NONBLOCK);
}

/* Uneven pieces, some of them empty. */
static struct msghdr pieces_of(char *data, struct iovec pieces[5]) {
    const size_t sizes[] = {1000, 0, SIZE / 2, 0, SIZE / 2 - 1000};
    for (int i = 0; i < 5; data += sizes[i++]) pieces[i] = (struct iovec){data, sizes[i]};
    return (struct msghdr){.msg_iov = pieces, .msg_iovlen = 5};
}

/* ---- Calls that move data ---- */

static long do_write(struct call *call) {
    return write(call->fd, pattern, SIZE);
}
static long do_send(struct call *call) {
    return send(call->fd, pattern, SIZE, 0);
}
static long do_read(struct call *call) {
    return read(call->fd, call->data, (size_t)call->size);
}
static long do_recv(struct call *call) {
    return recv(call->fd, call->data, SIZE, MSG_WAITALL);
}
static long do_peek(struct call *call) {
    return recv(call->fd, call->data, FEW, MSG_WAITALL | MSG_PEEK);
}
static long do_writev(struct call *call) {
    return writev(call->fd, pieces_of(pattern, (struct iovec[5]){0}).msg_iov, 5);
}

static long do_patient_send(struct call *call) {
    setsockopt(call->fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1000, 0}, sizeof(struct timeval));
    return do_send(call);
}

static long do_sendmsg(struct call *call) {
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {.room = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    struct iovec pieces[5];
    struct msghdr message = pieces_of(pattern, pieces);
    message.msg_control = &control;
    message.msg_controllen = sizeof control;
    return sendmsg(call->fd, &message, 0);
}

static long do_recvmsg(struct call *call) {
    struct iovec pieces[5];
    char room[64];
    struct msghdr message = pieces_of(call->data, pieces);
    message.msg_control = call->link == LOCAL ? room : NULL;
    message.msg_controllen = call->link == LOCAL ? sizeof room : 0;
    return recvmsg(call->fd, &message, MSG_WAITALL);
}

static long do_batch(struct call *call) {
    struct iovec pieces[MESSAGES];
    struct mmsghdr messages[MESSAGES];
    for (long i = 0; i < MESSAGES; i++) {
        pieces[i] =
            (struct iovec){(call->kind == SENDS ? pattern : call->data) + i * MESSAGE_SIZE, MESSAGE_SIZE};
        messages[i] = (struct mmsghdr){{.msg_iov = &pieces[i], .msg_iovlen = 1}, 0};
    }
    long count = call->kind == SENDS ? sendmmsg(call->fd, messages, MESSAGES, 0)
                                     : recvmmsg(call->fd, messages, MESSAGES, 0, NULL);
    return count < 0 ? count : count * MESSAGE_SIZE;
}

static long do_sendfile(struct call *call) {
    int file = memfd_create("pattern", 0);
    return write(file, pattern, SIZE) == SIZE ? sendfile(call->fd, file, &(off_t){0}, SIZE) : -1;
}

/* These end early for any signal, and do not sleep. Each gives how often that happened. */
static long keep_busy(struct call *call) {
    char *room = malloc(HUGE);
    int fd = open(call->name, O_RDONLY);
    long short_ones = 0;
    for (; !is_finishing; usleep(1000))
        short_ones += (fd < 0 ? getrandom(room, HUGE, 0) : read(fd, room, HUGE)) != HUGE;
    return short_ones;
}

/* ---- Calls that time out, unless their link wakes them ---- */

static int watching(const struct call *call) {
    int fd = epoll_create1(0);
    epoll_ctl(fd, EPOLL_CTL_ADD, call->fd, &(struct epoll_event){.events = EPOLLIN});
    return fd;
}

static long do_epoll_wait(struct call *call) {
    return epoll_wait(watching(call), &(struct epoll_event){0}, 1, (int)limit_ms);
}
static long do_long_epoll_wait(struct call *call) {
    return epoll_wait(watching(call), &(struct epoll_event){0}, 1, -1);
}
static long do_epoll_pwait2(struct call *call) {
    return syscall(SYS_epoll_pwait2, watching(call), &(struct epoll_event){0}, 1, &limit, NULL, 8L);
}
static long do_poll(struct call *call) {
    return poll(&(struct pollfd){call->fd, POLLIN, 0}, 1, (int)limit_ms);
}
static long do_pselect(struct call *call) {
    (void)call;
    return pselect(0, NULL, NULL, NULL, &limit, NULL);
}
static long do_nanosleep(struct call *call) {
    (void)call;
    return nanosleep(&limit, NULL);
}
static long do_futex(struct call *call) {
    (void)call;
    return syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &limit);
}
static long do_sigtimedwait(struct call *call) {
    (void)call;
    return sigtimedwait(&(sigset_t){0}, NULL, &limit);
}

/* Without the C library, and so with a right to find its registers as they were. */
static long do_bare_epoll_pwait(struct call *call) {
    struct epoll_event event;
    long fd = watching(call);
#ifdef __x86_64__
    long result = SYS_epoll_pwait;
    register long time __asm__("r10") = limit_ms, mask __asm__("r8") = 0;
    __asm__ volatile("syscall"
                     : "+a"(result), "+r"(time)
                     : "D"(fd), "S"(&event), "d"(1), "r"(mask)
                     : "rcx", "r11", "memory");
#else
    register long result __asm__("x0") = fd, events __asm__("x1") = (long)&event, most __asm__("x2") = 1,
                         time __asm__("x3") = limit_ms, mask __asm__("x4") = 0,
                         number __asm__("x8") = SYS_epoll_pwait;
    __asm__ volatile("svc 0"
                     : "+r"(result), "+r"(time)
                     : "r"(events), "r"(most), "r"(mask), "r"(number)
                     : "memory");
#endif
    long outcome = time == limit_ms ? result : -EFAULT;
    errno = (int)-outcome;
    return outcome < 0 ? -1 : outcome;
}

static long do_semtimedop(struct call *call) {
    (void)call;
    int id = semget(IPC_PRIVATE, 1, 0600);
    long result = semtimedop(id, &(struct sembuf){.sem_op = -1}, 1, &limit);
    semctl(id, 0, IPC_RMID);
    return result;
}

static long do_io_getevents(struct call *call) {
    aio_context_t context = 0;
    if (syscall(SYS_io_setup, 1, &context)) return -1;
    return syscall(call->size ? SYS_io_pgetevents : SYS_io_getevents, context, 1, 1, &(struct io_event){0},
                   &limit, NULL);
}

static long do_io_uring_enter(struct call *call) {
    (void)call;
    long fd = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
    struct io_uring_getevents_arg options = {.ts = (uintptr_t)&limit};
    return fd < 0 ? fd
                  : syscall(SYS_io_uring_enter, fd, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                            &options, sizeof options);
}

static long do_timed_read(struct call *call) {
    limit_socket(call->fd, SO_RCVTIMEO);
    return read(call->fd, call->data, SIZE);
}

static long do_timed_recv(struct call *call) {
    limit_socket(call->fd, SO_RCVTIMEO);
    return write(call->far, pattern, (size_t)call->size) < 0 ? -1 : do_recv(call);
}

static long do_timed_send(struct call *call) {
    limit_socket(call->fd, SO_SNDTIMEO);
    while (send(call->fd, pattern, SIZE, MSG_DONTWAIT) > 0) continue;
    return do_send(call);
}

static long do_accept(struct call *call) {
    (void)call;
    int fd = listening(AF_INET, &(struct sockaddr_storage){0}, &(socklen_t){0});
    limit_socket(fd, SO_RCVTIMEO);
    return accept(fd, NULL, NULL);
}

/* To a listener whose queue is full. The socket's time-out must be as it was afterwards. */
static long do_connect(struct call *call) {
    struct sockaddr_storage address;
    struct timeval before, after;
    socklen_t size;
    int domain = call->link == TCP ? AF_INET : AF_UNIX, fd = socket(domain, SOCK_STREAM, 0);
    listening(domain, &address, &size);
    if (connect(socket(domain, SOCK_STREAM, 0), (void *)&address, size)) abort();
    limit_socket(fd, SO_SNDTIMEO);
    getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &before, &(socklen_t){sizeof before});
    long result = connect(fd, (void *)&address, size);
    getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &after, &(socklen_t){sizeof after});
    return before.tv_sec == after.tv_sec && before.tv_usec == after.tv_usec ? result : 1;
}

static long do_msgrcv(struct call *call) {
    call->descriptors = msgget(IPC_PRIVATE, 0600);
    return msgrcv((int)call->descriptors, call->data, 1, 0, 0);
}

static struct call calls[] = {
    {"write(pipe)", do_write, SENDS, PIPE, .size = SIZE},
    {"write(socket)", do_write, SENDS, LOCAL, .size = SIZE},
    {"write(terminal)", do_write, SENDS, TERMINAL, .size = SIZE},
    {"writev(pipe)", do_writev, SENDS, PIPE, .size = SIZE},
    {"writev(tcp)", do_writev, SENDS, TCP, .size = SIZE},
    {"send(tcp)", do_send, SENDS, TCP, .size = SIZE},
    {"send(patient)", do_patient_send, SENDS, LOCAL, .size = SIZE},
    {"sendmsg", do_sendmsg, SENDS, LOCAL, .size = SIZE},
    {"sendmmsg", do_batch, SENDS, DATAGRAMS, .size = SIZE},
    {"sendfile", do_sendfile, SENDS, TCP, .size = SIZE},
    {"recv(all)", do_recv, RECEIVES, TCP, .size = SIZE},
    {"recv(peek)", do_peek, RECEIVES, TCP, .size = FEW},
    {"recvmsg(all)", do_recvmsg, RECEIVES, TCP, .size = SIZE},
    {"recvmsg(control)", do_recvmsg, RECEIVES, LOCAL, .size = SIZE},
    {"recvmmsg", do_batch, RECEIVES, DATAGRAMS, .size = SIZE},
    {"read(terminal)", do_read, RECEIVES, TERMINAL, .size = FEW / 2},
    {"getrandom", keep_busy, .kind = IS_BUSY},
    {"/dev/urandom", keep_busy, .kind = IS_BUSY},
    {"epoll_wait(endless)", do_long_epoll_wait, IS_WOKEN, .link = LOCAL},
    {"read(socket)", do_read, IS_WOKEN, LOCAL, .size = SIZE},
    {"msgrcv", do_msgrcv, .kind = IS_WOKEN},
    {"epoll_wait", do_epoll_wait, TIMES_OUT, .link = LOCAL},
    {"epoll_pwait(bare)", do_bare_epoll_pwait, TIMES_OUT, .link = LOCAL},
    {"epoll_pwait2", do_epoll_pwait2, TIMES_OUT, .link = LOCAL},
    {"poll", do_poll, TIMES_OUT, .link = LOCAL},
    {"pselect", do_pselect, .kind = TIMES_OUT},
    {"nanosleep", do_nanosleep, .kind = TIMES_OUT},
    {"futex", do_futex, .kind = TIMES_OUT},
    {"sigtimedwait", do_sigtimedwait, .kind = TIMES_OUT},
    {"semtimedop", do_semtimedop, .kind = TIMES_OUT},
    {"io_getevents", do_io_getevents, .kind = TIMES_OUT},
    {"io_pgetevents", do_io_getevents, TIMES_OUT, NONE, .size = 1},
    {"io_uring_enter", do_io_uring_enter, .kind = TIMES_OUT},
    {"read(timed)", do_timed_read, TIMES_OUT, .link = TCP},
    {"recv(timed)", do_timed_recv, TIMES_OUT, .link = LOCAL},
    {"recv(timed,begun)", do_timed_recv, TIMES_OUT, TCP, .size = FEW},
    {"send(timed)", do_timed_send, TIMES_OUT, .link = LOCAL},
    {"accept", do_accept, .kind = TIMES_OUT},
    {"connect(tcp)", do_connect, TIMES_OUT, .link = TCP},
    {"connect(local)", do_connect, TIMES_OUT, .link = LOCAL},
};

#define EACH(call) for (struct call *call = calls; call < calls + sizeof calls / sizeof *calls; call++)

static void *run(void *context) {
    struct call *call = context;
    long start = now_ms();
    call->tid = gettid();
    call->result = call->make(call);
    call->error = errno;
    call->elapsed_ms = now_ms() - start;
    call->has_ended = true;
    return NULL;
}

static void await_sleep(const struct call *call) {
    for (char path[64], state = 0; call->kind != IS_BUSY && !call->has_ended && state != 'S'; usleep(200)) {
        snprintf(path, sizeof path, "/proc/self/task/%d/stat", call->tid);
        FILE *file = fopen(path, "r");
        if (file && fscanf(file, "%*d %*s %c", &state) != 1) state = 0;
        if (file) fclose(file);
    }
}

static long take(struct call *call, size_t size) {
    char room[64];
    struct iovec piece = {call->data + call->moved, size};
    struct msghdr message = {
        .msg_iov = &piece, .msg_iovlen = 1, .msg_control = room, .msg_controllen = sizeof room};
    if (call->link != LOCAL) return read(call->far, piece.iov_base, size);
    long result = recvmsg(call->far, &message, 0);
    call->descriptors += result > 0 && message.msg_controllen;
    return result;
}

/* Plays the far end, until that much is moved or the call has given up. */
static void move(struct call *call, long end) {
    while (call->moved < end) {
        bool had_ended = call->has_ended;
        size_t size = call->link == DATAGRAMS ? MESSAGE_SIZE : (size_t)(end - call->moved);
        long count = call->kind == SENDS ? take(call, size)
                     : had_ended         ? -1
                                         : write(call->far, pattern + call->moved, size);
        if (count <= 0 && had_ended) return;
        if (count <= 0) poll(&(struct pollfd){call->far, call->kind == SENDS ? POLLIN : POLLOUT, 0}, 1, 1);
        call->moved += count > 0 ? count : 0;
    }
    await_sleep(call);
}

static void move_parts(void) {
    EACH(call)
    if (call->kind <= RECEIVES) move(call, call->moved + (call->size == SIZE ? PART : 5));
}

static void start(void) {
    EACH(call) {
        call->data = calloc(SIZE, 1);
        make_link(call);
        pthread_create(&call->thread, NULL, run, call);
    }
    EACH(call) await_sleep(call);
    move_parts();
}

static void tell(const struct call *call) {
    printf("%s ", call->name);
    if (call->result < 0)
        printf("%s", strerrorname_np(call->error));
    else if (call->kind > RECEIVES)
        printf("%ld", call->result);
    else if (memcmp(call->data, pattern, (size_t)call->result) != 0 ||
             (call->kind == SENDS && call->moved != call->result) ||
             call->descriptors != (call->make == do_sendmsg))
        printf("garbled");
    else
        printf(call->result == call->size ? "whole" : "part");
    /* The kernel's coarse timers may take an eighth more. */
    if (call->kind == TIMES_OUT && call->elapsed_ms < limit_ms - 20) printf(" early");
    if (call->kind == TIMES_OUT && call->elapsed_ms > limit_ms * 13 / 10) printf(" late");
    printf("\n");
}

static void finish(void) {
    is_finishing = true;
    EACH(call) {
        if (call->kind <= RECEIVES) move(call, call->size);
        if (call->make == do_msgrcv) msgsnd((int)call->descriptors, (long[2]){1, 0}, 1, 0);
        if (call->kind == IS_WOKEN && call->link && write(call->far, "", 1) < 0) abort();
        pthread_join(call->thread, NULL);
        if (call->make == do_msgrcv) msgctl((int)call->descriptors, IPC_RMID, NULL);
        tell(call);
    }
}

static void stop(const char *path) {
    void *plugin = path ? dlopen(path, RTLD_NOW) : NULL;
    (plugin ? (void (*)(void))dlsym(plugin, "hook_and_unhook") : hook_and_unhook)();
    if (plugin && (dlclose(plugin) || dlopen(path, RTLD_NOW | RTLD_NOLOAD))) abort();
}

static void handle(int signal) {
    (void)signal;
    EACH(call) if (call->tid == gettid()) call->was_signalled = true;
}

/* A call would be completed by data that came before its thread had woken. */
static void signal_threads(void) {
    EACH(call) if (call->kind != IS_BUSY) pthread_kill(call->thread, SIGUSR1);
    EACH(call) while (call->kind != IS_BUSY && !call->was_signalled && !call->has_ended) usleep(200);
}

int main(int argc, char **argv) {
    limit_ms = atol(argv[1]);
    limit = (struct timespec){limit_ms / 1000, limit_ms % 1000 * 1000000};
    for (long i = 0; i < SIZE; i++) pattern[i] = (char)(i % 251 + 1);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_RESTART}, NULL);
    puts("ready");
    for (char order[32]; !fflush(stdout) && fgets(order, sizeof order, stdin);) {
        int pending = 0;
        if (!strcmp(order, "finish\n")) break;
        if (!strcmp(order, "start\n")) start();
        if (!strcmp(order, "move\n")) move_parts();
        if (!strcmp(order, "stop\n")) stop(argc > 2 ? argv[2] : NULL);
        if (!strcmp(order, "signal\n")) signal_threads();
        EACH(call) pending += call->kind == TIMES_OUT && !call->has_ended;
        printf("%d\n", pending);
    }
    finish();
    return 0;
}
