#include "guest/profiler/calls.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "guest/profiler/steps.h"
#include "guest/profiler/user_code.h"

#include <sys/mman.h>

enum { FIRST_CAPACITY = 512 };

static bool grow(struct tl_thread *thread) {
    size_t capacity = thread->capacity ? 2 * thread->capacity : FIRST_CAPACITY;
    long size = (long)(capacity * sizeof *thread->calls);
    uint64_t signals = tl_signals_block(); /* a handler may never return */
    long calls = thread->capacity
                     ? TL_SYSCALL(mremap, (long)thread->calls, size / 2, size, MREMAP_MAYMOVE)
                     : TL_SYSCALL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!tl_syscall_failed(calls)) {
        thread->calls = (struct tl_call *)calls;
        thread->capacity = capacity;
    }
    tl_signals_restore(signals);
    return thread->capacity == capacity;
}

struct tl_node *tl_call_find_node(struct tl_thread *thread, const struct tl_hook *hook, uint64_t generation) {
    struct tl_shard_in_use *used = &thread->shards[hook->profile - tl_profiles];
    if (used->generation != generation) {
        uint64_t signals = tl_signals_block(); /* likewise */
        used->shard = tl_shard_new(hook->profile);
        used->generation = used->shard ? generation : 0;
        tl_signals_restore(signals);
    }
    struct tl_figures *figures = used->shard ? tl_figures_for(used->shard, hook) : NULL;
    if (!figures || (thread->depth == thread->capacity && !grow(thread))) return NULL;
    return figures->active ? figures->active : tl_node_for(used->shard, used->shard->current, figures);
}

struct inspection {
    tickline_invocation invocation;
    char *text;
};

static void run_inspector(void *context, const void *vectors) {
    struct inspection *inspection = context;
    const struct tl_hook *hook = inspection->invocation.hook;
    inspection->invocation.vectors = vectors;
    (inspection->invocation.at_exit ? hook->at_exit : hook->at_entry)(
        &inspection->invocation, inspection->text, TICKLINE_INFO_SIZE, hook->data);
    inspection->text[TICKLINE_INFO_SIZE - 1] = '\0';
}

void tl_call_inspect(const struct tl_call *call, const struct tl_tap *tap, bool at_exit) {
    struct tl_figures *figures = call->node->figures;
    if (!figures->infos) figures->infos = tl_shard_alloc(call->shard, sizeof *figures->infos);
    if (!figures->infos) return;
    struct inspection inspection = {{tap, NULL, call->hook, call->shard->tid, at_exit},
                                    figures->infos->pending};
    for (size_t i = 0; !at_exit && i < TICKLINE_INFO_SIZE / sizeof(uint64_t); i++)
        ((volatile uint64_t *)inspection.text)[i] = 0;
    if (at_exit || call->hook->at_entry) tl_run_user_code(run_inspector, &inspection);
}

void tl_call_keep_worst(const struct tl_call *call, uint64_t cost) {
    struct tl_figures *figures = call->node->figures;
    call->node->worst = cost;
    if (cost <= figures->worst) return;
    figures->worst = cost;
    if (!figures->infos) return;
    char *text = figures->infos->worst[(figures->info_version + 1) % 2];
    atomic_thread_fence(memory_order_release); /* pairs with the fence in tl_figures_info */
    __builtin_memcpy(text, figures->infos->pending, TICKLINE_INFO_SIZE);
    if (!call->hook->at_entry && !call->hook->at_exit) text[0] = '\0';
    figures->info_version++;
}

void tl_calls_add(struct tl_thread *thread, const struct tl_interruption *calls) {
    struct tl_call *call = tl_call_place(thread, calls->hook);
    if (!call) return;
    call->is_outermost = false;
    tl_call_count(call, calls->calls);
    struct tl_figures *figures = call->node->figures;
    if (calls->is_covered || !calls->hook->meter) return;
    tl_add(&figures->unmeasured, calls->sp != 0);
    /* These calls have no inspector's text, and the pending text may be that of a call that has just
     * begun. */
    char *text = figures->infos ? figures->infos->pending : &(char){0};
    char first = *text;
    *text = '\0';
    tl_call_add_cost(call, calls->total, calls->worst);
    *text = first;
}

void tl_call_detach(struct tl_thread *thread) {
    tl_call_pop(thread, &thread->calls[thread->depth - 1]);
}

bool tl_call_attach(struct tl_thread *thread, const struct tl_call *call) {
    struct tl_call kept = *call;
    if (!tl_call_has_profile(&kept) || kept.activation != kept.hook->activation) return false;
    struct tl_call *placed = tl_call_place(thread, kept.hook);
    if (!placed) return false;
    kept.shard = placed->shard;
    kept.node = placed->node;
    kept.parent = placed->parent;
    *placed = kept;
    tl_call_push(thread, placed);
    return true;
}

void tl_calls_prune(struct tl_thread *thread) {
    size_t depth = thread->depth;
    while (thread->depth) tl_call_detach(thread);
    for (size_t i = 0; i < depth; i++) tl_call_attach(thread, &thread->calls[i]);
}
