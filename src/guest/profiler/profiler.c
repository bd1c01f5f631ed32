/* The public functions of a profiler. */
#include "guest/profiler/owner.h"
#include "guest/profiler/threads.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

tickline_profiler *tickline_profiler_new(void) {
    tl_engine_lock();
    tickline_profiler *profiler = calloc(1, sizeof *profiler);
    if (profiler && !tl_owner_open(&profiler->owner)) {
        free(profiler);
        profiler = NULL;
    }
    tl_engine_unlock();
    return profiler;
}

void tickline_profiler_free(tickline_profiler *profiler) {
    if (!profiler) return;
    tl_engine_lock();
    tl_owner_close(&profiler->owner);
    free(profiler);
    tl_engine_unlock();
}

int tickline_profiler_instrument_with_inspectors(tickline_profiler *profiler, void *function,
                                                 tickline_meter *meter, tickline_inspector at_entry,
                                                 tickline_inspector at_exit, void *data) {
    if (!profiler || !function || !meter) return -EINVAL;
    tl_engine_lock();
    int result = tl_owner_hook(
        &profiler->owner, function,
        &(struct tl_hook){.meter = meter, .at_entry = at_entry, .at_exit = at_exit, .data = data});
    tl_engine_unlock();
    return result;
}

int tickline_profiler_instrument_with_inspector(tickline_profiler *profiler, void *function,
                                                tickline_meter *meter, tickline_inspector inspect,
                                                void *data) {
    return tickline_profiler_instrument_with_inspectors(profiler, function, meter, inspect, NULL, data);
}

int tickline_profiler_instrument(tickline_profiler *profiler, void *function, tickline_meter *meter) {
    return tickline_profiler_instrument_with_inspectors(profiler, function, meter, NULL, NULL, NULL);
}

struct matching {
    const char *pattern;
    tl_live_functions *functions;
};

static int match(void *context) {
    return tl_engine_match(((struct matching *)context)->pattern, ((struct matching *)context)->functions);
}

int tickline_profiler_instrument_matching(tickline_profiler *profiler, const char *pattern,
                                          tickline_meter *meter, bool (*accept)(const char *name, void *data),
                                          void *data) {
    if (!profiler || !pattern || !meter) return -EINVAL;
    tl_live_functions functions = {0};
    tl_engine_lock();
    int result = tl_engine_attempt(match, &(struct matching){pattern, &functions});
    if (result) functions.count = 0;
    /* The filter may take its time, or use a profiler. */
    tl_engine_unlock();
    size_t kept = 0;
    tl_local.muted++;
    TL_EACH (function, &functions)
        if (!accept || accept((*function)->name, data)) functions.items[kept++] = *function;
    tl_local.muted--;
    functions.count = kept;
    tl_engine_lock();
    if (!result) result = tl_owner_hook_all(&profiler->owner, &functions, &(struct tl_hook){.meter = meter});
    TL_RELEASE(&functions);
    tl_engine_unlock();
    return result;
}

const char *tickline_profiler_refusal(tickline_profiler *profiler) {
    return profiler ? profiler->owner.refusal : "";
}

int tickline_profiler_remove(tickline_profiler *profiler, void *function) {
    if (!profiler) return -EINVAL;
    tl_engine_lock();
    int result = tl_owner_unhook(&profiler->owner, function);
    tl_engine_unlock();
    return result;
}

void tickline_profiler_reset(tickline_profiler *profiler) {
    if (!profiler) return;
    tl_engine_lock();
    tl_owner_reset(&profiler->owner);
    tl_engine_unlock();
}

/* A copy, since a reset frees the shards. */
struct answer {
    unsigned thread_count; /* up to the thread that was asked for */
    uint32_t tid;
    uint64_t calls, unmeasured, total, worst;
    char info[TICKLINE_INFO_SIZE];
};

static struct answer ask(tickline_profiler *profiler, unsigned thread, void *function) {
    struct answer answer = {0};
    if (!profiler) return answer;
    tl_engine_lock();
    const struct tl_shard *shard = profiler->owner.profile->first_shard;
    for (; shard && answer.thread_count < thread; shard = shard->next) answer.thread_count++;
    const struct tl_hook *hook = tl_owner_find(&profiler->owner, function);
    const struct tl_figures *figures = shard && hook ? tl_figures_find(shard, hook) : NULL;
    if (figures) {
        answer = (struct answer){.calls = figures->calls,
                                 .unmeasured = figures->unmeasured,
                                 .total = figures->total,
                                 .worst = figures->worst};
        tl_figures_info(figures, answer.info);
    }
    if (shard) answer.tid = shard->tid;
    tl_engine_unlock();
    return answer;
}

unsigned tickline_profiler_thread_count(tickline_profiler *profiler) {
    return ask(profiler, UINT32_MAX, NULL).thread_count;
}

uint32_t tickline_profiler_thread_id(tickline_profiler *profiler, unsigned thread) {
    return ask(profiler, thread, NULL).tid;
}

uint64_t tickline_profiler_call_count(tickline_profiler *profiler, unsigned thread, void *function) {
    return ask(profiler, thread, function).calls;
}

uint64_t tickline_profiler_unmeasured_count(tickline_profiler *profiler, unsigned thread, void *function) {
    return ask(profiler, thread, function).unmeasured;
}

uint64_t tickline_profiler_total_duration(tickline_profiler *profiler, unsigned thread, void *function) {
    return ask(profiler, thread, function).total;
}

uint64_t tickline_profiler_worst_duration(tickline_profiler *profiler, unsigned thread, void *function) {
    return ask(profiler, thread, function).worst;
}

int tickline_profiler_worst_info(tickline_profiler *profiler, unsigned thread, void *function, char *out,
                                 size_t size) {
    struct answer answer = ask(profiler, thread, function);
    return snprintf(out, out ? size : 0, "%s", answer.info);
}
