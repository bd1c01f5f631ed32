/* Follows the program and its descendants through /proc, and tells which of them have run. A process that has
 * not run costs one system call, and only a few of those that have long been idle are looked at in one poll.
 */
#ifndef TL_RECORDER_SOURCES_POLLED_DESCENDANTS_H
#define TL_RECORDER_SOURCES_POLLED_DESCENDANTS_H

#include "core/base/map.h"
#include "recorder/system/lineage.h"

#include <time.h>

struct tl_descendant {
    uint32_t pid;
    uint64_t cpu_ns;
    uint64_t seen_ns;   /* when it was last known to exist */
    int64_t start_time; /* in ticks of the user's clock since the boot */
    bool is_gone;       /* as it leaves; else it has ended or lives on, and has just been visited */
    tl_task_ids tids;   /* as last listed */
    void *state;        /* the visitor's; NULL at first */

    clockid_t clock;
    struct tl_proc_file stat;
    uint64_t ran_ns, list_at_ns;
    bool may_have_forked;
    bool was_left; /* it stays known until it is reaped, or a poll would take it for a new process */
};

struct tl_descendant_visitor {
    /* `has_run` is since the last visit. */
    void (*visit)(void *context, struct tl_descendant *process, bool has_run);
    /* Frees its state. */
    void (*leave)(void *context, struct tl_descendant *process);
    void *context;
};

struct tl_descendants {
    struct tl_descendant_visitor visitor;
    struct tl_lineage *lineage;
    TL_ARRAY(struct tl_descendant) processes;
    struct tl_map known; /* their pids */
    size_t idle_turn;
    uint64_t cpu_ns; /* the sum over all that it has seen */
};

void tl_descendants_begin(struct tl_descendants *descendants, uint32_t program, struct tl_lineage *lineage,
                          struct tl_descendant_visitor visitor);
/* Returns how many had run. */
size_t tl_descendants_poll(struct tl_descendants *descendants);
/* Visits and leaves one of our children that has ended. */
void tl_descendants_part_with(struct tl_descendants *descendants, uint32_t pid);
/* Visits and leaves all. */
void tl_descendants_end(struct tl_descendants *descendants);

#endif
