// build-shared: -shared -fPIC -DPRELOADED
/* Ends between the recorder finding its file through /proc and opening it. The library goes into the
 * recorder, and holds up that open. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef PRELOADED
int open(const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    int mode = va_arg(more, int);
    va_end(more);
    if (!strncmp(path, "/proc/", 6) && strstr(path, "/root/") &&
        !strcmp(strrchr(path, '/'), "/last_moment")) {
        close(creat("found", 0644));
        while (!access(path, F_OK)) usleep(1000);
    }
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
#else
static void *volatile kept;

__attribute__((noipa)) static void leak(void) {
    kept = malloc(100);
    for (int waited = 0; access("found", F_OK); waited++) {
        if (waited == 20000) exit(1);
        usleep(1000);
    }
}

int main(void) {
    leak();
    return 0;
}
#endif
