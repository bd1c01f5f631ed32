/* The kernel adds a child's count to its parent's when it is reaped, and leaves out send, recv and splice. So
 * each process gives just a lower bound, for itself and its descendants together. */
#include "reader/analysis/events/io_unseen.h"

#include "core/base/map.h"
#include "core/capture/chunk_reader.h"
#include "core/format/tick/heap_marks.h"
#include "core/format/tick/polled_counters.h"
#include "reader/analysis/events/readings.h"

#include <stdlib.h>
#include <string.h>

enum { LOADERS_BYTES = 64 << 10, EDGES_PERCENT = 5 };

/* The byte counts of one pid, through all its execs. `recorded` and `unseen` come to include descendants. */
struct pid_bytes {
    size_t parent;
    bool is_older; /* it began before the capture, so its count may not start at 0 */
    uint64_t counted, recorded, unseen;
};

struct tree {
    const struct tl_capture *capture;
    TL_ARRAY(struct pid_bytes) pids; /* parents first; the first is the parent of those with no known one */
    struct tl_map places;            /* an index + 1, by pid */
};

static struct pid_bytes *bytes_of_process(const struct tree *tree, uint32_t process) {
    uint64_t place = tl_map_get(&tree->places, tl_capture_process(tree->capture, process)->pid);
    return &tree->pids.items[place ? place - 1 : 0];
}

static int by_start(const void *left, const void *right) {
    const struct tl_process_record *a = left, *b = right;
    return a->start != b->start ? TL_COMPARE(a->start, b->start) : TL_COMPARE(a->id, b->id);
}

static struct tree tree_of(const struct tl_capture *capture) {
    struct tree tree = {.capture = capture};
    TL_ARRAY(struct tl_process_record) processes = {0};
    TL_EACH (process, &tl_capture_catalog(capture)->processes) TL_PUSH(&processes, *process);
    TL_SORT(&processes, by_start);
    TL_EACH (process, &processes) {
        if (tl_map_get(&tree.places, process->pid)) continue;
        uint64_t parent = tl_map_get(&tree.places, process->parent_pid);
        TL_PUSH(&tree.pids, (struct pid_bytes){parent ? parent - 1 : 0, .is_older = !process->start});
        tl_map_set(&tree.places, process->pid, tree.pids.count);
    }
    TL_RELEASE(&processes);
    return tree;
}

static void add_counts(struct tree *tree, const struct tl_counter_stats *counters, enum tl_polled kind) {
    const struct tl_polled_name *name = tl_polled_name(kind);
    TL_EACH (summary, &counters->counters) {
        const struct tl_counter_record *counter = summary->counter;
        if (strcmp(counter->category, name->category) != 0 || strcmp(counter->name, name->name) != 0)
            continue;
        struct pid_bytes *node = bytes_of_process(tree, counter->process);
        long double bytes = summary->extremes.max - (node->is_older ? summary->extremes.min : 0);
        if (bytes > 0 && bytes < (long double)INT64_MAX) node->counted += (uint64_t)bytes;
    }
}

static uint64_t unseen_of(const struct tl_capture *capture, const struct tl_io_stats *stats,
                          const struct tl_counter_stats *counters, enum tl_polled kind) {
    struct tree tree = tree_of(capture);
    if (!tree.pids.count) return 0;
    add_counts(&tree, counters, kind);
    TL_EACH (bytes, &stats->processes)
        bytes_of_process(&tree, (uint32_t)(bytes - stats->processes.items))->recorded +=
            kind == TL_POLLED_READ ? bytes->read : bytes->written;
    uint64_t counted = 0;
    TL_EACH (node, &tree.pids) counted += node->counted;
    for (size_t i = tree.pids.count; i--;) {
        struct pid_bytes *node = &tree.pids.items[i], *parent = &tree.pids.items[node->parent];
        node->unseen = TL_MAX(node->unseen, node->counted - TL_MIN(node->recorded, node->counted));
        if (!i) break;
        parent->recorded += node->recorded;
        parent->unseen += node->unseen;
    }
    struct pid_bytes all = tree.pids.items[0];
    /* What a child of vfork does is recorded as its parent's. */
    all.unseen = TL_MIN(all.unseen, counted - TL_MIN(all.recorded, counted));
    uint64_t explained = all.recorded / 100 * EDGES_PERCENT;
    if (kind == TL_POLLED_READ) explained += tree.pids.count * LOADERS_BYTES;
    TL_RELEASE(&tree.pids);
    tl_map_release(&tree.places);
    return all.unseen > explained ? all.unseen : 0;
}

struct tl_io_bytes tl_io_unseen(const struct tl_capture *capture, const struct tl_io_stats *stats) {
    struct tl_chunk_run flight = tl_capture_chunks(capture, TL_CHUNK_TOTALS);
    if (!tl_capture_metadata(capture, TL_IO_KEY) || flight.begin != flight.end ||
        tl_capture_health(capture).cut_off)
        return (struct tl_io_bytes){0};
    struct tl_counter_stats counters = tl_counter_stats_of(capture, &TL_SELECT_ALL);
    struct tl_io_bytes unseen = {unseen_of(capture, stats, &counters, TL_POLLED_READ),
                                 unseen_of(capture, stats, &counters, TL_POLLED_WRITTEN)};
    TL_RELEASE(&counters.counters);
    return unseen;
}
