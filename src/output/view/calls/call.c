/* One call: how it compares with its site's other calls in the capture, and why it took as long as it did. */
#include "output/view/calls/replies.h"
#include "output/why/json.h"
#include "reader/analysis/why/lookup.h"

/* Calls in the same bucket of the histogram do not count as faster. */
static uint64_t count_faster(const struct tl_histogram *durations, uint64_t duration) {
    uint64_t count = 0;
    for (uint32_t bucket = 0; bucket < tl_bucket_of(duration); bucket++)
        count += tl_map_get(&durations->counts, bucket);
    return count;
}

static void write_explanation(struct tl_json *json, const struct tl_capture *capture,
                              const struct tl_ranking *ranking, const struct tl_finished_call *call) {
    struct tl_explainer explainer = tl_explainer_new(capture, ranking);
    struct tl_explanation why = tl_explain(&explainer, call);
    TL_JSON_OBJECT (json, "why") tl_json_write_explanation(json, capture, &why);
    tl_json_flag(json, "is_slow", why.is_slow);
    tl_json_count(json, "faster", count_faster(&ranking->durations, call->duration));
    tl_explanation_release(&why);
    tl_explainer_release(&explainer);
}

static void describe(struct tl_json *json, const struct tl_capture *capture, const struct tl_subject *subject,
                     const struct tl_finished_call *call, bool is_finished) {
    struct tl_ranking ranking = tl_ranking_of(capture, &TL_SELECT_ALL, subject, 1);
    tl_json_write_call(json, capture, call);
    TL_JSON_OBJECT (json, "fellows") tl_json_write_durations(json, capture, &ranking);
    if (is_finished) write_explanation(json, capture, &ranking, call);
    tl_ranking_release(&ranking);
}

void tl_route_call(struct tl_query *query, struct tl_json *json) {
    uint32_t thread = (uint32_t)tl_request_number(query->request, "thread", UINT32_MAX, 0);
    uint64_t start_ns = tl_request_number(query->request, "start", INT64_MAX, 0);
    uint64_t duration_ns = tl_request_number(query->request, "duration", INT64_MAX, 0);
    struct tl_subject subject;
    if (!tl_query_subject(query, &subject)) return;
    struct tl_finished_call call;
    enum tl_found found = tl_look_up_call(query->capture, &subject, thread, start_ns, duration_ns, &call);
    if (found == TL_FOUND_NOTHING)
        tl_json_flag(json, "missing", true);
    else
        describe(json, query->capture, &subject, &call, found == TL_FOUND_FINISHED);
    tl_map_release(&subject.sites);
}
