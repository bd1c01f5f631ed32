#include "base/replace.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not mkstemp, whose mode could only be mended by changing the umask, which other threads share. */
static int open_beside(struct tl_output *output, const char *target) {
    char *temporary = tl_format("%.*s.tickline-%d-%" PRIx64, (int)(tl_basename(target) - target), target,
                                gettid(), tl_monotonic_ns());
    int fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        int code = errno;
        tl_free(temporary);
        return -code;
    }
    *output = (struct tl_output){fd, tl_strdup(target), temporary};
    return 0;
}

int tl_output_open(struct tl_output *output, const char *path) {
    *output = (struct tl_output){.fd = -1};
    struct stat status;
    if (stat(path, &status)) return errno == ENOENT && *path ? open_beside(output, path) : -errno;
    if (!S_ISREG(status.st_mode)) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return output->fd < 0 ? -errno : 0;
    }
    char target[PATH_MAX];
    if (!realpath(path, target) || eaccess(target, W_OK)) return -errno;
    int result = open_beside(output, target);
    if (!result) fchmod(output->fd, status.st_mode & 0666);
    return result;
}

int tl_output_publish(struct tl_output *output) {
    if (output->temporary && rename(output->temporary, output->target)) return -errno;
    tl_free(output->temporary);
    output->temporary = NULL;
    return 0;
}

int tl_output_close(struct tl_output *output) {
    int result = output->fd >= 0 && close(output->fd) ? -errno : 0;
    if (output->temporary) unlink(output->temporary);
    tl_free(output->temporary);
    tl_free(output->target);
    *output = (struct tl_output){.fd = -1};
    return result;
}
