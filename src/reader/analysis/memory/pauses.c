#include "reader/analysis/memory/pauses.h"

#include "core/base/map.h"
#include "core/base/search.h"

#include <stdlib.h>

void tl_walk_process_events(const struct tl_capture *capture, const struct tl_selection *selection,
                            uint32_t kinds, void (*visit)(void *context, const struct tl_event *event),
                            void *context) {
    struct tl_map processes = {0};
    for (size_t i = 0; selection->threads && i < selection->thread_count; i++)
        tl_map_set(&processes, tl_capture_thread(capture, selection->threads[i])->process, 1);
    struct tl_selection every_thread = *selection;
    every_thread.threads = NULL;
    struct tl_event_walk *walk = tl_event_walk_new(capture, &every_thread, kinds);
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));)
        if (!selection->threads || tl_map_get(&processes, event->process)) visit(context, event);
    tl_event_walk_free(walk);
    tl_map_release(&processes);
}

static void keep_pause(void *context, const struct tl_event *event) {
    struct tl_pauses *pauses = context;
    if (event->gc.phase != TL_GC_PAUSE) return;
    TL_PUSH(&pauses->all, (struct tl_pause){.process = event->process,
                                            .thread = event->thread,
                                            .generation = event->gc.generation,
                                            .start = event->time,
                                            .duration = TL_MIN(event->duration, UINT64_MAX - event->time)});
}

static int by_process_and_time(const void *left, const void *right) {
    const struct tl_pause *a = left;
    const struct tl_pause *b = right;
    if (a->process != b->process) return TL_COMPARE(a->process, b->process);
    return a->start != b->start ? TL_COMPARE(a->start, b->start) : TL_COMPARE(b->duration, a->duration);
}

struct tl_pauses tl_pauses_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    struct tl_pauses pauses = {0};
    tl_walk_process_events(capture, selection, TL_EVENT_BIT(TL_EVENT_GC_PHASE), keep_pause, &pauses);
    TL_SORT(&pauses.all, by_process_and_time);
    TL_EACH (pause, &pauses.all) {
        bool follows = pause != pauses.all.items && pause[-1].process == pause->process;
        pause->held_from = TL_MAX(pause->start, follows ? pause[-1].held_until : 0);
        pause->held_until = TL_MAX(pause->held_from, pause->start + pause->duration);
    }
    return pauses;
}

static size_t first_ending_after(const struct tl_pauses *pauses, uint32_t process, uint64_t time) {
    const struct tl_pause *all = pauses->all.items;
    return TL_FIRST_WHERE(i, pauses->all.count,
                          all[i].process == process ? all[i].held_until > time : all[i].process > process);
}

struct tl_pause_run tl_pauses_between(const struct tl_pauses *pauses, uint32_t process, uint64_t since,
                                      uint64_t until) {
    struct tl_pause_run run = {0};
    for (size_t i = first_ending_after(pauses, process, since); i < pauses->all.count && since < until; i++) {
        const struct tl_pause *pause = &pauses->all.items[i];
        if (pause->process != process || pause->held_from >= until) break;
        if (!run.count++) run.items = pause;
        run.held += TL_MIN(pause->held_until, until) - TL_MAX(pause->held_from, since);
    }
    return run;
}
