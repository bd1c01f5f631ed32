#include "reader/analysis/why/callers.h"

#include "reader/analysis/why/blame.h"

#include <string.h>

enum { MOST_TYPICAL_STACKS = 50, MOST_STACKS = 250 };

enum purpose { UNKNOWN_PURPOSE, FOR_A_THREAD, FOR_TIME };

/* A stack at which a thread waited, from its culprit outwards. */
struct waiter {
    tl_stack_names names;
    const char *root; /* the function that the wait led to in another thread, or NULL */
    enum purpose purpose;
};

typedef TL_ARRAY(struct waiter) waiters;

static bool is_waiter(const struct tl_explanation *link) {
    return link->cause == TL_PART_BLOCKED && link->culprit_stack.count;
}

static struct waiter waiter_of(const struct tl_explanation *link) {
    struct waiter waiter = {.names = link->culprit_stack};
    if (link->next) waiter.root = tl_root_of(link)->culprit;
    if (link->next || link->end == TL_END_SEVERAL)
        waiter.purpose = FOR_A_THREAD;
    else if (link->end == TL_END_TIMED_OUT ||
             (link->holdup.is_known && link->holdup.wait.kind == TL_WAIT_SLEEP))
        waiter.purpose = FOR_TIME;
    return waiter;
}

static waiters all_waiters(struct tl_explainer *explainer, const struct tl_explanation *calls, size_t count) {
    waiters all = {0};
    TL_EACH (weighed, &explainer->typical.evidence.stacks[TL_PART_BLOCKED].stacks)
        if (all.count < MOST_TYPICAL_STACKS)
            TL_PUSH(&all, (struct waiter){.names = tl_own_functions_of(explainer, weighed->stack)});
    for (size_t i = 0; i < count; i++) {
        for (const struct tl_explanation *link = &calls[i]; link && all.count < MOST_STACKS;
             link = link->next) {
            if (!is_waiter(link)) continue;
            TL_PUSH(&all, waiter_of(link));
            TL_LAST(&all).names = (tl_stack_names){0};
            TL_EACH (name, &link->culprit_stack) TL_PUSH(&TL_LAST(&all).names, *name);
        }
    }
    return all;
}

/* The depth at which two stacks part, or 0. Waits that lead to one root need not be told apart. */
static size_t parting_depth(const struct waiter *a, const struct waiter *b) {
    if (a->root && b->root && strcmp(a->root, b->root) == 0) return 0;
    size_t common = TL_MIN(a->names.count, b->names.count);
    for (size_t depth = 0; depth < common; depth++)
        if (strcmp(a->names.items[depth], b->names.items[depth]) != 0) return depth;
    return 0;
}

static void tell_apart(struct tl_explanation *link, const waiters *all) {
    struct waiter own = waiter_of(link);
    size_t caller_depth = 0;
    size_t culprit_depth = 0;
    TL_EACH (other, all) {
        size_t depth = parting_depth(&own, other);
        caller_depth = TL_MAX(caller_depth, depth);
        if (own.purpose && other->purpose && own.purpose != other->purpose)
            culprit_depth = TL_MAX(culprit_depth, depth);
    }
    tl_stack_names *names = &link->culprit_stack;
    if (caller_depth > culprit_depth) link->caller = names->items[caller_depth];
    if (!culprit_depth) return;
    link->culprit_callee = link->culprit;
    link->is_callee_a_helper = true;
    link->culprit = names->items[culprit_depth];
    names->count -= culprit_depth;
    memmove((void *)names->items, (void *)(names->items + culprit_depth),
            names->count * sizeof *names->items);
}

void tl_tell_callers_apart(struct tl_explainer *explainer, struct tl_explanation *calls, size_t count) {
    waiters all = all_waiters(explainer, calls, count);
    for (size_t i = 0; i < count; i++)
        for (struct tl_explanation *link = &calls[i]; link; link = link->next)
            if (is_waiter(link)) tell_apart(link, &all);
    TL_EACH (waiter, &all) TL_RELEASE(&waiter->names);
    TL_RELEASE(&all);
}
