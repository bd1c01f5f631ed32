#include "core/ingest/tasks.h"

#include "core/base/compiler.h"

/* A task of which only the begin or the end has been seen. Threads are not read in the order of time. */
struct half_task {
    uint32_t site;
    bool ended;
    uint64_t start, id;
};

/* A task is a span that is parked as it begins and settled as it ends. */
void tl_ingester_take_task(struct tl_ingester *ingester, struct tl_ingested_thread *thread, uint32_t site,
                           uint64_t time, const uint64_t words[2], bool ends) {
    struct tl_map *tasks = &thread->process->tasks;
    uint64_t start = TL_MIN(words[1] - ingester->source.origin, time);
    struct half_task *half = (struct half_task *)(uintptr_t)tl_map_get(tasks, words[0]);
    uint64_t id = half ? half->id : 0;
    if (ends) {
        if (!id) id = tl_writer_new_span_id(ingester->writer);
        tl_span_settle(thread->encoder, id, site, start, time, true);
    } else {
        uint64_t now = tl_pairing_thread_advance(thread->pairing, start);
        if (id)
            tl_span_begin_as(thread->encoder, id, site, now);
        else
            tl_span_begin(thread->encoder, site, now);
        id = tl_span_park(thread->encoder, now);
    }
    if (half) {
        tl_free(half);
        half = NULL;
    } else {
        half = TL_NEW(struct half_task);
        *half = (struct half_task){site, ends, start, id};
    }
    tl_map_set(tasks, words[0], (uintptr_t)half);
}

void tl_ingester_settle_tasks(struct tl_ingested_thread *thread, uint64_t time) {
    struct tl_map *tasks = &thread->process->tasks;
    for (size_t i = 0; i < tasks->capacity; i++) {
        struct half_task *half = (struct half_task *)(uintptr_t)tasks->entries[i].value;
        if (half && !half->ended)
            tl_span_settle(thread->encoder, half->id, half->site, half->start, TL_MAX(time, half->start),
                           false);
        tl_free(half);
    }
    tl_map_release(tasks);
}
