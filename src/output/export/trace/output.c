/* Passes events to the format, and writes the bytes that it produces. */
#include "core/base/files.h"
#include "output/export/trace/job.h"

enum { WRITE_SIZE = 1 << 18 };

void tl_trace_flush(struct tl_trace_job *job) {
    if (!job->error) job->error = tl_write_all(job->fd, job->out.bytes, job->out.size);
    job->out.size = 0;
}

void tl_trace_emit(struct tl_trace_job *job, const struct tl_trace_event *event) {
    job->format->event(job->format->context, &job->out, event);
    if (job->out.size >= WRITE_SIZE) tl_trace_flush(job);
}

void tl_trace_slice(struct tl_trace_job *job, struct tl_trace_event end) {
    struct tl_trace_event begin = end;
    begin.phase = TL_TRACE_BEGIN;
    begin.time = end.began;
    begin.argument_count = 0;
    tl_trace_emit(job, &begin);
    tl_trace_emit(job, &end);
}

void tl_trace_emit_sample(struct tl_trace_job *job, const struct tl_trace_sample *sample) {
    job->format->sample(job->format->context, &job->out, sample);
    if (job->out.size >= WRITE_SIZE) tl_trace_flush(job);
}
