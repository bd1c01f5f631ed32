#include "core/capture/event_walk.h"
#include "output/export/trace/job.h"
#include "reader/analysis/common/value_text.h"
#include "reader/analysis/common/warnings.h"

/* A trace travels without the command's messages, so it has to say itself what it lacks. */
static void note_shortfalls(struct tl_trace_job *job) {
    const struct tl_selection *selection = job->selection;
    TL_EACH (loss, &tl_capture_catalog(job->capture)->losses)
        if (loss->events && tl_selects_time(selection, loss->time) &&
            tl_selects_thread(selection, loss->thread))
            tl_trace_note(job, loss->thread, loss->time, "events lost",
                          tl_count_argument("events", &loss->events));
    struct tl_warnings warnings = {0};
    tl_warn_about_capture(&warnings, job->capture);
    tl_warn_about_flight(&warnings, job->capture);
    TL_EACH (text, &warnings.texts)
        tl_trace_note(job, 0, selection->since, "warning", tl_text_argument("text", *text));
    tl_warnings_release(&warnings);
}

static void write_samples(struct tl_trace_job *job) {
    struct tl_event_walk *walk =
        tl_event_walk_new(job->capture, job->selection, TL_EVENT_BIT(TL_EVENT_SAMPLE));
    for (const struct tl_event *event; !job->error && (event = tl_event_walk_next(walk));) {
        if (!event->sample.stack && event->sample.period) continue; /* CPU time that was not sampled */
        const struct tl_thread_record *thread = tl_capture_thread(job->capture, event->thread);
        uint32_t pid = tl_capture_process(job->capture, thread->id ? thread->process : event->process)->pid;
        struct tl_trace_sample sample = {tl_capture_ns(job->capture, event->time), pid,
                                         thread->id ? thread->tid : pid, event->sample};
        tl_trace_emit_sample(job, &sample);
    }
    tl_event_walk_free(walk);
}

int tl_write_trace(const struct tl_capture *capture, const struct tl_selection *selection,
                   const struct tl_trace_format *format, int fd) {
    struct tl_trace_job job = {capture, selection, format, .fd = fd};
    TL_EACH (thread, &tl_capture_catalog(capture)->threads)
        if (tl_selects_thread(selection, thread->id)) tl_trace_owner(&job, 0, thread->id);
    tl_trace_spans(&job);
    tl_trace_events(&job);
    tl_trace_waits(&job);
    note_shortfalls(&job);
    write_samples(&job);
    tl_trace_flush(&job);

    tl_buffer_release(&job.out);
    tl_intern_release(&job.track_ids);
    tl_intern_release(&job.group_places);
    TL_EACH (group, &job.groups) TL_RELEASE(group);
    TL_RELEASE(&job.groups);
    TL_EACH (name, &job.names) tl_free(*name);
    TL_RELEASE(&job.names);
    return job.error;
}
