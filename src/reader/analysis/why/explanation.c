#include "reader/analysis/why/explanation.h"

#include "reader/analysis/why/blame.h"
#include "reader/analysis/why/verdict.h"

const char *tl_part_name(enum tl_part part) {
    static const char *const names[TL_PARTS] = {"running", "blocked",  "preempted",
                                                "gc",      "profiler", "unknown"};
    return names[part];
}

struct tl_explainer tl_explainer_new(const struct tl_capture *capture, const struct tl_ranking *ranking) {
    return (struct tl_explainer){
        .capture = capture,
        .functions = tl_stack_functions_new(capture),
        .typical = tl_evidence_of(capture, ranking->typical.items, ranking->typical.count),
        .p50_ns = tl_capture_ns(capture, ranking->p50),
    };
}

void tl_explainer_release(struct tl_explainer *explainer) {
    tl_stack_functions_release(&explainer->functions);
    tl_evidence_release(&explainer->typical);
}

static void find_cause(const struct tl_explainer *explainer, struct tl_explanation *why, double scale) {
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        uint64_t ns = why->evidence.part_ns[part];
        why->typical_ns[part] = (uint64_t)((double)explainer->typical.part_ns[part] * scale);
        why->excess_ns[part] = ns - TL_MIN(ns, why->typical_ns[part]);
        why->total_excess_ns += why->excess_ns[part];
        if (why->excess_ns[part] > why->excess_ns[why->cause]) why->cause = part;
    }
    why->ran_long = why->is_slow &&
                    why->excess_ns[TL_PART_RUNNING] > TL_MAX(explainer->p50_ns, why->total_excess_ns / 20);
    if (!why->total_excess_ns) why->cause = TL_PART_UNKNOWN;
}

struct tl_explanation tl_explain(struct tl_explainer *explainer, const struct tl_finished_call *call) {
    const struct tl_capture *capture = explainer->capture;
    struct tl_explanation why = {
        .call = *call,
        .evidence = tl_evidence_of(capture, call, 1),
        .values = tl_call_values_of(capture, call),
        .activity = tl_activity_within(capture, call->thread, call->start, tl_call_end(call)),
        .polled = tl_polled_growth_of(capture, call),
    };
    const struct tl_progress_record *heap = tl_capture_progress(capture, TL_SOURCE_HEAP);
    why.heap_is_late = heap && heap->until < tl_call_end(call);
    if (why.heap_is_late) why.activity.allocations = why.activity.allocated_bytes = 0;
    why.is_slow = why.evidence.duration_ns > explainer->p50_ns + explainer->p50_ns / 10;
    /* This scales the sum of the typical calls to one call of the median's length. */
    uint64_t typical_ns = explainer->typical.duration_ns;
    double scale = why.is_slow && typical_ns ? (double)explainer->p50_ns / (double)typical_ns : 0;
    find_cause(explainer, &why, scale);
    tl_assign_blame(explainer, &why, scale);
    tl_give_verdict(capture, &why);
    return why;
}

void tl_explanation_release(struct tl_explanation *explanation) {
    tl_evidence_release(&explanation->evidence);
    tl_call_values_release(&explanation->values);
    TL_RELEASE(&explanation->culprit_stack);
    TL_RELEASE(&explanation->children);
    TL_RELEASE(&explanation->functions);
    TL_EACH (wait, &explanation->waits) TL_RELEASE(&wait->stack);
    TL_RELEASE(&explanation->waits);
    tl_free(explanation->sentence);
    tl_free(explanation->advice);
}
