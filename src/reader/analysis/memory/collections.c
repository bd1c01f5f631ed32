#include "reader/analysis/memory/collections.h"

#include "reader/analysis/spans/span_stats.h"

struct walking {
    struct tl_collection_stats *stats;
    struct tl_map heaps; /* from a process to 1 more than the index */
    uint64_t since, step;
};

static struct tl_collector_work *generation_of(struct tl_collection_stats *stats, uint32_t generation) {
    return &stats->generations[TL_MIN(generation, TL_GENERATIONS - 1U)];
}

static void raise_to(struct tl_heap_size_event *peak, struct tl_heap_size_event size) {
    peak->reserved = TL_MAX(peak->reserved, size.reserved);
    peak->used = TL_MAX(peak->used, size.used);
}

static void add_reading(struct walking *walking, const struct tl_event *event) {
    struct tl_heap_reading reading = {event->time, event->heap};
    if (!tl_map_get(&walking->heaps, event->process)) {
        TL_PUSH(&walking->stats->heaps, (struct tl_heap_history){.process = event->process});
        tl_map_set(&walking->heaps, event->process, walking->stats->heaps.count);
    }
    struct tl_heap_history *heap =
        &walking->stats->heaps.items[tl_map_get(&walking->heaps, event->process) - 1];
    heap->count++;
    heap->last = reading;
    raise_to(&heap->peak, reading.size);
    uint64_t index = (event->time - TL_MIN(event->time, walking->since)) / walking->step;
    struct tl_heap_reading *step = &heap->steps[TL_MIN(index, TL_HEAP_STEPS - 1U)];
    step->time = reading.time;
    raise_to(&step->size, reading.size);
}

static void add_event(void *context, const struct tl_event *event) {
    struct walking *walking = context;
    if (event->kind == TL_EVENT_HEAP_SIZE) {
        add_reading(walking, event);
    } else if (event->gc.phase == TL_GC_COLLECTION) {
        walking->stats->all.collections++;
        generation_of(walking->stats, event->gc.generation)->collections++;
    }
}

static void add_pause(struct tl_collector_work *work, const struct tl_pause *pause) {
    work->paused += pause->held_until - pause->held_from;
    tl_histogram_add(&work->pauses, tl_bucket_of(pause->duration), 1);
    size_t rank = work->longest_count;
    for (; rank && work->longest[rank - 1].duration < pause->duration; rank--)
        if (rank < TL_LONGEST_PAUSES) work->longest[rank] = work->longest[rank - 1];
    if (rank < TL_LONGEST_PAUSES) work->longest[rank] = *pause;
    if (work->longest_count < TL_LONGEST_PAUSES) work->longest_count++;
}

static void find_percentiles(struct tl_collector_work *work) {
    work->p50 = tl_percentile(&work->pauses, 50, work->longest->duration);
    work->p99 = tl_percentile(&work->pauses, 99, work->longest->duration);
}

struct tl_collection_stats *tl_collection_stats_new(const struct tl_capture *capture,
                                                    const struct tl_selection *selection) {
    struct tl_collection_stats *stats = TL_NEW(struct tl_collection_stats);
    uint64_t until = TL_MIN(selection->until, tl_capture_length(capture));
    uint64_t length = until - TL_MIN(selection->since, until);
    struct walking walking = {stats, .since = selection->since, .step = length / TL_HEAP_STEPS + 1};
    tl_walk_process_events(capture, selection,
                           TL_EVENT_BIT(TL_EVENT_GC_PHASE) | TL_EVENT_BIT(TL_EVENT_HEAP_SIZE), add_event,
                           &walking);
    tl_map_release(&walking.heaps);

    struct tl_pauses pauses = tl_pauses_of(capture, selection);
    TL_EACH (pause, &pauses.all) {
        add_pause(&stats->all, pause);
        add_pause(generation_of(stats, pause->generation), pause);
    }
    TL_RELEASE(&pauses.all);
    find_percentiles(&stats->all);
    for (size_t i = 0; i < TL_GENERATIONS; i++) find_percentiles(&stats->generations[i]);
    return stats;
}

void tl_collection_stats_free(struct tl_collection_stats *stats) {
    tl_histogram_release(&stats->all.pauses);
    for (size_t i = 0; i < TL_GENERATIONS; i++) tl_histogram_release(&stats->generations[i].pauses);
    TL_RELEASE(&stats->heaps);
    tl_free(stats);
}
