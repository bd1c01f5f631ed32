// IO that the C library does not see, or does not see the end of.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static char bytes[1000000];
static int ends[2];

static inline __attribute__((always_inline)) long inline_call(long number, long a, long b, long c, long d) {
#ifdef __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
    return number;
#endif
}

static void *write_for_ever(void *unused) {
    return write(ends[1], bytes, sizeof bytes) ? unused : NULL;
}

int main(int count, char **arguments) {
    const char *scene = arguments[count - 1];
    int fd = open("first", O_RDWR | O_CREAT, 0600), waiting = 0;
    if (write(fd, bytes, 10) != 10) return 1;
    if (!strcmp(scene, "inline")) return inline_call(SYS_write, fd, (long)bytes, sizeof bytes, 0) < 0;
    if (!strcmp(scene, "reopened")) {
        inline_call(SYS_close, fd, 0, 0, 0);
        return inline_call(SYS_openat, AT_FDCWD, (long)"second", O_RDWR | O_CREAT, 0600) != fd ||
               write(fd, bytes, 20) != 20 || pwrite(fd, bytes, 1, -1) != -1;
    }
    if (!strcmp(scene, "queued")) return syscall(SYS_io_submit, 0, 0, NULL) != -1;
    pthread_t thread;
    if (pipe(ends) || pthread_create(&thread, NULL, write_for_ever, NULL)) return 1;
    while (!ioctl(ends[0], FIONREAD, &waiting) && !waiting) usleep(1000);
    return 0;
}
