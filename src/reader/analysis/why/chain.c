#include "reader/analysis/why/chain.h"

#include "reader/analysis/why/following.h"

static const char *own_function(const struct tl_capture *capture, uint32_t stack) {
    const struct tl_stack_record *link =
        tl_capture_stack(capture, tl_stack_outside_libraries(capture, stack));
    return tl_capture_stack_frame(capture, link->stack_frame)->function;
}

/* Whether `link` waited for the same thing as the link before it, and so only handed the wake on. Threads may
 * share a condition variable and yet wait for different conditions. */
static bool is_relay(const struct tl_capture *capture, const struct tl_explanation *before,
                     const struct tl_explanation *link) {
    if (!before->holdup.is_known || !link->holdup.is_known || before->cause != link->cause) return false;
    const struct tl_wait_event *a = &before->holdup.wait;
    const struct tl_wait_event *b = &link->holdup.wait;
    if (a->kind != TL_WAIT_FUTEX || !tl_waits_are_on_one_thing(a, b)) return false;
    if (!(a->flags & b->flags & TL_WAIT_SHARED) && tl_capture_thread(capture, before->call.thread)->process !=
                                                       tl_capture_thread(capture, link->call.thread)->process)
        return false;
    if (before->holdup.use != TL_FUTEX_CONDITION) return a->key == b->key;
    return strcmp(own_function(capture, a->stack), own_function(capture, b->stack)) == 0;
}

static void drop_next_link(struct tl_explanation *link) {
    struct tl_explanation *dropped = link->next;
    link->next = dropped->next;
    link->relays++;
    dropped->next = NULL;
    tl_explanation_release(dropped);
    tl_free(dropped);
}

void tl_follow_chain(struct tl_explainer *explainer, struct tl_explanation *first,
                     struct tl_baseline baseline) {
    struct tl_chain_walk following = {.explainer = explainer, .link = first, .baseline = baseline};
    for (struct tl_explanation *before = NULL, *link = first; link; link = following.link) {
        tl_map_set(&following.threads, link->call.thread, 1);
        if (link->cause == TL_PART_BLOCKED || link->cause == TL_PART_GC) tl_follow_waits(&following);
        if (link->cause == TL_PART_PREEMPTED) tl_follow_cpu(&following);
        tl_evidence_trim(&link->evidence);
        following.link = link->next;
        if (before && link->next && is_relay(explainer->capture, before, link))
            drop_next_link(before);
        else
            before = link;
    }
    tl_map_release(&following.threads);
}
