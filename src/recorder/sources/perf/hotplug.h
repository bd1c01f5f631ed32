/* Follows the program onto CPUs that come online while it is recorded. Only the reader thread watches for
 * them. */
#ifndef TL_RECORDER_SOURCES_PERF_HOTPLUG_H
#define TL_RECORDER_SOURCES_PERF_HOTPLUG_H

#include "recorder/sources/perf/following.h"

/* All zeros is a new one. */
struct tl_hotplug {
    struct tl_proc_file online;
    TL_ARRAY(struct tl_following) followings;
    bool has_failed;
};

void tl_hotplug_watch(struct tl_hotplug *hotplug, struct tl_perf *perf, struct tl_intake *intake);
/* Call it with the sink's lock. */
void tl_hotplug_warn(const struct tl_hotplug *hotplug, struct tl_sink *sink);
void tl_hotplug_close(struct tl_hotplug *hotplug);

#endif
