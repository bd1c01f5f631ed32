#include "recorder/system/descriptors.h"

#include "core/base/compiler.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

void tl_descriptors_reserve_standard(void) {
    /* Each takes the lowest free number. The root always exists, and can be neither read nor written. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
}

void tl_descriptors_drop_inherited(void) {
    DIR *listing = opendir("/proc/self/fd");
    if (!listing) return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        /* All of our own close on exec. */
        if (entry->d_name[0] != '.' && fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0) close(fd);
    }
    closedir(listing);
    tl_descriptors_reserve_standard();
}

size_t tl_descriptors_for_files(void) {
    enum { MOST = 256, SHARE = 16 };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return TL_MIN(limit.rlim_cur / SHARE, MOST);
}

struct rlimit tl_descriptors_make_room(size_t count) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (count > limit.rlim_cur / 4)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return limit;
}
