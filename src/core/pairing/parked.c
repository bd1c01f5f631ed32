/* Spans that are off every stack until it is known what became of them. */
#include "core/pairing/stack.h"

/* Spans that were parked together stay linked, to be resumed together. */
struct tl_parked_span {
    struct tl_open_span span;
    uint64_t since;
    struct tl_pairing_thread *jumped_by;
    struct tl_parked_span *outer, *inner;
};

static struct tl_parked_span *parked_at(const struct tl_pairing_process *process, uint64_t sp) {
    return (struct tl_parked_span *)(uintptr_t)tl_map_get(&process->parked, sp);
}

static void forget(struct tl_pairing_process *process, struct tl_parked_span *parked) {
    if (parked->outer) parked->outer->inner = NULL;
    if (parked->inner) parked->inner->outer = NULL;
    if (parked->jumped_by) parked->jumped_by->jumped_count--;
    if (parked_at(process, parked->span.sp) == parked) tl_map_set(&process->parked, parked->span.sp, 0);
    tl_free(parked);
}

/* The outermost of the spans that share this one's stack pointer, as tail calls do. */
static struct tl_parked_span *chain_start(struct tl_parked_span *parked) {
    while (parked->outer && parked->outer->span.sp == parked->span.sp) parked = parked->outer;
    return parked;
}

void tl_settle_at(struct tl_pairing_thread *thread, uint64_t sp) {
    struct tl_parked_span *parked = parked_at(thread->process, sp);
    for (parked = parked ? chain_start(parked) : NULL; parked;) {
        struct tl_parked_span *inner = parked->inner;
        if (!parked->span.hidden)
            tl_span_settle(thread->encoder, parked->span.id, parked->span.site, parked->span.start,
                           parked->since, parked->jumped_by != NULL);
        if (parked->span.account)
            tl_account_close(thread, &parked->span, parked->span.id, parked->jumped_by != NULL);
        forget(thread->process, parked);
        parked = inner;
    }
}

void tl_park(struct tl_pairing_thread *thread, size_t keep, bool jumped) {
    for (size_t i = thread->open.count, above = 0; i > keep; i--)
        if (!thread->open.items[i - 1].hidden)
            thread->open.items[i - 1].id = tl_open_span_id(thread->encoder, above++);
    struct tl_parked_span *outer = NULL;
    for (size_t i = keep; i < thread->open.count; i++) {
        const struct tl_open_span *span = &thread->open.items[i];
        if (span->floats && thread->lifts) continue;
        /* On a stack that has been left for another and entered again, this can settle `outer` itself. */
        if (!outer || outer->span.sp != span->sp) {
            uint64_t outer_sp = outer ? outer->span.sp : 0;
            tl_settle_at(thread, span->sp);
            if (outer) outer = parked_at(thread->process, outer_sp);
        }
        struct tl_parked_span *parked = TL_NEW(struct tl_parked_span);
        *parked = (struct tl_parked_span){*span, thread->time, jumped ? thread : NULL, outer, NULL};
        thread->jumped_count += jumped;
        if (outer) outer->inner = parked;
        tl_map_set(&thread->process->parked, span->sp, (uintptr_t)parked);
        outer = parked;
    }
    while (thread->open.count > keep) {
        const struct tl_open_span *span = tl_stack_pop(thread);
        if (!span->hidden && !tl_stack_lift(thread, span)) tl_span_park(thread->encoder, thread->time);
    }
}

static bool is_meant(const struct tl_parked_span *parked, const struct tl_span_query *query) {
    /* A return that names no function is too little evidence to resume a span that a longjmp left. */
    if (parked->jumped_by && !query->site) return false;
    for (; parked && parked->span.sp == query->sp; parked = parked->outer)
        if (tl_query_means(query, &parked->span)) return true;
    return false;
}

bool tl_unpark(struct tl_pairing_thread *thread, const struct tl_span_query *query) {
    struct tl_parked_span *last = parked_at(thread->process, query->sp);
    if (!last || !is_meant(last, query)) return false;
    struct tl_parked_span *parked = last;
    size_t count = 1;
    for (; parked->outer; count++) parked = parked->outer;
    if (thread->open.count + count > TL_MAX_DEPTH) return false;
    for (; count; count--) {
        struct tl_parked_span *inner = parked->inner;
        const struct tl_open_span *span = &parked->span;
        tl_stack_push(thread, *span);
        if (!span->hidden) tl_span_resume(thread->encoder, span->id, span->site, span->start, thread->time);
        forget(thread->process, parked);
        parked = inner;
    }
    return true;
}

bool tl_resume(struct tl_pairing_thread *thread, uint64_t key, uint64_t sp) {
    struct tl_parked_span *parked = parked_at(thread->process, key);
    if (!parked) return false;
    for (parked = chain_start(parked); parked && parked->span.sp == key;) {
        struct tl_parked_span *inner = parked->inner;
        struct tl_open_span span = parked->span;
        if (thread->open.count + 2 >= TL_MAX_DEPTH) return false;
        span.sp = sp;
        tl_stack_push(thread, span);
        if (!span.hidden) tl_span_resume(thread->encoder, span.id, span.site, span.start, thread->time);
        forget(thread->process, parked);
        parked = inner;
    }
    return true;
}

void tl_settle_leftovers(struct tl_pairing_thread *thread, bool everything) {
    const struct tl_map *map = &thread->process->parked;
    if (!(everything ? map->count : thread->jumped_count)) return;
    TL_ARRAY(uint64_t) doomed = {0};
    for (size_t i = 0; i < map->capacity; i++) {
        const struct tl_parked_span *parked = (struct tl_parked_span *)(uintptr_t)map->entries[i].value;
        if (parked && (everything || parked->jumped_by == thread)) TL_PUSH(&doomed, parked->span.sp);
    }
    TL_EACH (sp, &doomed) tl_settle_at(thread, *sp);
    TL_RELEASE(&doomed);
}
