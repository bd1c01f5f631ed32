/* What the page needs to know before it draws: the capture's length, warnings, threads and sites. */
#include "core/capture/chunk_reader.h"
#include "core/capture/event_walk.h"
#include "output/text/site_names.h"
#include "output/view/routes.h"
#include "reader/analysis/common/warnings.h"

static void add_warnings(json_t *root, const struct tl_capture *capture) {
    struct tl_warnings warnings = {0};
    tl_warn_about_capture(&warnings, capture);
    tl_warn_about_flight(&warnings, capture);
    tl_json_set_warnings(root, &warnings);
    tl_warnings_release(&warnings);
}

static void add_threads(json_t *root, const struct tl_capture *capture) {
    json_object_set_new(root, "processes", json_array());
    TL_EACH (process, &tl_capture_catalog(capture)->processes) {
        json_t *item = tl_json_add_item(root, "processes");
        tl_json_set_count(item, "id", process->id);
        tl_json_set_count(item, "pid", process->pid);
        tl_json_set_text(item, "name", process->name);
    }
    json_object_set_new(root, "threads", json_array());
    TL_EACH (thread, &tl_capture_catalog(capture)->threads) {
        json_t *item = tl_json_add_item(root, "threads");
        tl_json_set_count(item, "id", thread->id);
        tl_json_set_count(item, "process", thread->process);
        tl_json_set_count(item, "tid", thread->tid);
        tl_json_set_text(item, "name", thread->name);
        struct tl_chunk_run spans = tl_capture_thread_chunks(capture, TL_CHUNK_SPANS, thread->id);
        tl_json_set_flag(item, "has_spans", spans.begin != spans.end);
    }
}

static json_t *kinds_of_events(const struct tl_capture *capture) {
    static const struct {
        const char *key;
        enum tl_event_kind kind;
    } kinds[] = {{"samples", TL_EVENT_SAMPLE},
                 {"switches", TL_EVENT_SWITCH},
                 {"marks", TL_EVENT_MARK},
                 {"allocations", TL_EVENT_ALLOCATION}};
    json_t *has = json_object();
    for (size_t i = 0; i < TL_COUNT(kinds); i++)
        tl_json_set_flag(has, kinds[i].key, tl_capture_has_events(capture, TL_EVENT_BIT(kinds[i].kind)));
    return has;
}

/* Where the want of a switch does not show that a thread ran. */
static json_t *times_without_switches(const struct tl_capture *capture) {
    tl_gaps gaps = tl_capture_switch_gaps(capture);
    uint64_t complete = tl_capture_complete_until(capture, TL_SOURCE_SWITCHES);
    if (complete < tl_capture_length(capture))
        TL_PUSH(&gaps, (struct tl_gap_record){TL_SOURCE_SWITCHES, complete, tl_capture_length(capture)});
    json_t *times = json_array();
    TL_EACH (gap, &gaps)
        json_array_append_new(times, json_pack("[II]", (json_int_t)tl_capture_ns(capture, gap->since),
                                               (json_int_t)tl_capture_ns(capture, gap->until)));
    TL_RELEASE(&gaps);
    return times;
}

json_t *tl_route_capture(struct tl_query *query) {
    const struct tl_capture *capture = query->capture;
    uint64_t known = tl_request_number(query->request, "version", UINT64_MAX, 0);
    json_t *root = json_object();
    tl_json_set_count(root, "version", tl_snapshot_version(query->snapshot));
    if (known == tl_snapshot_version(query->snapshot)) return root;

    const char *command = tl_capture_metadata(capture, "command");
    tl_json_set_text(root, "file", tl_watched_file_path(query->files->capture));
    if (query->baseline) tl_json_set_text(root, "baseline", tl_watched_file_path(query->files->baseline));
    tl_json_set_text(root, "command", command ? command : "");
    tl_json_set_count(root, "duration_ns", tl_capture_ns(capture, tl_capture_length(capture)));
    tl_json_set_flag(root, "live", query->files->is_recording && tl_capture_health(capture).cut_off);
    json_object_set_new(root, "has", kinds_of_events(capture));
    json_object_set_new(root, "without_switches", times_without_switches(capture));
    add_threads(root, capture);
    json_object_set_new(root, "sites", json_array());
    TL_EACH (site, &tl_capture_catalog(capture)->sites) {
        json_t *item = tl_json_add_item(root, "sites");
        tl_json_set_count(item, "id", site->id);
        tl_json_set_site(item, capture, site->id);
    }
    add_warnings(root, capture);
    return root;
}
