#include "output/view/calls/replies.h"

#include "output/why/json.h"
#include "output/why/phrases.h"

bool tl_query_subject(struct tl_query *query, struct tl_subject *subject) {
    uint64_t site = tl_request_number(query->request, "site", UINT32_MAX, UINT64_MAX);
    bool is_frames = tl_request_number(query->request, "frame", 1, 0);
    if (site == UINT64_MAX) tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST, "site is missing");
    if (query->request->status) return false;
    *subject = tl_subject_of(query->capture, (uint32_t)site, is_frames);
    return true;
}

void tl_json_write_durations(struct tl_json *json, const struct tl_capture *capture,
                             const struct tl_ranking *ranking) {
    tl_json_write_ranking(json, capture, ranking);
    tl_json_count(json, "max_ns", ranking->worst_ns);
    tl_json_write_distribution(json, tl_fine_bands_of(capture, &ranking->durations));
}

void tl_json_write_call(struct tl_json *json, const struct tl_capture *capture,
                        const struct tl_finished_call *call) {
    tl_json_count(json, "thread", call->thread);
    tl_json_count(json, "site", call->site);
    tl_json_count(json, "start_ns", tl_capture_ns(capture, call->start));
    tl_json_count(json, "duration_ns", tl_capture_ns(capture, call->duration));
    tl_call_values values = tl_call_values_of(capture, NULL, call);
    TL_JSON_EACH (json, "values", value, &values) {
        char *text = tl_show_call_value(value, true);
        tl_json_text(json, "name", value->name);
        tl_json_text(json, "text", text);
        tl_json_flag(json, "is_string", value->type == TL_VALUE_STRING);
        tl_free(text);
    }
    tl_call_values_release(&values);
}
