#include "guest/profiler/profile.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "guest/patch/bare.h"

enum { FIRST_SLAB_SIZE = 4096, LARGEST_SLAB_SIZE = 1 << 20 };

struct tl_slab {
    struct tl_slab *earlier;
    size_t size;
};

struct tl_call_profile tl_profiles[TL_MAX_PROFILES];

static bool add_slab(struct tl_shard *shard) {
    size_t size = shard->slabs ? TL_MIN(2 * shard->slabs->size, LARGEST_SLAB_SIZE) : FIRST_SLAB_SIZE;
    struct tl_slab *slab = tl_pages_map(size);
    if (!slab) return false;
    *slab = (struct tl_slab){shard->slabs, size};
    shard->slabs = slab;
    shard->free = (char *)(slab + 1);
    shard->end = (char *)slab + size;
    return true;
}

void *tl_shard_alloc(struct tl_shard *shard, size_t size) {
    if (size > (size_t)(shard->end - shard->free) && !add_slab(shard)) return NULL;
    shard->free += size;
    return shard->free - size;
}

struct tl_shard *tl_shard_new(struct tl_call_profile *profile) {
    struct tl_slab *slab = tl_pages_map(FIRST_SLAB_SIZE);
    if (!slab) return NULL;
    slab->size = FIRST_SLAB_SIZE;
    struct tl_shard *shard = (struct tl_shard *)(slab + 1);
    shard->slabs = slab;
    shard->free = (char *)(shard + 1);
    shard->end = (char *)slab + FIRST_SLAB_SIZE;
    shard->tid = (uint32_t)TL_SYSCALL(gettid, 0);
    shard->current = &shard->top;
    while (atomic_flag_test_and_set(&profile->lock)) TL_SYSCALL(sched_yield, 0);
    *(profile->last_shard ? &profile->last_shard->next : &profile->first_shard) = shard;
    profile->last_shard = shard;
    atomic_flag_clear(&profile->lock);
    return shard;
}

void tl_shards_free(struct tl_shard *first) {
    while (first) {
        struct tl_slab *slab = first->slabs;
        first = first->next;
        while (slab) {
            struct tl_slab *earlier = slab->earlier;
            tl_pages_unmap(slab, slab->size);
            slab = earlier;
        }
    }
}

static size_t bucket_of(const struct tl_hook *hook) {
    return (uintptr_t)hook * 0x9e3779b97f4a7c15 >> 32 & (TL_SHARD_BUCKETS - 1);
}

struct tl_figures *tl_figures_find(const struct tl_shard *shard, const struct tl_hook *hook) {
    struct tl_figures *figures = shard->buckets[bucket_of(hook)];
    while (figures && figures->hook != hook) figures = figures->next;
    return figures;
}

struct tl_figures *tl_figures_for(struct tl_shard *shard, const struct tl_hook *hook) {
    struct tl_figures *figures = tl_figures_find(shard, hook);
    if (figures || !(figures = tl_shard_alloc(shard, sizeof *figures))) return figures;
    figures->hook = hook;
    figures->next = shard->buckets[bucket_of(hook)];
    shard->buckets[bucket_of(hook)] = figures;
    return figures;
}

struct tl_node *tl_node_for(struct tl_shard *shard, struct tl_node *parent, struct tl_figures *figures) {
    struct tl_node *node = parent->first_child;
    while (node && node->figures != figures) node = node->next_sibling;
    if (!node && (node = tl_shard_alloc(shard, sizeof *node))) {
        node->figures = figures;
        node->next_sibling = parent->first_child;
        parent->first_child = node;
    }
    return parent->last_entered = node;
}

void tl_figures_info(const struct tl_figures *figures, char info[TICKLINE_INFO_SIZE]) {
    info[0] = '\0';
    if (!figures->infos) return;
    uint32_t version = 0;
    do {
        version = figures->info_version;
        __builtin_memcpy(info, figures->infos->worst[version % 2], TICKLINE_INFO_SIZE);
        atomic_thread_fence(memory_order_acquire);
    } while (version != figures->info_version);
}
