#include "recorder/sources/calls/futexes.h"

#include "core/base/compiler.h"

enum { MOST_WAKES = 256, MOST_RANK = 64 };

struct wake {
    struct tl_futex_wake wake;
    uint32_t count, claimed; /* until the call has returned, the count is the most that it may wake */
};

struct tl_futex {
    struct tl_map *table;
    uint64_t key;
    size_t users;
    struct tl_futex_user *first, *last;
    uint64_t held_since; /* when the first waiter came, or the last wake was made */
    TL_ARRAY(struct wake) wakes;
};

static struct tl_stray_wake *stray_of(struct tl_futexes *futexes, const struct tl_futex_user *use) {
    return &futexes->strays[use->address / sizeof(uint32_t) % TL_FUTEX_OFFSETS];
}

static bool is_same(const struct tl_act *one, const struct tl_act *other) {
    return one->thread == other->thread && one->start == other->start;
}

static struct tl_futex *find_or_add(struct tl_futexes *futexes, struct tl_map *table, uint64_t key) {
    struct tl_futex *futex = (struct tl_futex *)(uintptr_t)tl_map_get(table, key);
    if (futex) return futex;
    futex = futexes->spare.count ? futexes->spare.items[--futexes->spare.count] : TL_NEW(struct tl_futex);
    futex->table = table;
    futex->key = key;
    tl_map_set(table, key, (uintptr_t)futex);
    return futex;
}

/* Drops the wakes that are used up, or that came before every waiter. */
static void drop_spent_wakes(struct tl_futex *futex) {
    size_t kept = 0;
    TL_EACH (wake, &futex->wakes) {
        uint64_t end = wake->wake.act.end;
        bool has_waiter = futex->first && futex->first->start <= end;
        bool is_crowded = futex->wakes.count >= MOST_WAKES && wake == futex->wakes.items;
        if (!is_crowded && wake->claimed < wake->count && (has_waiter || end == UINT64_MAX))
            futex->wakes.items[kept++] = *wake;
    }
    futex->wakes.count = kept;
}

void tl_futex_begin(struct tl_futexes *futexes, struct tl_map *own, uint64_t place, struct tl_futex_user *use,
                    struct tl_act act, uint32_t most) {
    struct tl_futex *futex = use->futex =
        place ? find_or_add(futexes, &futexes->shared, place) : find_or_add(futexes, own, use->address);
    futex->users++;
    if (use->is_waiter) {
        use->earlier = futex->last;
        use->later = NULL;
        if (!futex->first) futex->held_since = use->start;
        *(futex->last ? &futex->last->later : &futex->first) = use;
        futex->last = use;
        return;
    }
    struct tl_futex_wake wake = {act, futex->first ? act.start - TL_MIN(futex->held_since, act.start) : 0};
    futex->held_since = act.start;
    drop_spent_wakes(futex);
    TL_PUSH(&futex->wakes, (struct wake){wake, most, 0});
    if (use->may_be_shared) *stray_of(futexes, use) = (struct tl_stray_wake){wake, most, place != 0};
}

void tl_futex_end_wake(struct tl_futexes *futexes, struct tl_futex_user *use, struct tl_act act,
                       uint32_t woken) {
    TL_EACH (wake, &use->futex->wakes) {
        if (!is_same(&wake->wake.act, &act)) continue;
        wake->wake.act = act;
        wake->count = woken;
    }
    struct tl_stray_wake *stray = stray_of(futexes, use);
    if (!use->may_be_shared || !is_same(&stray->wake.act, &act)) return;
    stray->wake.act = act;
    stray->left = TL_MIN(stray->left, woken);
}

/* The waiters that came earlier, and have not yet run, take the earlier wakes. */
static struct wake *find_wake(const struct tl_futex_user *use) {
    struct tl_futex *futex = use->futex;
    uint32_t ahead = 0;
    for (const struct tl_futex_user *other = use->earlier;
         other && futex->wakes.count > 1 && ahead < MOST_RANK; other = other->earlier)
        ahead++;
    struct wake *found = NULL;
    TL_EACH (wake, &futex->wakes) {
        uint32_t left = wake->count - TL_MIN(wake->claimed, wake->count);
        if (left && wake->wake.act.end >= use->start) found = wake;
        if (found == wake && left > ahead) break;
        ahead -= TL_MIN(left, ahead);
    }
    return found;
}

/* A process may be gone before its mappings are read. A page is mapped whole, so the offset in it is the same
 * for all, and a wake that has woken someone unknown at that offset has woken this thread. */
struct tl_futex_wake tl_futex_claim(struct tl_futexes *futexes, const struct tl_futex_user *use,
                                    bool *is_stray) {
    struct wake *wake = find_wake(use);
    struct tl_stray_wake *stray = use->may_be_shared ? stray_of(futexes, use) : NULL;
    if (wake) {
        wake->claimed++;
        if (stray && stray->left && is_same(&stray->wake.act, &wake->wake.act)) stray->left--;
        return wake->wake;
    }
    bool has_place = use->futex->table == &futexes->shared;
    *is_stray = stray && stray->left && tl_act_reaches(&stray->wake.act, use->start) &&
                !(has_place && stray->has_place);
    if (!*is_stray) return (struct tl_futex_wake){0};
    stray->left--;
    return (struct tl_futex_wake){stray->wake.act,
                                  stray->wake.act.start - TL_MIN(use->start, stray->wake.act.start)};
}

uint64_t tl_futex_key(const struct tl_futex_user *use) {
    return use->futex->key;
}

void tl_futex_leave(struct tl_futexes *futexes, struct tl_futex_user *use) {
    struct tl_futex *futex = use->futex;
    if (!futex) return;
    use->futex = NULL;
    if (use->is_waiter) {
        *(use->earlier ? &use->earlier->later : &futex->first) = use->later;
        *(use->later ? &use->later->earlier : &futex->last) = use->earlier;
    }
    if (--futex->users) return;
    tl_map_set(futex->table, futex->key, 0);
    futex->wakes.count = 0;
    TL_PUSH(&futexes->spare, futex);
}

void tl_futexes_release(struct tl_futexes *futexes) {
    TL_EACH (futex, &futexes->spare) {
        TL_RELEASE(&(*futex)->wakes);
        tl_free(*futex);
    }
    TL_RELEASE(&futexes->spare);
    tl_map_release(&futexes->shared);
}
