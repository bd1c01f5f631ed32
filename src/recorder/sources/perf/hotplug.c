#include "recorder/sources/perf/hotplug.h"

void tl_hotplug_watch(struct tl_hotplug *hotplug, struct tl_perf *perf, struct tl_intake *intake) {
    struct tl_cpus cpus = perf->cpus;
    tl_cpus_add_online(&cpus, &hotplug->online);
    if (tl_cpus_count(&cpus) == tl_cpus_count(&perf->cpus)) return;
    struct tl_following following = {.first_ring = perf->rings.count};
    tl_intake_lock(intake);
    hotplug->has_failed |= tl_perf_add_cpus(perf, &cpus) != 0;
    tl_following_open(&following, perf);
    tl_intake_unlock(intake);
    hotplug->has_failed |= following.left_out != 0;
    tl_following_start(&following, perf, intake);
    TL_PUSH(&hotplug->followings, following);
}

void tl_hotplug_warn(const struct tl_hotplug *hotplug, struct tl_sink *sink) {
    if (hotplug->has_failed)
        tl_sink_warn(sink,
                     "CPUs came online during the recording and could not all be followed, so time on them "
                     "has no samples and may count as waiting; raise ulimit -l and -n");
}

void tl_hotplug_close(struct tl_hotplug *hotplug) {
    TL_EACH (following, &hotplug->followings) tl_following_close(following);
    TL_RELEASE(&hotplug->followings);
    tl_proc_close(&hotplug->online);
}
