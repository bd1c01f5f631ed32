#include "output/view/calls/replies.h"

#include "output/why/answer.h"
#include "output/why/json.h"

bool tl_query_subject(struct tl_query *query, struct tl_subject *subject) {
    uint64_t site = tl_request_number(query->request, "site", UINT32_MAX, UINT64_MAX);
    bool is_frames = tl_request_number(query->request, "frame", 1, 0);
    if (site == UINT64_MAX) tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST, "site is missing");
    if (query->request->status) return false;
    *subject = tl_subject_of(query->capture, (uint32_t)site, is_frames);
    return true;
}

json_t *tl_json_fellows(const struct tl_capture *capture, const struct tl_ranking *ranking) {
    json_t *root = json_object();
    tl_json_set_ranking(root, capture, ranking);
    tl_json_set_count(root, "max_ns", ranking->worst_ns);
    tl_json_set_distribution(root, tl_fine_bands_of(capture, &ranking->durations));
    return root;
}

void tl_json_set_call(json_t *item, const struct tl_capture *capture, const struct tl_finished_call *call) {
    tl_json_set_count(item, "thread", call->thread);
    tl_json_set_count(item, "site", call->site);
    tl_json_set_count(item, "start_ns", tl_capture_ns(capture, call->start));
    tl_json_set_count(item, "duration_ns", tl_capture_ns(capture, call->duration));
    json_object_set_new(item, "values", json_array());
    tl_call_values values = tl_call_values_of(capture, call);
    TL_EACH (value, &values) {
        json_t *added = tl_json_add_item(item, "values");
        char *text = tl_show_call_value(value, true);
        tl_json_set_text(added, "name", value->name);
        tl_json_set_text(added, "text", text);
        tl_json_set_flag(added, "is_string", value->type == TL_VALUE_STRING);
        tl_free(text);
    }
    tl_call_values_release(&values);
}
