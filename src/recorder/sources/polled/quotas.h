/* Watches the cgroups of the program's processes and their ancestors, and writes when their quotas throttled
 * them. One thread at a time. */
#ifndef TL_RECORDER_SOURCES_POLLED_QUOTAS_H
#define TL_RECORDER_SOURCES_POLLED_QUOTAS_H

#include "core/base/intern.h"
#include "recorder/ingest/sink.h"

/* Set `sink`, and zero the rest. */
struct tl_quotas {
    struct tl_sink *sink;
    TL_ARRAY(struct tl_quota_group) groups;
    struct tl_intern paths; /* the number of each is one more than its group's index */
    TL_ARRAY(struct tl_quota_member) members;
    struct tl_map places; /* by pid: one more than the member's index */
    bool has_leavers;
};

/* The process has run, for `cpu_ns` in all, and so may have changed its cgroup. */
void tl_quotas_see(struct tl_quotas *quotas, uint32_t pid, uint64_t cpu_ns);
/* The process has ended. It counts for one more poll, which may find its last throttling. */
void tl_quotas_leave(struct tl_quotas *quotas, uint32_t pid);
void tl_quotas_poll(struct tl_quotas *quotas);
void tl_quotas_release(struct tl_quotas *quotas);

#endif
