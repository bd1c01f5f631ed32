#include "output/export/trace/job.h"

/* Past this many slices at once, each further one gets a lane that is never used again. */
enum { MOST_REUSED_LANES = 1024 };

static struct tl_trace_track declare(struct tl_trace_job *job, struct tl_trace_track track) {
    track.id = ++job->last_id;
    job->format->track(job->format->context, &job->out, &track);
    return track;
}

static struct tl_trace_track declare_once(struct tl_trace_job *job, uint64_t identity,
                                          struct tl_trace_track track) {
    struct tl_key key = {.numbers = {track.kind, track.parent, identity}};
    track.id = tl_intern_get(&job->track_ids, key);
    if (track.id) return track;
    track = declare(job, track);
    tl_intern_set(&job->track_ids, key, track.id);
    return track;
}

static struct tl_trace_track process_track(struct tl_trace_job *job, uint32_t id) {
    const struct tl_process_record *process = tl_capture_process(job->capture, id);
    return declare_once(job, id,
                        (struct tl_trace_track){TL_TRACE_TRACK_PROCESS, .pid = process->pid,
                                                .tid = process->pid, .name = process->name});
}

struct tl_trace_track tl_trace_owner(struct tl_trace_job *job, uint32_t process, uint32_t thread) {
    if (!thread && process) return process_track(job, process);
    if (!thread) return declare_once(job, 0, (struct tl_trace_track){TL_TRACE_TRACK_LANE, .name = "capture"});
    const struct tl_thread_record *record = tl_capture_thread(job->capture, thread);
    struct tl_trace_track parent = process_track(job, record->process);
    return declare_once(
        job, thread,
        (struct tl_trace_track){TL_TRACE_TRACK_THREAD, 0, parent.id, parent.pid, record->tid, record->name});
}

struct tl_trace_track tl_trace_lane(struct tl_trace_job *job, struct tl_trace_track owner, const char *name,
                                    uint64_t start, uint64_t end) {
    struct tl_key key = {{owner.id}, {tl_key_text(name)}};
    if (!tl_intern_get(&job->group_places, key)) {
        TL_EXTEND(&job->groups, job->groups.count + 1);
        tl_intern_set(&job->group_places, key, job->groups.count);
    }
    tl_lane_group *group = &job->groups.items[tl_intern_get(&job->group_places, key) - 1];
    struct tl_trace_track track = {TL_TRACE_TRACK_LANE, 0, owner.id, owner.pid, owner.tid, name};
    TL_EACH (lane, group) {
        if (lane->busy_until > start) continue;
        lane->busy_until = end;
        track.id = lane->id;
        return track;
    }
    track = declare(job, track);
    if (group->count < MOST_REUSED_LANES) TL_PUSH(group, (struct tl_lane){track.id, end});
    return track;
}

struct tl_trace_track tl_trace_counter(struct tl_trace_job *job, uint32_t process, const char *name) {
    struct tl_trace_track parent = process ? process_track(job, process) : (struct tl_trace_track){0};
    return declare_once(
        job, (uintptr_t)name,
        (struct tl_trace_track){TL_TRACE_TRACK_COUNTER, 0, parent.id, parent.pid, parent.tid, name});
}
