/* A site's histogram, and the calls behind one of its bars. */
#include "output/view/calls/replies.h"
#include "reader/analysis/why/distribution.h"

enum { MOST_LISTED = 50 };

static struct tl_ranking figures_of(const struct tl_query *query, const struct tl_subject *subject) {
    struct tl_span_stats *stats = query->files->kept_stats;
    if (!stats || subject->is_frames) return tl_ranking_of(query->capture, &query->selection, subject, 1);
    if (!stats->sites.count) *stats = tl_span_stats_of(query->capture, &query->selection);
    return tl_ranking_from_stats(query->capture, stats, subject);
}

json_t *tl_route_durations(struct tl_query *query) {
    struct tl_subject subject;
    if (!tl_query_subject(query, &subject)) return NULL;
    struct tl_ranking ranking = figures_of(query, &subject);
    json_t *root = tl_json_fellows(query->capture, &ranking);
    tl_ranking_release(&ranking);
    tl_map_release(&subject.sites);
    return root;
}

json_t *tl_route_calls(struct tl_query *query) {
    const struct tl_capture *capture = query->capture;
    uint32_t first =
        tl_first_bucket_from(capture, tl_request_number(query->request, "shortest", INT64_MAX, 0));
    uint32_t end =
        tl_first_bucket_from(capture, tl_request_number(query->request, "longest", INT64_MAX, UINT64_MAX));
    struct tl_subject subject;
    if (!tl_query_subject(query, &subject)) return NULL;
    tl_calls calls = {0};
    if (first < end)
        calls = tl_calls_in_buckets(capture, &query->selection, &subject, first, end - 1, MOST_LISTED);
    json_t *root = json_pack("{s:[]}", "calls");
    TL_EACH (call, &calls) tl_json_set_call(tl_json_add_item(root, "calls"), capture, call);
    TL_RELEASE(&calls);
    tl_map_release(&subject.sites);
    return root;
}
