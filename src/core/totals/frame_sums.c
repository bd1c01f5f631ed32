#include "core/totals/frame_sums.h"

#include <fnmatch.h>
#include <string.h>

bool tl_is_frame_name(const char *pattern, const char *name) {
    const char *module_end = strchr(pattern, '!');
    return strcmp(pattern, name) == 0 || fnmatch(module_end ? module_end + 1 : pattern, name, 0) == 0;
}

void tl_frame_stats_add(struct tl_frame_stats *stats, const struct tl_frame *frame) {
    TL_EXTEND(&stats->series, frame->series + 1);
    struct tl_frame_series *series = &stats->series.items[frame->series];
    series->site = frame->site;
    series->thread = frame->thread;
    series->total += frame->duration;
    tl_histogram_add(&series->durations, tl_bucket_of(frame->duration), 1);

    size_t rank = series->slowest_count;
    for (; rank && series->slowest[rank - 1].duration < frame->duration; rank--)
        if (rank < TL_SLOWEST_FRAMES) series->slowest[rank] = series->slowest[rank - 1];
    if (rank < TL_SLOWEST_FRAMES) series->slowest[rank] = *frame;
    if (series->slowest_count < TL_SLOWEST_FRAMES) series->slowest_count++;
}

void tl_frame_stats_release(struct tl_frame_stats *stats) {
    TL_EACH (series, &stats->series) tl_histogram_release(&series->durations);
    TL_RELEASE(&stats->series);
}
