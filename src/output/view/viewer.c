#include "output/view/viewer.h"

#include "output/http/server.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t mask_ending_signals(int how) {
    sigset_t ends;
    sigemptyset(&ends);
    sigaddset(&ends, SIGINT);
    sigaddset(&ends, SIGTERM);
    sigaddset(&ends, SIGHUP);
    pthread_sigmask(how, &ends, NULL);
    return ends;
}

/* The browser runs as an orphan in a session of its own: the recorder must not wait for it, nor Ctrl-C end
 * it. */
static void open_browser(const char *url) {
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY") && !getenv("BROWSER")) return;
    pid_t child = fork();
    if (child > 0) waitpid(child, NULL, 0);
    if (child) return;
    mask_ending_signals(SIG_UNBLOCK);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) dup2(nothing, fd);
    if (setsid() >= 0 && !fork()) execlp("xdg-open", "xdg-open", url, NULL);
    _exit(0);
}

int tl_viewer_start(struct tl_viewer *viewer, void (*announce)(const char *url), struct tl_error *error) {
    int result = tl_server_open(viewer->port, &viewer->server, error);
    if (!result) result = tl_server_start(viewer->server, tl_answer_viewer, &viewer->files, error);
    if (result) return result;
    announce(tl_server_url(viewer->server));
    if (!viewer->no_open) open_browser(tl_server_ticket_url(viewer->server));
    return 0;
}

void tl_viewer_await_end(void) {
    mask_ending_signals(SIG_BLOCK);
}

void tl_viewer_wait(void) {
    sigset_t ends = mask_ending_signals(SIG_BLOCK);
    sigwait(&ends, &(int){0});
    /* A second signal ends the process at once, should a long query hold it up. */
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&ends, number) == 1) signal(number, SIG_DFL);
    mask_ending_signals(SIG_UNBLOCK);
}

void tl_viewer_release(struct tl_viewer *viewer) {
    tl_server_close(viewer->server);
    tl_watched_file_close(viewer->files.capture);
    tl_watched_file_close(viewer->files.baseline);
}
