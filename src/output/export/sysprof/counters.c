#include "output/export/sysprof/job.h"

enum { MAX_READINGS = 4096, ID_LIMIT = 1 << 24 };

/* A converted counter keeps its id, unless another has the same. */
static void choose_ids(struct tl_sysprof_job *job) {
    const struct tl_catalog *catalog = tl_capture_catalog(job->capture);
    struct tl_map taken = {0};
    TL_EACH (counter, &catalog->counters) {
        if (!counter->source_id || counter->source_id >= ID_LIMIT || tl_map_get(&taken, counter->source_id))
            continue;
        tl_map_set(&taken, counter->source_id, 1);
        tl_map_set(&job->counter_ids, counter->id, counter->source_id);
    }
    uint32_t next = 1;
    TL_EACH (counter, &catalog->counters) {
        while (tl_map_get(&taken, next)) next++;
        if (!tl_map_get(&job->counter_ids, counter->id)) tl_map_set(&job->counter_ids, counter->id, next++);
    }
    tl_map_release(&taken);
}

static void write_set(struct tl_sysprof_job *job, struct tl_syscap_frame *set, size_t readings) {
    if (readings) tl_sysprof_write_items(job, set, (readings - 1) / TL_SYSCAP_GROUP_SLOTS + 1);
}

/* Readings with the same process and time make one counter set. */
static void write_readings(struct tl_sysprof_job *job) {
    struct tl_event_walk *walk =
        tl_event_walk_new(job->capture, job->selection, TL_EVENT_BIT(TL_EVENT_COUNTER));
    struct tl_syscap_frame set = {0};
    size_t readings = 0;
    for (const struct tl_event *event; !job->error && (event = tl_event_walk_next(walk));) {
        const struct tl_counter_record *counter = tl_capture_counter(job->capture, event->counter.id);
        if (!counter->id) continue;
        struct tl_syscap_frame own =
            tl_sysprof_frame(job, TL_SYSCAP_COUNTER_SET, counter->process, event->time);
        if (!readings || readings == MAX_READINGS || own.time != set.time || own.pid != set.pid) {
            write_set(job, &set, readings);
            set = own;
            readings = 0;
        }
        uint32_t id = (uint32_t)tl_map_get(&job->counter_ids, counter->id);
        tl_syscap_put_reading(&job->items, readings++, id, event->counter.value);
    }
    write_set(job, &set, readings);
    tl_event_walk_free(walk);
}

void tl_sysprof_write_counters(struct tl_sysprof_job *job) {
    choose_ids(job);
    TL_EACH (counter, &tl_capture_catalog(job->capture)->counters) {
        struct tl_syscap_frame frame = tl_sysprof_frame(job, TL_SYSCAP_COUNTERS, counter->process, 0);
        tl_syscap_put_counter(&job->items, counter, (uint32_t)tl_map_get(&job->counter_ids, counter->id));
        tl_sysprof_write_items(job, &frame, 1);
    }
    write_readings(job);
}
