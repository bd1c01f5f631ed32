#include "cli/viewer_options.h"
#include "output/text/terminal.h"

enum { BASELINE = 1 };

static int open_file(const char *path, struct tl_watched_file **file) {
    struct tl_error error;
    return tl_watched_file_open(path, file, &error) ? tl_report_failure(&error) : 0;
}

static void announce(const char *url) {
    puts(url);
    fflush(stdout);
    tl_complain("serving the viewer; Ctrl-C ends it");
}

static int run(struct tl_arguments *arguments) {
    struct tl_viewer viewer = {0};
    const char *path = arguments->operands[0] ? arguments->operands[0] : TL_DEFAULT_CAPTURE;
    const char *baseline = NULL;
    int status = 0;
    for (const struct tl_given_option *option = arguments->options; option->id && !status; option++) {
        if (option->id == BASELINE) baseline = option->value;
        status = tl_take_viewer_option(&viewer, arguments, option);
    }
    if (!status) status = open_file(path, &viewer.files.capture);
    if (!status && baseline) status = open_file(baseline, &viewer.files.baseline);
    if (!status) tl_viewer_await_end();
    if (!status) status = tl_start_viewer(&viewer, announce);
    if (!status) tl_viewer_wait();
    tl_viewer_release(&viewer);
    return status;
}

static const struct tl_option options[] = {
    {BASELINE, "baseline", 0, "OLD", "an earlier capture, to show the difference from"},
    TL_VIEWER_OPTIONS,
    {0},
};

static const struct tl_example examples[] = {
    {"tickline view", "open " TL_DEFAULT_CAPTURE " in the browser"},
    {"tickline view new.tick --baseline old.tick", "and colour the flame graph by what changed"},
    {"tickline view --port 8080 --no-open", "on a server, behind 'ssh -L 8080:127.0.0.1:8080'"},
    {0},
};

const struct tl_command tl_view_command = {
    .name = "view",
    .operands = "[FILE]",
    .summary = "Show the timeline, tables and flame graphs in a browser",
    .options = options,
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
