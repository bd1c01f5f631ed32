/* Notices descendants of a running process that have no perf events. The kernel hands those down early in a
 * fork, so a child is missed if its fork began before the attach and ended after the last listing. Any
 * thread. */
#ifndef TL_RECORDER_SOURCES_PERF_CENSUS_H
#define TL_RECORDER_SOURCES_PERF_CENSUS_H

#include "core/base/map.h"
#include "recorder/sources/perf/following.h"

struct tl_census {
    pthread_mutex_t lock;
    struct tl_map processes; /* by pid */
};

void tl_census_start(struct tl_census *census, const struct tl_following *following);
void tl_census_note(struct tl_census *census, const tl_perf_records *perf_records);
/* Lists those that have run. Each that stays unheard of is missing. */
void tl_census_take(struct tl_census *census, uint32_t pid);
/* With the sink's lock, once all is noted. */
void tl_census_warn(const struct tl_census *census, struct tl_sink *sink);
void tl_census_release(struct tl_census *census);

#endif
