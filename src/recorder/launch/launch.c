#include "recorder/launch/launch.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A byte on the channel lets the child go. It answers with an errno, or by the exec closing its end. */
static _Noreturn void be_child(int channel, const char *path, char *const *arguments,
                               char *const *environment) {
    char go = 0;
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
        /* Unlike execve, it gives a script with no #! line to the shell. */
        execvpe(path, arguments, environment);
        int code = errno;
        send(channel, &code, sizeof code, MSG_NOSIGNAL);
    }
    _exit(1);
}

int tl_launch_hold(struct tl_launch *launch, const char *path, char *const *arguments,
                   char *const *environment, struct tl_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return TL_FAIL(error, EMFILE, "cannot start %s: %s", path, strerror(errno));
    *launch = (struct tl_launch){path, fork(), ends[0]};
    int code = errno;
    if (launch->pid <= 0) close(ends[0]);
    if (launch->pid == 0) be_child(ends[1], path, arguments, environment);
    close(ends[1]);
    return launch->pid < 0 ? TL_FAIL(error, code, "cannot start %s: %s", path, strerror(code)) : 0;
}

void tl_launch_cancel(struct tl_launch *launch) {
    close(launch->channel);
    TEMP_FAILURE_RETRY(waitpid(launch->pid, NULL, 0));
}

int tl_launch_release(struct tl_launch *launch, struct tl_error *error) {
    int code = 0;
    ssize_t size = send(launch->channel, "", 1, MSG_NOSIGNAL);
    if (size > 0) size = TEMP_FAILURE_RETRY(read(launch->channel, &code, sizeof code));
    if (size == 0) {
        close(launch->channel);
        return 0;
    }
    tl_launch_cancel(launch);
    if (size < 0)
        return TL_FAIL(error, EINTR, "cannot run %s: it was killed before it started", launch->path);
    if (code == ENOENT && access(launch->path, F_OK) == 0)
        return TL_FAIL(error, code, "cannot run %s: the interpreter that it names does not exist",
                       launch->path);
    return TL_FAIL(error, code, "cannot run %s: %s", launch->path, strerror(code));
}
