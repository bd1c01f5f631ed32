/* What `view` and `record --view` share: --port and --no-open, and starting the viewer. */
#ifndef TL_CLI_VIEWER_OPTIONS_H
#define TL_CLI_VIEWER_OPTIONS_H

#include "cli/commands.h"
#include "output/view/viewer.h"

/* These lie above any command's own option ids. */
enum { TL_OPTION_PORT = 1100, TL_OPTION_NO_OPEN };

// clang-format off
#define TL_VIEWER_OPTIONS                                                                                    \
    {TL_OPTION_PORT, "port", 0, "N", "serve the viewer on this port of 127.0.0.1, instead of a free one"},   \
    {TL_OPTION_NO_OPEN, "no-open", 0, NULL, "print the viewer's address, and open no browser"}
// clang-format on

/* Each returns 0, or says what is wrong and returns the exit status. The first ignores other options. */
int tl_take_viewer_option(struct tl_viewer *viewer, const struct tl_arguments *arguments,
                          const struct tl_given_option *option);
int tl_start_viewer(struct tl_viewer *viewer, void (*announce)(const char *url));

#endif
