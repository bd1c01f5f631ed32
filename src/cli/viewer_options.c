#include "cli/viewer_options.h"

#include "output/text/terminal.h"
#include "recorder/system/descriptors.h"

int tl_take_viewer_option(struct tl_viewer *viewer, const struct tl_arguments *arguments,
                          const struct tl_given_option *option) {
    viewer->no_open |= option->id == TL_OPTION_NO_OPEN;
    if (option->id != TL_OPTION_PORT) return 0;
    uint64_t port = 0;
    if (tl_option_count(arguments, option, &port)) return TL_EXIT_USAGE;
    if (port > UINT16_MAX) return tl_usage_error(arguments->command, "--port can be at most %d", UINT16_MAX);
    viewer->port = (uint16_t)port;
    return 0;
}

int tl_start_viewer(struct tl_viewer *viewer, void (*announce)(const char *url)) {
    tl_descriptors_reserve_standard();
    struct tl_error error;
    return tl_viewer_start(viewer, announce, &error) ? tl_report_failure(&error) : 0;
}
