#include "reader/analysis/why/explanation.h"

#include "core/capture/event_index.h"
#include "reader/analysis/why/account.h"
#include "reader/analysis/why/advice.h"
#include "reader/analysis/why/callers.h"
#include "reader/analysis/why/chain.h"

struct tl_explainer tl_explainer_new(const struct tl_capture *capture, const struct tl_ranking *ranking) {
    struct tl_explainer explainer = {
        .capture = capture,
        .source = {capture, tl_event_index_new(capture, TL_EVENT_INDEX_BYTES), {.capture = capture}},
        .functions = tl_stack_functions_new(capture),
        .p50_ns = tl_capture_ns(capture, ranking->p50),
    };
    explainer.typical.evidence =
        tl_evidence_of(&explainer.source, ranking->typical.items, ranking->typical.count, false);
    return explainer;
}

void tl_explainer_release(struct tl_explainer *explainer) {
    tl_stack_functions_release(&explainer->functions);
    tl_typical_release(&explainer->typical);
    tl_typical_release(&explainer->nothing);
    tl_futex_uses_release(&explainer->source.uses);
    tl_event_index_free(explainer->source.index);
}

struct tl_explanation tl_explain_one_of_many(struct tl_explainer *explainer,
                                             const struct tl_finished_call *call) {
    const struct tl_capture *capture = explainer->capture;
    struct tl_explanation why = {
        .call = *call,
        .values = tl_call_values_of(capture, explainer->source.index, call),
        .activity = tl_activity_within(capture, call->thread, call->start, tl_call_end(call)),
        .polled = tl_polled_growth_of(capture, call),
    };
    const struct tl_progress_record *heap = tl_capture_progress(capture, TL_SOURCE_HEAP);
    why.heap_is_late = heap && heap->until < tl_call_end(call);
    if (why.heap_is_late) why.activity.allocations = why.activity.allocated_bytes = 0;
    why.is_slow = tl_capture_ns(capture, call->duration) > explainer->p50_ns + explainer->p50_ns / 10;
    struct tl_baseline baseline = tl_baseline_of(&explainer->typical, why.is_slow ? explainer->p50_ns : 0);
    tl_account_for(explainer, &why, call, 1, baseline);
    tl_follow_chain(explainer, &why, baseline);
    why.advice = tl_advice_for(explainer, tl_root_of(&why));
    return why;
}

struct tl_explanation tl_explain(struct tl_explainer *explainer, const struct tl_finished_call *call) {
    struct tl_explanation why = tl_explain_one_of_many(explainer, call);
    tl_tell_callers_apart(explainer, &why, 1);
    return why;
}
