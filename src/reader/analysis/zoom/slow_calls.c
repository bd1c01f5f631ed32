#include "reader/analysis/zoom/slow_calls.h"

#include "core/capture/event_walk.h"
#include "reader/analysis/zoom/cover.h"

#include <stdlib.h>

enum { LEAST_NS = 10000, TIMES_GEOMETRIC_MEAN = 20, TIMES_MEAN = 4, RUNNERS_UP = 20 };

struct search {
    const struct tl_capture *capture;
    struct tl_site_digests sites;
};

/* A hostile file could name millions of sites that its catalog lacks. */
static bool is_known(const struct search *search, uint32_t site) {
    return tl_capture_site(search->capture, site)->id != 0;
}

static void add_call(struct search *search, uint32_t id, uint64_t whole, const struct tl_placed_call *call) {
    if (!is_known(search, id)) return;
    struct tl_site_digest *site = tl_site_digest_of(&search->sites, id);
    tl_site_digest_count(site, tl_bucket_of(whole), 1);
    if (call->own >= TL_LONG_CALL) tl_site_digest_offer(site, call);
}

static void add_stay(void *search, const struct tl_stay *stay) {
    if (stay->ending != TL_OP_END) return;
    uint64_t duration = stay->end - stay->entered;
    struct tl_placed_call call = {stay->entered, duration, duration - stay->paused, stay->thread,
                                  stay->depth};
    add_call(search, stay->site, stay->end - stay->start, &call);
}

static void add_digest(void *context, const struct tl_digest *digest) {
    struct search *search = context;
    TL_EACH (site, &digest->sites)
        if (is_known(search, site->site)) tl_site_digests_add(&search->sites, site);
}

static void add_marks(struct search *search, const struct tl_selection *all) {
    struct tl_event_walk *walk = tl_event_walk_new(search->capture, all, TL_EVENT_BIT(TL_EVENT_MARK));
    for (const struct tl_event *mark; (mark = tl_event_walk_next(walk));) {
        uint64_t duration = TL_MIN(mark->duration, UINT64_MAX - mark->time);
        struct tl_placed_call call = {mark->time, duration, duration, mark->thread, TL_MARK_DEPTH};
        add_call(search, mark->note.site, duration, &call);
    }
    tl_event_walk_free(walk);
}

static bool stands_out(const struct tl_site_digest *site, uint64_t duration, uint64_t least) {
    if (!site->calls || duration < least) return false;
    /* Bucket numbers are roughly logarithms, so their mean gives the geometric mean. */
    uint64_t bucket = TL_MIN(site->bucket_sum / site->calls, TL_BUCKETS - 1U);
    return duration / TIMES_GEOMETRIC_MEAN >= tl_bucket_middle((uint32_t)bucket) &&
           duration / TIMES_MEAN >= site->duration_sum / site->calls;
}

static int compare_calls(const void *left, const void *right) {
    const struct tl_placed_call *a = &((const struct tl_slow_call *)left)->call;
    const struct tl_placed_call *b = &((const struct tl_slow_call *)right)->call;
    return a->thread != b->thread ? TL_COMPARE(a->thread, b->thread) : TL_COMPARE(a->start, b->start);
}

static int compare_lengths(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_slow_call *)right)->call.own,
                      ((const struct tl_slow_call *)left)->call.own);
}

static struct tl_slow_calls *choose(const struct search *search) {
    struct tl_slow_calls *slow = TL_NEW(struct tl_slow_calls);
    struct tl_slow_calls rest = {0};
    uint64_t least = TL_MAX(tl_capture_ticks(search->capture, LEAST_NS), (uint64_t)TL_LONG_CALL);
    TL_EACH (site, &search->sites) {
        for (uint32_t i = 0; i < site->kept && stands_out(site, site->longest[i].own, least); i++) {
            struct tl_slow_calls *list = i ? &rest : slow;
            TL_PUSH(list, (struct tl_slow_call){site->longest[i], site->site});
        }
    }
    TL_SORT(&rest, compare_lengths);
    for (size_t i = 0; i < TL_MIN(rest.count, (size_t)RUNNERS_UP); i++) TL_PUSH(slow, rest.items[i]);
    TL_RELEASE(&rest);
    return slow;
}

struct tl_slow_calls *tl_slow_calls_new(const struct tl_capture *capture) {
    struct search search = {.capture = capture};
    const struct tl_selection all = TL_SELECT_ALL;
    tl_cover_spans(capture, &(struct tl_cover){&all, UINT64_MAX, &search, add_stay, add_digest, NULL});
    add_marks(&search, &all);

    struct tl_slow_calls *slow = choose(&search);
    TL_SORT(slow, compare_calls);
    tl_site_digests_release(&search.sites);
    return slow;
}

void tl_slow_calls_free(struct tl_slow_calls *slow) {
    TL_RELEASE(slow);
    tl_free(slow);
}
