#include "recorder/connect/remote.h"

#include "core/base/files.h"
#include "recorder/connect/client.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

static int catch_interrupts(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* timeout(1) signals both its child and its group, which must count as one. */
static int take_interrupt(int interrupts) {
    struct signalfd_siginfo taken[3];
    usleep(20000);
    return read(interrupts, taken, sizeof taken) > 0 ? 0 : -EINTR;
}

/* The first interrupt ends the capturing, and a second the wait for its data. */
static int capture(struct tl_connection *client, const struct tl_remote_request *request, int fd,
                   struct tl_error *error) {
    int status = tl_connection_start(client, request->host, request->port, error);
    if (status) return status;
    request->started(request->address);
    status = tl_connection_wait(client, request->duration_ns, error);
    if (status == -EINTR) status = take_interrupt(client->interrupts);
    return status ? status : tl_connection_fetch(client, fd, error);
}

int tl_remote_capture(const struct tl_remote_request *request, int *received, struct tl_error *error) {
    *received = -1;
    int fd = tl_scratch_file();
    if (fd < 0)
        return TL_FAIL(error, -fd, "no file can be made in %s: %s", tl_scratch_directory(), strerror(-fd));
    struct tl_connection client = {request->address, request->timeout_ns, catch_interrupts(), .socket = -1};
    int status = capture(&client, request, fd, error);
    if (client.socket >= 0) close(client.socket);
    close(client.interrupts);
    if (client.received)
        *received = fd;
    else
        close(fd);
    return status;
}
