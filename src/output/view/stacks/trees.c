#include "output/view/stacks/trees.h"

#include "core/base/intern.h"

#include <stdlib.h>
#include <string.h>

static void *make_whole(const struct tl_capture *capture, enum tl_flame_weight weight) {
    struct tl_flame *flame = TL_NEW(struct tl_flame);
    *flame = tl_flame_of(capture, &TL_SELECT_ALL, weight);
    return flame;
}

static void *make_samples(const struct tl_capture *capture) {
    return make_whole(capture, TL_FLAME_SAMPLES);
}

static void *make_spans(const struct tl_capture *capture) {
    return make_whole(capture, TL_FLAME_SPANS);
}

static void *make_blocked(const struct tl_capture *capture) {
    return make_whole(capture, TL_FLAME_BLOCKED);
}

static void *make_allocations(const struct tl_capture *capture) {
    return make_whole(capture, TL_FLAME_ALLOCATIONS);
}

static void free_whole(void *flame) {
    tl_flame_release(flame);
    tl_free(flame);
}

static const struct tl_memo wholes[TL_FLAME_WEIGHTS] = {
    [TL_FLAME_SAMPLES] = {make_samples, free_whole},
    [TL_FLAME_SPANS] = {make_spans, free_whole},
    [TL_FLAME_BLOCKED] = {make_blocked, free_whole},
    [TL_FLAME_ALLOCATIONS] = {make_allocations, free_whole},
};

static const struct tl_flame *tree_of(struct tl_snapshot *snapshot, const struct tl_selection *selection,
                                      struct tl_tree_choice choice, struct tl_flame *made) {
    const struct tl_flame *top_down = made;
    if (tl_selects_all(selection))
        top_down = tl_snapshot_memo(snapshot, &wholes[choice.weight]);
    else
        *made = tl_flame_of(tl_snapshot_capture(snapshot), selection, choice.weight);
    if (!choice.is_bottom_up) return top_down;
    struct tl_flame inverted = tl_flame_invert(top_down);
    tl_flame_release(made);
    *made = inverted;
    return made;
}

/* Returns the baseline's threads that have the names of the selected ones. `items` is never NULL, which would
 * select every thread. */
static tl_request_ids namesakes_in_baseline(const struct tl_query *query) {
    struct tl_intern names = {0};
    for (size_t i = 0; i < query->selection.thread_count; i++) {
        const char *name = tl_capture_thread(query->capture, query->selection.threads[i])->name;
        tl_intern_set(&names, tl_text_key(name), 1);
    }
    tl_request_ids ids = {0};
    TL_RESERVE(&ids, 1);
    TL_EACH (thread, &tl_capture_catalog(query->baseline)->threads)
        if (tl_intern_get(&names, tl_text_key(thread->name))) TL_PUSH(&ids, thread->id);
    TL_SORT(&ids, tl_compare_u32);
    tl_intern_release(&names);
    return ids;
}

static uint64_t in_baseline(const struct tl_query *query, uint64_t ticks) {
    if (ticks == UINT64_MAX) return ticks;
    return tl_capture_ticks(query->baseline, tl_capture_ns(query->capture, ticks));
}

static const struct tl_flame *difference_of(struct tl_query *query, struct tl_tree_choice choice,
                                            struct tl_flame *made) {
    tl_request_ids threads = query->selection.threads ? namesakes_in_baseline(query) : (tl_request_ids){0};
    struct tl_selection selection = {in_baseline(query, query->selection.since),
                                     in_baseline(query, query->selection.until), .threads = threads.items,
                                     .thread_count = threads.count};
    struct tl_snapshot *baseline = tl_snapshot_take(query->files->baseline, false);
    struct tl_flame made_old = {0}, made_new = {0};
    const struct tl_flame *old = tree_of(baseline, &selection, choice, &made_old);
    const struct tl_flame *new = tree_of(query->snapshot, &query->selection, choice, &made_new);
    if (old->unit == new->unit || old->tree.nodes.count == 1 || new->tree.nodes.count == 1)
        *made = tl_flame_difference(old, new);
    else
        tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST,
                          "the samples of one capture have no period, so they cannot be compared with times");
    tl_flame_release(&made_old);
    tl_flame_release(&made_new);
    tl_snapshot_release(baseline);
    TL_RELEASE(&threads);
    return query->request->status ? NULL : made;
}

const struct tl_flame *tl_chosen_tree(struct tl_query *query, struct tl_tree_choice choice,
                                      struct tl_flame *made) {
    if (!choice.is_difference) return tree_of(query->snapshot, &query->selection, choice, made);
    if (query->baseline) return difference_of(query, choice, made);
    tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST, "a difference needs view --baseline");
    return NULL;
}
