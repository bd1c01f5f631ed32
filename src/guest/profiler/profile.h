/* Where figures are kept. A profile belongs to one profiler or meter of calls, and has a shard for each
 * thread.
 *
 * A thread writes its shard within probes, so this calls no library. Others may read it meanwhile: each part
 * is filled before it is linked in. */
#ifndef TL_GUEST_PROFILER_PROFILE_H
#define TL_GUEST_PROFILER_PROFILE_H

#include <stdalign.h>
#include <stdatomic.h>
#include <tickline/profiler.h>

enum { TL_MAX_PROFILES = 256, TL_SHARD_BUCKETS = 128 };

/* One function in one profile. It lives as long as the profile, hooked or not. */
struct tl_hook {
    struct tl_call_profile *profile;
    void *address;
    const char *name;
    tickline_meter *meter; /* NULL in a meter of calls */
    tickline_inspector at_entry, at_exit;
    void *data;
    _Atomic uint32_t activation; /* odd while it is hooked */
};

/* One function on one thread. */
struct tl_figures {
    const struct tl_hook *hook;
    struct tl_figures *_Atomic next; /* in its bucket */
    _Atomic uint64_t calls, unmeasured, total, worst;
    struct tl_node *active; /* that of its outermost open call */
    /* As in Gum's reports: whether it has ended with no caller, and its most expensive callee. */
    atomic_bool is_root;
    struct tl_figures *_Atomic costliest;
    _Atomic uint32_t info_version; /* its lowest bit says which of the two texts is the worst call's */
    struct tl_infos {
        alignas(8) char pending[TICKLINE_INFO_SIZE], worst[2][TICKLINE_INFO_SIZE];
    } * _Atomic infos; /* if it has had an inspector */
};

/* One function on one path of calls. Recursive calls count in the node of the outermost. */
struct tl_node {
    struct tl_figures *figures;
    struct tl_node *_Atomic first_child, *next_sibling;
    struct tl_node *last_entered; /* of the children */
    _Atomic uint64_t calls, total, worst;
};

struct tl_shard {
    struct tl_shard *_Atomic next; /* in the order of first entry */
    uint32_t tid;
    _Atomic uint64_t count; /* for a meter of calls */
    struct tl_node top, *current;
    struct tl_figures *_Atomic buckets[TL_SHARD_BUCKETS];
    struct tl_slab *slabs;
    char *free, *end;
};

struct tl_call_profile {
    _Atomic uint64_t generation; /* 0 while it is unused; each opening and reset gives a new one */
    struct tl_shard *_Atomic first_shard, *last_shard;
    atomic_flag lock; /* for adding a shard */
};

extern struct tl_call_profile tl_profiles[TL_MAX_PROFILES];

/* Each gives NULL if there is no memory. */
struct tl_shard *tl_shard_new(struct tl_call_profile *profile);
void *tl_shard_alloc(struct tl_shard *shard, size_t size);
/* Makes the node, or the figures, if need be. */
struct tl_node *tl_node_for(struct tl_shard *shard, struct tl_node *parent, struct tl_figures *figures);
struct tl_figures *tl_figures_for(struct tl_shard *shard, const struct tl_hook *hook);

/* NULL if the thread has never entered it. */
struct tl_figures *tl_figures_find(const struct tl_shard *shard, const struct tl_hook *hook);
/* Copies the text of the worst call. */
void tl_figures_info(const struct tl_figures *figures, char info[TICKLINE_INFO_SIZE]);
/* Frees a list of shards that no thread can still use. */
void tl_shards_free(struct tl_shard *first);

/* Adds without a locked instruction, as only one thread writes a figure. */
static inline void tl_add(_Atomic uint64_t *figure, uint64_t amount) {
    atomic_store_explicit(figure, atomic_load_explicit(figure, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

#endif
