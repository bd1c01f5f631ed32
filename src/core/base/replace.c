#include "core/base/replace.h"

#include "core/base/clock.h"
#include "core/base/hash.h"
#include "core/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CLAIM_TRIES = 4, LONGEST_CLAIM_PAUSE_US = 5000 };

struct own_path {
    char text[40];
};

static struct own_path path_of(int fd) {
    struct own_path path;
    snprintf(path.text, sizeof path.text, "/proc/thread-self/fd/%d", fd);
    return path;
}

static void choose_temporary(struct tl_output *output) {
    snprintf(output->temporary, sizeof output->temporary, ".tickline-%d-%" PRIx64, gettid(),
             tl_monotonic_ns());
}

static int check_temporary(struct tl_output *output, int result) {
    if (result >= 0) return 0;
    *output->temporary = '\0';
    return -errno;
}

/* A file with no name can be given one only through /proc. */
static int create(struct tl_output *output, mode_t mode) {
    output->fd = openat(output->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (output->fd >= 0 && !access(path_of(output->fd).text, F_OK)) return 0;
    tl_output_close_file(output);
    choose_temporary(output);
    output->fd = openat(output->folder, output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return check_temporary(output, output->fd);
}

static int open_beside(struct tl_output *output, char *target, mode_t mode) {
    char *name = target + (tl_basename(target) - target);
    if (!*name) return -ENOENT;
    if (strlen(name) >= sizeof output->name) return -ENAMETOOLONG;
    memcpy(output->name, name, strlen(name) + 1);
    *name = '\0';
    const char *folder = *target ? target : ".";
    output->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* A folder that cannot be listed cannot be locked, but can still be written to. */
    if (output->folder < 0) output->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = output->folder < 0 ? -errno : create(output, mode);
    if (result) tl_output_close(output);
    return result;
}

int tl_output_open(struct tl_output *output, const char *path, mode_t mode) {
    *output = TL_NO_OUTPUT;
    char target[PATH_MAX];
    struct stat status;
    if (stat(path, &status)) {
        if (errno != ENOENT) return -errno;
        snprintf(target, sizeof target, "%s", path);
        return open_beside(output, target, mode);
    }
    if (!S_ISREG(status.st_mode)) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return output->fd < 0 ? -errno : 0;
    }
    if (!realpath(path, target) || eaccess(target, W_OK)) return -errno;
    return open_beside(output, target, mode & (status.st_mode | S_IRUSR | S_IWUSR));
}

/* A lock on one byte of the folder, which stands for the name, needs no file and ends with its holder. A
 * folder takes only shared locks, so each claimant takes one and then looks for others. */
int tl_output_claim(const struct tl_output *output) {
    struct flock byte = {.l_start = (off_t)(tl_hash(0, output->name, strlen(output->name)) >> 2), .l_len = 1};
    for (int tries = 0; tries < CLAIM_TRIES; tries++) {
        struct flock other = byte;
        byte.l_type = F_RDLCK;
        other.l_type = F_WRLCK;
        if (fcntl(output->folder, F_OFD_SETLK, &byte) || fcntl(output->folder, F_OFD_GETLK, &other) ||
            other.l_type == F_UNLCK)
            return 0;
        /* Two claimants that come at once see each other, so back off for a random time. */
        byte.l_type = F_UNLCK;
        fcntl(output->folder, F_OFD_SETLK, &byte);
        usleep((useconds_t)(tl_monotonic_ns() % LONGEST_CLAIM_PAUSE_US));
    }
    return -EBUSY;
}

int tl_output_keep_earlier(const struct tl_output *output) {
    struct stat status;
    char old[sizeof output->name + sizeof ".old"];
    if (fstatat(output->folder, output->name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode) ||
        !status.st_size)
        return 0;
    snprintf(old, sizeof old, "%s.old", output->name);
    return renameat(output->folder, output->name, output->folder, old) ? -errno : 0;
}

static int give_name(const struct tl_output *output, const char *name) {
    return linkat(AT_FDCWD, path_of(output->fd).text, output->folder, name, AT_SYMLINK_FOLLOW);
}

int tl_output_publish(struct tl_output *output) {
    if (output->folder < 0) return 0;
    if (!*output->temporary) {
        if (!give_name(output, output->name)) return 0;
        /* Only a rename can replace a file, so the new one needs a temporary name first. */
        choose_temporary(output);
        int result = check_temporary(output, give_name(output, output->temporary));
        if (result) return result;
    }
    if (renameat(output->folder, output->temporary, output->folder, output->name)) return -errno;
    *output->temporary = '\0';
    return 0;
}

bool tl_output_is_gone(const struct tl_output *output) {
    struct stat status;
    return output->folder >= 0 && !fstat(output->fd, &status) && !status.st_nlink;
}

int tl_output_close_file(struct tl_output *output) {
    int result = output->fd >= 0 && close(output->fd) ? -errno : 0;
    if (*output->temporary) unlinkat(output->folder, output->temporary, 0);
    *output->temporary = '\0';
    output->fd = -1;
    return result;
}

int tl_output_close(struct tl_output *output) {
    int result = tl_output_close_file(output);
    if (output->folder >= 0) close(output->folder);
    *output = TL_NO_OUTPUT;
    return result;
}
