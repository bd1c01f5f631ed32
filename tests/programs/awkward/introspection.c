// Prints what it inherited: environment, descriptors, signal settings, limits, threads and children.
// build:
// exit: 0
// calls: mix 100
#define _GNU_SOURCE
#include "mix.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_status(void) {
    static const char *const fields[] = {"Umask",  "Threads",    "SigBlk",       "SigIgn",
                                         "SigCgt", "NoNewPrivs", "Cpus_allowed:"};
    char line[4096];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            if (strncmp(line, fields[i], strlen(fields[i])) == 0) fputs(line, stdout);
    fclose(status);
}

int main(void) {
    int first_errno = errno;
    printf("%lu errno %d dlerror %d\n", mix_times(0, 100), first_errno, dlerror() != NULL);
    for (char **entry = environ; *entry; entry++) puts(*entry);
    for (int fd = 0; fd < 4096; fd++)
        if (fcntl(fd, F_GETFD) >= 0) printf("descriptor %d %x\n", fd, fcntl(fd, F_GETFL));
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        getrlimit(resource, &limit);
        printf("limit %d %lu\n", resource, limit.rlim_cur);
    }
    print_status();
    printf("children %d\n", waitpid(-1, NULL, WNOHANG | __WALL));
}
