/* What the parts of a cut share. Times are the original's ticks, until tl_cut_time moves them. */
#ifndef TL_OUTPUT_EXPORT_CUT_JOB_H
#define TL_OUTPUT_EXPORT_CUT_JOB_H

#include "core/base/map.h"
#include "core/format/tick/writer.h"
#include "output/export/cut.h"

struct tl_cut {
    const struct tl_capture *capture;
    const struct tl_selection *selection;
    struct tl_writer *writer;
    struct tl_map threads;       /* from old ids to new ones, which have no gaps */
    struct tl_map named_threads; /* the same for those that are left out, and that a wait or a wake names */
    uint64_t length;             /* of the new capture so far */
};

static inline bool tl_cut_has_range(const struct tl_cut *cut) {
    return cut->selection->since || cut->selection->until != UINT64_MAX;
}

/* What came before the range happens at its start. */
static inline uint64_t tl_cut_time(const struct tl_cut *cut, uint64_t time) {
    return time - TL_MIN(time, cut->selection->since);
}

/* A thread's id in the new capture; 0 if it is left out. */
static inline uint32_t tl_cut_thread(const struct tl_cut *cut, uint32_t thread) {
    return cut->selection->threads ? (uint32_t)tl_map_get(&cut->threads, thread) : thread;
}

void tl_cut_spans(struct tl_cut *cut);
void tl_cut_events(struct tl_cut *cut);

#endif
