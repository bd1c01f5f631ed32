/* Serves the viewer, for `view` and for `record --view`. */
#ifndef TL_CLI_VIEWER_H
#define TL_CLI_VIEWER_H

#include "cli/commands.h"
#include "output/view/routes.h"

/* Above any command's own ids. */
enum { TL_OPTION_PORT = 1100, TL_OPTION_NO_OPEN };

// clang-format off
#define TL_VIEWER_OPTIONS                                                                                    \
    {TL_OPTION_PORT, "port", 0, "N", "serve the viewer on this port of 127.0.0.1, instead of a free one"},   \
    {TL_OPTION_NO_OPEN, "no-open", 0, NULL, "print the viewer's address, and open no browser"}
// clang-format on

/* Start with all zeros. It must not move while it serves. */
struct tl_viewer {
    struct tl_shown_files files; /* its own */
    uint16_t port;
    bool no_open;
    struct tl_server *server;
};

/* Each returns 0, or says what is wrong and returns the exit status. Other options are passed over. */
int tl_viewer_take_option(struct tl_viewer *viewer, const struct tl_arguments *arguments,
                          const struct tl_given_option *option);
/* Gives the URL to `announce`, and then opens the browser. */
int tl_viewer_start(struct tl_viewer *viewer, void (*announce)(const char *url));
/* From now on Ctrl-C, SIGTERM or SIGHUP ends tl_viewer_wait, and not the process. */
void tl_viewer_await_end(void);
void tl_viewer_wait(void);
void tl_viewer_release(struct tl_viewer *viewer);

#endif
