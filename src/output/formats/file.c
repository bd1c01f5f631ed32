/* Puts an export in its place: a file that appears only when it is whole, or a stream. */
#include "output/formats/formats.h"

#include "core/base/files.h"
#include "core/base/replace.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct tl_output *volatile unfinished;

static void remove_and_die(int signal) {
    if (unfinished) unlinkat(unfinished->folder, unfinished->temporary, 0);
    raise(signal);
}

static void remove_if_killed(const struct tl_output *output) {
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    unfinished = output;
    for (size_t i = 0; i < TL_COUNT(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) || action.sa_handler == SIG_IGN) continue;
        action = (struct sigaction){.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};
        sigaction(signals[i], &action, NULL);
    }
}

static int copy(int from, int to) {
    char bytes[1 << 16];
    for (off_t offset = 0;;) {
        ssize_t size = pread(from, bytes, sizeof bytes, offset);
        if (size <= 0) return size ? -errno : 0;
        int status = tl_write_all(to, bytes, (size_t)size);
        if (status) return status;
        offset += size;
    }
}

/* For a pipe or a device, which cannot seek. */
static int write_stream(const struct tl_export_job *job, int fd, struct tl_error *error) {
    int scratch = tl_scratch_file();
    if (scratch < 0)
        return TL_FAIL(error, -scratch, "no file can be made in %s: %s", tl_scratch_directory(),
                       strerror(-scratch));
    int status = job->format->write(job, scratch, error);
    if (!status) status = copy(scratch, fd);
    close(scratch);
    return status;
}

/* An export tells what its capture does, so it is no less private. */
static mode_t mode_for(const char *source) {
    struct stat status;
    return TL_CAPTURE_MODE | (stat(source, &status) ? 0 : status.st_mode & DEFFILEMODE);
}

int tl_export_to_file(const struct tl_export_job *job, const char *path, struct tl_error *error) {
    *error->message = '\0';
    struct tl_output output = {.fd = STDOUT_FILENO, .folder = -1};
    /* Opening /dev/stdout fails on another user's pipe, and would replace a file that is appended to. */
    bool is_standard = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
    int status = is_standard ? 0 : tl_output_open(&output, path, mode_for(job->source));
    remove_if_killed(&output);
    if (!status)
        status = output.folder >= 0 ? job->format->write(job, output.fd, error)
                                    : write_stream(job, output.fd, error);
    remove_if_killed(NULL);
    if (!status) status = tl_output_publish(&output);
    int closed = tl_output_close(&output);
    if (!status) status = closed;
    if (status && !*error->message) tl_describe(error, "%s", strerror(-status));
    return status;
}
