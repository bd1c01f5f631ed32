/* The open calls of coroutines that are suspended. Any thread may resume one. */
#include "guest/profiler/calls.h"

#include "core/base/syscall.h"
#include "guest/patch/bare.h"
#include "guest/profiler/readings.h"

#include <pthread.h>

enum { BUCKETS = 4096, SIZE_CLASSES = 32, PAGE = 4096 };

struct suspended {
    struct suspended *next;
    uintptr_t sp;
    size_t count, size_class;
    struct kept {
        struct tl_call call;
        uint64_t reading;              /* of a meter that may be the thread's own, when it was suspended */
        char info[TICKLINE_INFO_SIZE]; /* another coroutine may call the function meanwhile */
    } calls[];
};

static atomic_flag lock = ATOMIC_FLAG_INIT;
static struct suspended *buckets[BUCKETS];
static struct suspended *spare[SIZE_CLASSES];
static _Atomic size_t suspended_count;

static void enter(void) {
    while (atomic_flag_test_and_set(&lock)) TL_SYSCALL(sched_yield, 0);
}

static void give_back(struct suspended *context) {
    context->next = spare[context->size_class];
    spare[context->size_class] = context;
}

static struct suspended *make(size_t count) {
    size_t size_class = 0;
    while ((size_t)PAGE << size_class < sizeof(struct suspended) + count * sizeof(struct kept)) size_class++;
    struct suspended *context = spare[size_class];
    if (context) spare[size_class] = context->next;
    if (!context) context = tl_pages_map((size_t)PAGE << size_class);
    if (context) context->size_class = size_class;
    return context;
}

static struct suspended **bucket_of(uintptr_t sp) {
    return &buckets[sp * 0x9e3779b97f4a7c15 >> 32 & (BUCKETS - 1)];
}

static struct suspended *take(uintptr_t sp) {
    struct suspended **link = bucket_of(sp);
    while (*link && (*link)->sp != sp) link = &(*link)->next;
    struct suspended *context = *link;
    if (context) *link = context->next;
    if (context) suspended_count--;
    return context;
}

static struct tl_infos *infos_of(const struct tl_call *call) {
    return tl_call_has_profile(call) && call->is_outermost ? call->node->figures->infos : NULL;
}

static bool depends_on_thread(const struct tl_call *call) {
    return tl_call_has_profile(call) && call->is_running && call->hook->meter->kind != TL_METER_CYCLES &&
           call->hook->meter->kind != TL_METER_WALL;
}

static void keep(struct tl_thread *thread, const struct tl_call *call, struct kept *kept) {
    const struct tl_infos *infos = infos_of(call);
    kept->call = *call;
    kept->info[0] = '\0';
    if (infos) __builtin_memcpy(kept->info, infos->pending, TICKLINE_INFO_SIZE);
    if (depends_on_thread(call)) kept->reading = tl_meter_read(call->hook->meter, thread);
}

void tl_calls_suspend(struct tl_thread *thread, uintptr_t sp) {
    if (!thread->depth && !suspended_count) return;
    enter();
    /* A context that was suspended at the same stack pointer before will never be resumed. */
    struct suspended *context = take(sp);
    if (context) give_back(context);
    context = thread->depth ? make(thread->depth) : NULL;
    if (context) {
        context->sp = sp;
        context->count = thread->depth;
        context->next = *bucket_of(sp);
        *bucket_of(sp) = context;
        suspended_count++;
    }
    atomic_flag_clear(&lock);
    for (size_t i = 0; context && i < thread->depth; i++) keep(thread, &thread->calls[i], &context->calls[i]);
    while (thread->depth) tl_call_detach(thread);
}

static void restore(struct tl_thread *thread, const struct kept *kept) {
    if (!tl_call_attach(thread, &kept->call) || !kept->call.is_outermost) return;
    struct tl_call *call = &thread->calls[thread->depth - 1];
    struct tl_figures *figures = call->node->figures;
    /* The readings of two threads cannot be compared. */
    if (call->shard != kept->call.shard && depends_on_thread(call))
        call->start += tl_meter_read(call->hook->meter, thread) - kept->reading;
    if (kept->info[0] && !figures->infos)
        figures->infos = tl_shard_alloc(call->shard, sizeof *figures->infos);
    if (figures->infos) __builtin_memcpy(figures->infos->pending, kept->info, TICKLINE_INFO_SIZE);
}

void tl_calls_resume(struct tl_thread *thread, uintptr_t sp) {
    if (!suspended_count) return;
    enter();
    struct suspended *context = take(sp);
    atomic_flag_clear(&lock);
    if (!context) return;
    for (size_t i = 0; i < context->count; i++) restore(thread, &context->calls[i]);
    enter();
    give_back(context);
    atomic_flag_clear(&lock);
}

static void unlock_in_child(void) {
    atomic_flag_clear(&lock);
}

__attribute__((constructor(101))) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, unlock_in_child);
}
