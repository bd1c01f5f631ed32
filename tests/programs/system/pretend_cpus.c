// Preloaded into tickline, it pretends that 240 CPUs are possible, and that the file ./online lists them.
// build: -shared -fPIC
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static long (*real_sysconf)(int);

__attribute__((constructor)) static void keep_out_of_the_program(void) {
    unsetenv("LD_PRELOAD");
}

long sysconf(int name) {
    if (!real_sysconf) real_sysconf = (long (*)(int))dlsym(RTLD_NEXT, "sysconf");
    return name == _SC_NPROCESSORS_CONF ? 240 : real_sysconf(name);
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return openat(AT_FDCWD, strcmp(path, "/sys/devices/system/cpu/online") ? path : "online", flags, mode);
}

// An event on a CPU that is not there never fires. Its ring, and the memory that this locks, are real.
long syscall(long number, ...) {
    static const struct perf_event_attr idle = {PERF_TYPE_SOFTWARE, sizeof idle, PERF_COUNT_SW_DUMMY,
                                                .disabled = 1, .exclude_kernel = 1};
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < 6; i++) words[i] = va_arg(rest, long);
    va_end(rest);
    if (number == SYS_perf_event_open && (int)words[2] >= sysconf(_SC_NPROCESSORS_ONLN)) {
        words[0] = (long)&idle;
        words[2] = 0;
    }
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
