/* Puts an event on the track where it belongs. */
#include "output/export/trace/job.h"

void tl_trace_show(struct tl_trace_job *job, const struct tl_event *source,
                   const struct tl_appearance *appearance) {
    struct tl_trace_track track = tl_trace_owner(job, source->process, source->thread);
    uint64_t start = tl_capture_ns(job->capture, source->time);
    struct tl_trace_event event = {TL_TRACE_INSTANT,
                                   &track,
                                   start,
                                   start,
                                   appearance->name,
                                   appearance->category,
                                   .arguments = appearance->arguments,
                                   .argument_count = appearance->count};
    if (!appearance->lane) {
        tl_trace_emit(job, &event);
        return;
    }
    event.phase = TL_TRACE_END;
    event.time = TL_MAX(start, tl_capture_ns(job->capture, source->time + source->duration));
    track = tl_trace_lane(job, track, appearance->lane, start, event.time);
    tl_trace_slice(job, event);
}

void tl_trace_note(struct tl_trace_job *job, uint32_t thread, uint64_t time, const char *name,
                   struct tl_trace_argument argument) {
    struct tl_trace_track track = tl_trace_owner(job, 0, thread);
    tl_trace_emit(job, &(struct tl_trace_event){TL_TRACE_INSTANT, &track, tl_capture_ns(job->capture, time),
                                                .name = name, .category = "profiler", .arguments = &argument,
                                                .argument_count = 1});
}
