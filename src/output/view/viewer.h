/* Serves the viewer, for `view` and for `record --view`. */
#ifndef TL_OUTPUT_VIEW_VIEWER_H
#define TL_OUTPUT_VIEW_VIEWER_H

#include "core/base/error.h"
#include "output/view/routes.h"

/* Start with all zeros. It must not move while it serves. */
struct tl_viewer {
    struct tl_shown_files files; /* tl_viewer_release closes them */
    uint16_t port;
    bool no_open;
    struct tl_server *server;
};

/* Starts the server's threads, gives the URL to `announce`, and then opens the browser. */
int tl_viewer_start(struct tl_viewer *viewer, void (*announce)(const char *url), struct tl_error *error);
/* From now on Ctrl-C, SIGTERM or SIGHUP ends tl_viewer_wait, and not the process. */
void tl_viewer_await_end(void);
void tl_viewer_wait(void);
void tl_viewer_release(struct tl_viewer *viewer);

#endif
