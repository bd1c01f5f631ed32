/* One call, among its fellows of the whole capture, and why it took as long as it did. */
#include "output/view/calls/replies.h"
#include "output/why/json.h"
#include "reader/analysis/why/lookup.h"

/* Those in its own bucket cannot be told apart from it. */
static uint64_t count_faster(const struct tl_histogram *durations, uint64_t duration) {
    uint64_t count = 0;
    for (uint32_t bucket = 0; bucket < tl_bucket_of(duration); bucket++)
        count += tl_map_get(&durations->counts, bucket);
    return count;
}

static void add_explanation(json_t *root, const struct tl_capture *capture, const struct tl_ranking *ranking,
                            const struct tl_finished_call *call) {
    struct tl_explainer explainer = tl_explainer_new(capture, ranking);
    struct tl_explanation why = tl_explain(&explainer, call);
    json_t *item = json_object();
    tl_json_set_explanation(item, capture, &why);
    json_object_set_new(root, "why", item);
    tl_json_set_flag(root, "is_slow", why.is_slow);
    tl_json_set_count(root, "faster", count_faster(&ranking->durations, call->duration));
    tl_explanation_release(&why);
    tl_explainer_release(&explainer);
}

static json_t *describe(const struct tl_capture *capture, const struct tl_subject *subject,
                        const struct tl_finished_call *call, bool is_finished) {
    struct tl_ranking ranking = tl_ranking_of(capture, &TL_SELECT_ALL, subject, 1);
    json_t *root = json_object();
    tl_json_set_call(root, capture, call);
    json_object_set_new(root, "fellows", tl_json_fellows(capture, &ranking));
    if (is_finished) add_explanation(root, capture, &ranking, call);
    tl_ranking_release(&ranking);
    return root;
}

json_t *tl_route_call(struct tl_query *query) {
    uint32_t thread = (uint32_t)tl_request_number(query->request, "thread", UINT32_MAX, 0);
    uint64_t start_ns = tl_request_number(query->request, "start", INT64_MAX, 0);
    uint64_t duration_ns = tl_request_number(query->request, "duration", INT64_MAX, 0);
    struct tl_subject subject;
    if (!tl_query_subject(query, &subject)) return NULL;
    struct tl_finished_call call;
    enum tl_found found = tl_look_up_call(query->capture, &subject, thread, start_ns, duration_ns, &call);
    json_t *root = found == TL_FOUND_NOTHING
                       ? json_pack("{s:b}", "missing", true)
                       : describe(query->capture, &subject, &call, found == TL_FOUND_FINISHED);
    tl_map_release(&subject.sites);
    return root;
}
