#include "guest/listen/prof_dump.h"

#include <easy/details/library.h>
#include <errno.h>
#include <string.h>

uint32_t tickline_easy_dump(const char *path) {
    tl_prof_settings.is_drop_in = true;
    int64_t result = tickline_dump_easy(path);
    if (result >= 0) return (uint32_t)result;
    tl_prof_complain("cannot write %s: %s", path ? path : "a file with no name", strerror((int)-result));
    return 0;
}

void tickline_easy_listen(uint16_t port) {
    tl_prof_settings.is_drop_in = true;
    int result = tickline_listen_start(NULL, port);
    if (result == -EINVAL)
        tl_prof_complain("cannot listen: TICKLINE_LISTEN_ADDRESS is not a numeric address");
    else if (result && result != -EALREADY)
        tl_prof_complain("cannot listen on port %u: %s", port, strerror(-result));
}

void tickline_easy_set_tracing(bool enabled) {
    tl_prof_settings.skips_switch_log = !enabled;
}

bool tickline_easy_is_tracing(void) {
    return !tl_prof_settings.skips_switch_log;
}

/* An earlier path is never freed, as another thread may be reading it. */
void tickline_easy_set_switch_log(const char *path) {
    if (!path) path = "";
    char *copy = strcmp(path, tl_prof_switch_log()) != 0 ? strdup(path) : NULL;
    if (copy) tl_prof_settings.switch_log = copy;
}

const char *tickline_easy_switch_log(void) {
    return tl_prof_switch_log();
}
