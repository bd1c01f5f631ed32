/* The records of a runtime: objects, collections, its heap and its files. */
#include "core/ingest/managed.h"

#include "core/base/compiler.h"

#include <tickline/runtime.h>

static const struct edge {
    enum tl_gc_phase phase;
    bool starts, ends;
} edges[] = {
    [TICKLINE_GC_START] = {TL_GC_COLLECTION, .starts = true},
    [TICKLINE_GC_END] = {TL_GC_COLLECTION, .ends = true},
    [TICKLINE_GC_MARK_START] = {TL_GC_MARK, .starts = true},
    [TICKLINE_GC_MARK_END] = {TL_GC_MARK, .ends = true},
    [TICKLINE_GC_SWEEP_START] = {TL_GC_SWEEP, .starts = true},
    [TICKLINE_GC_SWEEP_END] = {TL_GC_SWEEP, .ends = true},
    [TICKLINE_GC_STOPPING] = {TL_GC_PAUSE, .starts = true},
    [TICKLINE_GC_RESTARTED] = {TL_GC_PAUSE, .ends = true},
};

/* Returns true once `event` holds a whole phase. Generations may be collected at once, but share their
 * pauses. */
static bool take_gc_edge(struct tl_ingested_thread *thread, struct tl_event *event, const uint64_t words[2]) {
    if (words[0] >= TL_COUNT(edges)) return false;
    struct edge edge = edges[words[0]];
    uint64_t row = edge.phase == TL_GC_PAUSE ? 0 : TL_MIN(words[1], TL_COUNT(thread->gc_starts) - 1);
    uint64_t *after_start = &thread->gc_starts[row][edge.phase];
    if (edge.starts) *after_start = event->time + 1;
    /* A concurrent collection that another thread began still counts, with no duration. */
    if (!edge.ends || (!*after_start && edge.phase != TL_GC_COLLECTION)) return false;
    if (*after_start) event->duration = event->time - TL_MIN(*after_start - 1, event->time);
    *after_start = 0;
    event->time -= event->duration;
    event->kind = TL_EVENT_GC_PHASE;
    event->gc = (struct tl_gc_event){edge.phase, (uint32_t)words[1]};
    return true;
}

void tl_ingester_take_managed(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                              struct tl_event event, uint32_t tag, const uint64_t words[2],
                              const char *text) {
    uint32_t number = tag % TL_MAX_SITES;
    switch (tag >> TL_SITE_BITS) {
    case TL_SLOT_OBJECT:
        event.kind = TL_EVENT_ALLOCATION;
        event.allocation = (struct tl_allocation_event){.action = TL_ALLOCATED_MANAGED,
                                                        .address = words[0],
                                                        .size = words[1],
                                                        .type = tl_source_site(&ingester->source, number)};
        break;
    case TL_SLOT_GC_PHASE:
        if (!take_gc_edge(thread, &event, words)) return;
        break;
    case TL_SLOT_MANAGED_HEAP:
        event.kind = TL_EVENT_HEAP_SIZE;
        event.heap = (struct tl_heap_size_event){words[0], words[1]};
        break;
    case TL_SLOT_MANAGED_IO:
        if (ingester->options.records_io) return;
        event.kind = TL_EVENT_IO;
        event.io = (struct tl_io_event){
            .operation = number ? TL_IO_READ : TL_IO_WRITE, .bytes = words[0], .path = text};
        if (words[1] >= ingester->source.origin && words[1] - ingester->source.origin < event.time)
            event.duration = event.time - (words[1] - ingester->source.origin);
        event.time -= event.duration;
        break;
    default: return; /* TL_SLOT_MANAGED_THREAD only serves to put the thread in the capture */
    }
    tl_write_event(ingester->writer, &event);
}
