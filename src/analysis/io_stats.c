#include "analysis/io_stats.h"

#include "base/map.h"
#include "base/text.h"
#include "capture/event_walk.h"

#include <stdlib.h>
#include <string.h>

static void add(struct tl_io_figures *figures, const struct tl_event *event) {
    const struct tl_io_event *io = &event->io;
    figures->reads += io->operation == TL_IO_READ;
    figures->writes += io->operation == TL_IO_WRITE;
    figures->syncs += io->operation == TL_IO_SYNC;
    if (io->operation == TL_IO_READ) figures->read_bytes += io->bytes;
    if (io->operation == TL_IO_WRITE) figures->written_bytes += io->bytes;
    figures->errors += io->error != 0;
    if (io->error) figures->last_error = io->error;
    figures->time += event->duration;
    if (event->duration < figures->slowest) return;
    figures->slowest = event->duration;
    figures->slowest_start = event->time;
    figures->slowest_thread = event->thread;
    figures->slowest_operation = io->operation;
}

static struct tl_io_figures *row_for(struct tl_io_stats *stats, struct tl_map *places, const char *path) {
    static const char others[] = "[other paths]";
    uint64_t key = tl_hash_bytes(0, path, strlen(path));
    if (stats->paths.count >= TL_MAX_IO_PATHS && !tl_map_get(places, key)) {
        path = others;
        key = tl_hash_bytes(0, others, sizeof others - 1);
    }
    size_t place = tl_map_get(places, key);
    if (place && stats->paths.items) return &stats->paths.items[place - 1];
    TL_PUSH(&stats->paths, (struct tl_io_figures){.path = tl_strdup(path)});
    tl_map_set(places, key, stats->paths.count);
    return &TL_LAST(&stats->paths);
}

static int compare_rows(const void *left, const void *right) {
    const struct tl_io_figures *a = left;
    const struct tl_io_figures *b = right;
    return a->time != b->time ? TL_COMPARE(b->time, a->time) : strcmp(a->path, b->path);
}

struct tl_io_stats tl_io_stats_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    struct tl_io_stats stats = {0};
    struct tl_map places = {0};
    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(TL_EVENT_IO));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        if (event->io.operation > TL_IO_SYNC) continue;
        add(&stats.all, event);
        add(row_for(&stats, &places, event->io.path), event);
    }
    tl_event_walk_free(walk);
    tl_map_release(&places);
    TL_SORT(&stats.paths, compare_rows);
    return stats;
}

void tl_io_stats_release(struct tl_io_stats *stats) {
    TL_EACH (row, &stats->paths) tl_free(row->path);
    TL_RELEASE(&stats->paths);
}
