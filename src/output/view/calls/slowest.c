/* The calls and frames that exceed their medians the most. */
#include "output/view/calls/replies.h"
#include "reader/analysis/why/outliers.h"

enum { LISTED = 20 };

json_t *tl_route_slowest(struct tl_query *query) {
    tl_outliers outliers = tl_outliers_of(query->capture, &query->selection, LISTED);
    json_t *root = json_pack("{s:[]}", "calls");
    TL_EACH (outlier, &outliers) {
        json_t *item = tl_json_add_item(root, "calls");
        tl_json_set_count(item, "thread", outlier->thread);
        tl_json_set_count(item, "site", outlier->site);
        tl_json_set_count(item, "start_ns", outlier->start_ns);
        tl_json_set_count(item, "duration_ns", outlier->duration_ns);
        tl_json_set_flag(item, "is_frame", outlier->is_frame);
        tl_json_set_count(item, "p50_ns", outlier->p50_ns);
    }
    TL_RELEASE(&outliers);
    return root;
}
