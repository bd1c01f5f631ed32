#include "reader/analysis/events/io_stats.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/capture/event_walk.h"

#include <stdlib.h>
#include <string.h>

static void add(struct tl_io_figures *figures, const struct tl_event *event) {
    const struct tl_io_event *io = &event->io;
    figures->unfinished += io->error == TL_IO_UNFINISHED;
    if (io->error == TL_IO_UNFINISHED) return;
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

static struct tl_io_figures *row_for(struct tl_io_stats *stats, struct tl_intern *places, const char *path) {
    size_t place = tl_intern_get(places, tl_text_key(path));
    if (!place && stats->paths.count >= TL_MAX_IO_PATHS) path = "[other paths]";
    if (!place) place = tl_intern(places, tl_text_key(path));
    if (!stats->paths.count || place > stats->paths.count)
        TL_PUSH(&stats->paths, (struct tl_io_figures){.path = tl_strdup(path)});
    return &stats->paths.items[place - 1];
}

static void add_to_process(struct tl_io_stats *stats, const struct tl_event *event) {
    struct tl_io_bytes *bytes =
        &stats->processes.items[event->process < stats->processes.count ? event->process : 0];
    if (event->io.operation == TL_IO_READ) bytes->read += event->io.bytes;
    if (event->io.operation == TL_IO_WRITE) bytes->written += event->io.bytes;
}

static int compare_rows(const void *left, const void *right) {
    const struct tl_io_figures *a = left;
    const struct tl_io_figures *b = right;
    return a->time != b->time ? TL_COMPARE(b->time, a->time) : strcmp(a->path, b->path);
}

struct tl_io_stats tl_io_stats_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    struct tl_io_stats stats = {0};
    struct tl_intern places = {0};
    TL_EXTEND(&stats.processes, tl_capture_catalog(capture)->processes.count + 1);
    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(TL_EVENT_IO));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        if (event->io.operation > TL_IO_SYNC) continue;
        add(&stats.all, event);
        add_to_process(&stats, event);
        add(row_for(&stats, &places, event->io.path), event);
    }
    tl_event_walk_free(walk);
    tl_intern_release(&places);
    TL_SORT(&stats.paths, compare_rows);
    return stats;
}

void tl_io_stats_release(struct tl_io_stats *stats) {
    TL_EACH (row, &stats->paths) tl_free(row->path);
    TL_RELEASE(&stats->paths);
    TL_RELEASE(&stats->processes);
}
