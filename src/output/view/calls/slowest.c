/* The calls and frames that exceed their medians the most. */
#include "output/view/calls/replies.h"
#include "reader/analysis/why/outliers.h"

enum { LISTED = 20 };

void tl_route_slowest(struct tl_query *query, struct tl_json *json) {
    tl_outliers outliers = tl_outliers_of(query->capture, &query->selection, LISTED);
    TL_JSON_EACH (json, "calls", outlier, &outliers) {
        tl_json_count(json, "thread", outlier->thread);
        tl_json_count(json, "site", outlier->site);
        tl_json_count(json, "start_ns", outlier->start_ns);
        tl_json_count(json, "duration_ns", outlier->duration_ns);
        tl_json_flag(json, "is_frame", outlier->is_frame);
        tl_json_count(json, "p50_ns", outlier->p50_ns);
    }
    if (query->files->kept)
        query->files->kept->outliers = outliers;
    else
        TL_RELEASE(&outliers);
}
