#include "reader/analysis/why/typical.h"

#include "reader/analysis/why/suspects.h"

enum { MOST_POOLED_THREADS = 4, MOST_TIMES = 128 };

struct tl_baseline tl_baseline_of(struct tl_typical *typical, uint64_t ns) {
    uint64_t sum_ns = typical->evidence.duration_ns;
    return (struct tl_baseline){typical, sum_ns ? (double)ns / (double)sum_ns : 0};
}

const tl_portions *tl_typical_portions(struct tl_evidence_source *source, struct tl_typical *typical) {
    if (!typical->has_portions) typical->portions = tl_portions_of(source, &typical->evidence.blocks, false);
    typical->has_portions = true;
    return &typical->portions;
}

static void pool_thread(struct tl_evidence_source *source, struct tl_evidence *sum,
                        const tl_portions *portions, uint32_t place, uint32_t thread) {
    tl_calls times = {0};
    TL_EACH (portion, portions)
        if (portion->thread == thread && tl_place_of(portion) == place && times.count < MOST_TIMES)
            tl_add_time(&times, thread, portion->start, portion->end);
    struct tl_evidence evidence = tl_evidence_of(source, times.items, times.count, false);
    tl_evidence_pool(sum, &evidence);
    TL_RELEASE(&times);
}

struct tl_typical *tl_typical_wakers(struct tl_evidence_source *source, struct tl_typical *typical,
                                     uint32_t place, uint32_t thread) {
    uint64_t key = (uint64_t)place << 32 | thread;
    size_t known = tl_map_get(&typical->wakers, key);
    if (known) return typical->later.items[known - 1];

    struct tl_typical *wakers = TL_NEW(struct tl_typical);
    const tl_portions *portions = tl_typical_portions(source, typical);
    struct tl_map pooled = {0};
    TL_EACH (portion, portions) {
        if (!portion->thread || tl_place_of(portion) != place || (thread && portion->thread != thread))
            continue;
        if (pooled.count == MOST_POOLED_THREADS || tl_map_get(&pooled, portion->thread)) continue;
        tl_map_set(&pooled, portion->thread, 1);
        pool_thread(source, &wakers->evidence, portions, place, portion->thread);
    }
    tl_map_release(&pooled);
    TL_PUSH(&typical->later, wakers);
    tl_map_set(&typical->wakers, key, typical->later.count);
    return wakers;
}

void tl_typical_release(struct tl_typical *typical) {
    TL_EACH (later, &typical->later) {
        tl_typical_release(*later);
        tl_free(*later);
    }
    TL_RELEASE(&typical->later);
    tl_map_release(&typical->wakers);
    TL_RELEASE(&typical->portions);
    tl_evidence_release(&typical->evidence);
}
