// Does the IO of the scene that its argument names, in the current directory. tests/io has the amounts.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d\n", __LINE__), exit(1)))
#define SCENE __attribute__((noipa)) static void

static char data[1 << 16];
static int ends[2];

static int create(const char *path) {
    return open(path, O_RDWR | O_CREAT | O_APPEND, 0644);
}

static void put(int fd, long size) {
    CHECK(write(fd, data, size) == size);
}

SCENE direct(void) {
    int fd = open("direct", O_RDWR | O_CREAT, 0644);
    struct iovec halves[] = {{data, 500}, {data, 500}};
    errno = EDOM;
    put(fd, 1);
    CHECK(pwrite(fd, data, 20, 0) == 20 && writev(fd, halves, 2) == 1000);
    CHECK(pwritev(fd, halves, 1, 0) == 500 && pwritev2(fd, halves, 2, 0, 0) == 1000);
    CHECK(syscall(SYS_pwrite64, fd, data, 4000, 0) == 4000);
    CHECK(!fsync(fd) && !fdatasync(fd) && !lseek(fd, 0, SEEK_SET));
    CHECK(read(fd, data, 3) == 3 && pread(fd, data, 9999, 3960) == 40 && readv(fd, halves, 2) == 1000);
    CHECK(preadv(fd, halves, 1, 0) == 500 && preadv2(fd, halves, 2, 0, 0) == 1000);
    CHECK(errno == EDOM);
    CHECK(syscall(SYS_preadv2, fd, halves, 2, 0, 0, 1 << 30) == -1 && errno == EOPNOTSUPP);
    CHECK(write(open("/dev/full", O_WRONLY), data, 5) == -1 && errno == ENOSPC);
    CHECK(read(-1, data, 5) == -1 && errno == EBADF);
}

SCENE copies(void) {
    int from = create("from"), to = open("to", O_WRONLY | O_CREAT, 0644);
    put(from, 1000);
    CHECK(sendfile(to, from, &(off_t){0}, 300) == 300);
    CHECK(copy_file_range(from, &(off_t){0}, to, NULL, 70, 0) == 70);
}

/* With "c", glibc uses the calls that are no cancellation points. */
SCENE streams(void) {
    static const char *const modes[][3] = {{"plain", "w", "r"}, {"nocancel", "wc", "rc"}};
    for (int i = 0; i < 2; i++) {
        FILE *file = fopen(modes[i][0], modes[i][1]);
        for (int line = 0; line < 10000; line++) fprintf(file, "%06d\n", line);
        fclose(file);
        file = fopen(modes[i][0], modes[i][2]);
        while (fgets(data, 100, file)) continue;
        fclose(file);
    }
}

static void close_unseen(long fd) {
#ifdef __aarch64__
    register long number __asm__("x8") = SYS_close, first __asm__("x0") = fd;
    __asm__ volatile("svc 0" : "+r"(first) : "r"(number) : "memory");
#else
    long number = SYS_close;
    __asm__ volatile("syscall" : "+a"(number) : "D"(fd) : "rcx", "r11", "memory");
#endif
}

/* The file called N gets N bytes. */
SCENE reuse(void) {
    int fd = create("1");
    put(fd, 1);
    close(fd);
    CHECK(create("2") == fd);
    put(fd, 2);
    dup2(create("3"), fd);
    put(fd, 3);
    dup3(create("4"), fd, 0);
    put(fd, 2);
    put(dup(fd), 2);
    syscall(SYS_dup3, create("5"), fd, 0);
    put(fd, 5);
    closefrom(fd);
    CHECK(write(fd, data, 99) == -1 && create("6") == fd);
    put(fd, 6);
    close_unseen(fd);
    CHECK(create("7") == fd);
    put(fd, 7);
}

static void *churn(void *size) {
    char name[16];
    sprintf(name, "%ld", (long)size);
    for (int i = 0; i < 2000; i++) {
        int fd = create(name);
        put(fd, (long)size);
        put(fd, (long)size);
        close(fd);
    }
    return NULL;
}

SCENE threads(void) {
    pthread_t all[4];
    for (long i = 0; i < 4; i++) pthread_create(&all[i], NULL, churn, (void *)(i + 1));
    for (long i = 0; i < 4; i++) pthread_join(all[i], NULL);
}

SCENE kinds(void) {
    CHECK(!pipe(ends));
    put(ends[1], 11);
    CHECK(read(ends[0], data, 99) == 11 && !socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    struct msghdr message = {.msg_iov = &(struct iovec){data, 10}, .msg_iovlen = 1};
    struct mmsghdr two[] = {{message, 0}, {message, 0}};
    CHECK(send(ends[0], data, 2, 0) == 2 && sendmmsg(ends[0], two, 2, 0) == 2);
    CHECK(recv(ends[1], data, 99, MSG_PEEK) == 2 && recv(ends[1], data, 99, 0) == 2);
    CHECK(recvmmsg(ends[1], two, 2, 0, NULL) == 2 && !eventfd_write(eventfd(0, 0), 1));
    CHECK(!openpty(&ends[0], &ends[1], NULL, NULL, NULL));
    put(ends[1], 33);
}

SCENE children(void) {
    int fd = create("parent"), other = create("child");
    put(fd, 1);
    if (!vfork()) {
        dup2(other, fd);
        _exit(write(fd, data, 20) != 20);
    }
    put(fd, 1);
    if (!fork()) {
        put(fd, 1);
        dup2(other, fd);
        put(fd, 20);
        dup2(other, 1);
        execl("/bin/sh", "sh", "-c", "printf 12345", NULL);
    }
    while (wait(NULL) > 0) continue;
    put(fd, 1);
}

SCENE long_path(void) {
    char name[201] = "";
    memset(name, 'd', 200);
    for (int i = 0; i < 3; i++) CHECK(!mkdir(name, 0755) && !chdir(name));
    int fd = create("deep");
    put(fd, 4);
    put(fd, 5);
}

static sigjmp_buf escape;
static int log_fd, alarms, cleaned;

static void on_alarm(int number) {
    put(log_fd, 1);
    if (++alarms == 2) siglongjmp(escape, number);
}

static void clean_up(void *unused) {
    put(log_fd, 10);
    cleaned = !unused;
}

static void *wait_for_ever(void *unused) {
    pthread_cleanup_push(clean_up, NULL);
    CHECK(read(ends[0], data, 1) == 99);
    pthread_cleanup_pop(0);
    return unused;
}

static long read_until_alarm(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
    return read(ends[0], data, 1);
}

SCENE interrupted(void) {
    log_fd = create("log");
    CHECK(!pipe(ends) && !sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL));
    CHECK(read_until_alarm() == -1 && errno == EINTR);
    if (!sigsetjmp(escape, 1)) CHECK(read_until_alarm() == 99);
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    usleep(20000);
    CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result) && result == PTHREAD_CANCELED && cleaned);
    put(log_fd, 100);
}

SCENE save(int fd, int depth) {
    put(fd, 100);
    if (depth) save(fd, depth - 1);
    put(fd, 1);
}

SCENE nested(void) {
    int fd = create("nested");
    save(fd, 2);
    CHECK(pread(fd, data, 7, 0) == 7);
}

int main(int argc, char **argv) {
#define PLAY(scene) (argc > 1 && !strcmp(argv[1], #scene) && (scene(), 1))
    return !(PLAY(direct) || PLAY(copies) || PLAY(streams) || PLAY(reuse) || PLAY(threads) || PLAY(kinds) ||
             PLAY(children) || PLAY(long_path) || PLAY(interrupted) || PLAY(nested));
}
