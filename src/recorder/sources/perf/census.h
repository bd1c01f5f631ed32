/* Notices descendants of a running process that have no perf events. The kernel hands those down early in a
 * fork, so a child is missed if its fork began before the attach and ended after the last listing. Any
 * thread. */
#ifndef TL_RECORDER_SOURCES_PERF_CENSUS_H
#define TL_RECORDER_SOURCES_PERF_CENSUS_H

#include "core/base/map.h"
#include "recorder/sources/perf/following.h"

struct tl_census {
    pthread_mutex_t lock;    /* guards the map; no other lock is held with it */
    struct tl_map processes; /* by pid: whether any record has come from it */
};

void tl_census_start(struct tl_census *census, const struct tl_following *following);
/* Notes which processes appear in these records. */
void tl_census_note(struct tl_census *census, const tl_perf_records *records);
/* Lists the descendants of `pid` that have run. Any that never appears in a record has no events. */
void tl_census_take(struct tl_census *census, uint32_t pid);
/* Call it with the sink's lock, after the last records are noted. */
void tl_census_warn(const struct tl_census *census, struct tl_sink *sink);
void tl_census_release(struct tl_census *census);

#endif
