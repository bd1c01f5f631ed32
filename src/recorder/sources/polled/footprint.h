/* Finds the pages of a process that are ours: rings, stubs, the agent's tables, our libraries, and the
 * private copies of code that patching has made. */
#ifndef TL_RECORDER_SOURCES_POLLED_FOOTPRINT_H
#define TL_RECORDER_SOURCES_POLLED_FOOTPRINT_H

#include "core/protocol/agent_memory.h"
#include "core/ring/arena.h"
#include "recorder/system/proc.h"

/* From /proc/PID/status, in bytes. All are 0 for a process that is ending. */
struct tl_memory_status {
    int64_t size, code_size, resident, peak, shared;
};

struct tl_memory_status tl_memory_status_of(uint32_t tid);

struct tl_own_use {
    int64_t bytes, faults;
};

struct tl_own_range {
    uint64_t start, size;
    bool is_arena;
};

/* Of one program image. All zeros is a new one. */
struct tl_footprint {
    struct tl_own_use use; /* as last counted */
    bool is_guest;
    bool is_settled; /* the agent, if there is one, had placed its first hooks */
    uint64_t released_bytes;

    TL_ARRAY(struct tl_own_range) ranges; /* those that grow */
    struct tl_own_use patches;
    uint64_t agent_memory; /* the address of a struct tl_agent_memory, or 0 */
    struct tl_memory_status listed;
    int64_t whole_arena_bytes; /* in any process, at the last count */
    uint64_t listed_ns, due_ns;
};

struct tl_footprint_subject {
    const struct tl_arena_view *view;
    uint32_t tid;
    bool is_forked; /* and has not had an exec, so that it got its first pages without faults */
    struct tl_memory_status status;
};

/* False if there is no telling just now: hooks are being placed, or it would take too much time. */
bool tl_footprint_count(struct tl_footprint *footprint, const struct tl_footprint_subject *subject);
/* For a guest that can no longer be looked into: the last count, and all that the arena has grown since. */
struct tl_own_use tl_footprint_at_most(const struct tl_footprint *footprint,
                                       const struct tl_arena_view *view);
/* Leaves a new one. */
void tl_footprint_reset(struct tl_footprint *footprint);

#endif
