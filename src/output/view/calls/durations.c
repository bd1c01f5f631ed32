/* A site's histogram, and the calls behind one of its bars. */
#include "output/view/calls/replies.h"
#include "reader/analysis/why/distribution.h"

enum { MOST_LISTED = 50 };

static struct tl_ranking figures_of(const struct tl_query *query, const struct tl_subject *subject) {
    const struct tl_kept_findings *kept = query->files->kept;
    if (!kept || subject->is_frames) return tl_ranking_of(query->capture, &query->selection, subject, 1);
    return tl_ranking_from_stats(query->capture, &kept->stats, subject);
}

void tl_route_durations(struct tl_query *query, struct tl_json *json) {
    struct tl_subject subject;
    if (!tl_query_subject(query, &subject)) return;
    struct tl_ranking ranking = figures_of(query, &subject);
    tl_json_write_durations(json, query->capture, &ranking);
    tl_ranking_release(&ranking);
    tl_map_release(&subject.sites);
}

void tl_route_calls(struct tl_query *query, struct tl_json *json) {
    const struct tl_capture *capture = query->capture;
    uint32_t first =
        tl_first_bucket_from(capture, tl_request_number(query->request, "shortest", INT64_MAX, 0));
    uint32_t end =
        tl_first_bucket_from(capture, tl_request_number(query->request, "longest", INT64_MAX, UINT64_MAX));
    struct tl_subject subject;
    if (!tl_query_subject(query, &subject)) return;
    tl_calls calls = {0};
    if (first < end)
        calls = tl_calls_in_buckets(capture, &query->selection, &subject, first, end - 1, MOST_LISTED);
    TL_JSON_EACH (json, "calls", call, &calls) tl_json_write_call(json, capture, call);
    TL_RELEASE(&calls);
    tl_map_release(&subject.sites);
}
