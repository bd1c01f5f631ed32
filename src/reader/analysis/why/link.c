#include "reader/analysis/why/link.h"

#include "core/base/text.h"

const char *tl_part_name(enum tl_part part) {
    static const char *const names[TL_PARTS] = {"running", "blocked",  "preempted",
                                                "gc",      "profiler", "unknown"};
    return names[part];
}

struct tl_holdup tl_holdup_of(struct tl_explainer *explainer, const struct tl_wait_event *wait) {
    struct tl_holdup holdup = {.is_known = true, .wait = *wait};
    holdup.wait.name = tl_strdup(wait->name);
    if (wait->kind != TL_WAIT_FUTEX) return holdup;
    holdup.use = tl_known_futex_use(&explainer->source.uses, wait->stack);
    holdup.runtime_lock = tl_runtime_lock_of(explainer->capture, wait->stack);
    return holdup;
}

void tl_find_span_values(const struct tl_explainer *explainer, struct tl_explanation *link) {
    const struct tl_finished_call *spans = link->evidence.enclosing;
    link->span_values = tl_open_span_values(explainer->capture, explainer->source.index, spans);
    for (size_t depth = 1; depth < TL_ENCLOSING_DEPTH && !link->span_values.count && !link->inner_span;
         depth++) {
        link->inner_values = tl_open_span_values(explainer->capture, explainer->source.index, &spans[depth]);
        if (link->inner_values.count) link->inner_span = spans[depth].site;
    }
}

static void release_link(struct tl_explanation *link) {
    tl_evidence_release(&link->evidence);
    tl_call_values_release(&link->span_values);
    tl_call_values_release(&link->inner_values);
    tl_call_values_release(&link->values);
    TL_RELEASE(&link->culprit_stack);
    TL_RELEASE(&link->children);
    TL_RELEASE(&link->functions);
    TL_EACH (wait, &link->waits) TL_RELEASE(&wait->stack);
    TL_RELEASE(&link->waits);
    tl_free((void *)link->holdup.wait.name);
    tl_rivals_release(&link->rivals);
    tl_free(link->advice);
}

void tl_explanation_release(struct tl_explanation *explanation) {
    release_link(explanation);
    for (struct tl_explanation *link = explanation->next, *next; link; link = next) {
        next = link->next;
        release_link(link);
        tl_free(link);
    }
}
