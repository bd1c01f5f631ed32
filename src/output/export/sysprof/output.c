#include "core/base/files.h"
#include "output/export/sysprof/job.h"

enum { FLUSH_BYTES = 1 << 18, CHUNK_BYTES = 1 << 15 };

int64_t tl_sysprof_ns(const struct tl_sysprof_job *job, uint64_t ticks) {
    uint64_t ns = tl_capture_header(job->capture)->start_monotonic_ns + tl_capture_ns(job->capture, ticks);
    return (int64_t)TL_MIN(ns, INT64_MAX);
}

struct tl_syscap_frame tl_sysprof_frame(const struct tl_sysprof_job *job, enum tl_syscap_type type,
                                        uint32_t process, uint64_t ticks) {
    const struct tl_process_record *record = tl_capture_process(job->capture, process);
    return (struct tl_syscap_frame){.type = type,
                                    .cpu = -1,
                                    .pid = record->id ? (int32_t)record->pid : -1,
                                    .time = tl_sysprof_ns(job, ticks),
                                    .text = ""};
}

void tl_sysprof_flush(struct tl_sysprof_job *job) {
    if (!job->error) job->error = tl_write_all(job->fd, job->out.bytes, job->out.size);
    job->out.size = 0;
}

void tl_sysprof_write(struct tl_sysprof_job *job, const struct tl_syscap_frame *frame) {
    tl_syscap_put_frame(&job->out, frame);
    if (job->out.size >= FLUSH_BYTES) tl_sysprof_flush(job);
}

void tl_sysprof_write_items(struct tl_sysprof_job *job, struct tl_syscap_frame *frame, size_t count) {
    frame->count = (uint32_t)count;
    frame->items = tl_cursor_over(job->items.bytes, job->items.size);
    tl_sysprof_write(job, frame);
    job->items.size = 0;
}

void tl_sysprof_write_file(struct tl_sysprof_job *job, const char *path, struct tl_bytes data, bool is_last) {
    struct tl_syscap_frame frame = tl_sysprof_frame(job, TL_SYSCAP_FILE, 0, 0);
    tl_syscap_set_name(frame.file.path, sizeof frame.file.path, path);
    struct tl_cursor rest = tl_cursor_over(data.data, data.size);
    do {
        frame.count = (uint32_t)TL_MIN(rest.left, CHUNK_BYTES);
        frame.items = tl_take_cursor(&rest, frame.count);
        frame.file.is_last = is_last && !rest.left;
        tl_sysprof_write(job, &frame);
    } while (rest.left);
}

void tl_sysprof_walk(struct tl_sysprof_job *job, const struct tl_selection *selection, uint32_t kinds,
                     void (*write)(struct tl_sysprof_job *job, const struct tl_event *event)) {
    struct tl_event_walk *walk = tl_event_walk_new(job->capture, selection, kinds);
    for (const struct tl_event *event; !job->error && (event = tl_event_walk_next(walk));) write(job, event);
    tl_event_walk_free(walk);
}
