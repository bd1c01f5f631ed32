/* What the page needs to know before it draws: the capture's length, warnings, threads and sites. */
#include "core/capture/chunk_reader.h"
#include "core/capture/event_walk.h"
#include "output/text/site_names.h"
#include "output/view/routes.h"
#include "reader/analysis/common/warnings.h"

static void write_warnings(struct tl_json *json, const struct tl_capture *capture) {
    struct tl_warnings warnings = {0};
    tl_warn_about_capture(&warnings, capture);
    tl_warn_about_flight(&warnings, capture);
    tl_json_write_warnings(json, &warnings);
    tl_warnings_release(&warnings);
}

static void write_threads(struct tl_json *json, const struct tl_capture *capture) {
    TL_JSON_EACH (json, "processes", process, &tl_capture_catalog(capture)->processes) {
        tl_json_count(json, "id", process->id);
        tl_json_count(json, "pid", process->pid);
        tl_json_text(json, "name", process->name);
    }
    TL_JSON_EACH (json, "threads", thread, &tl_capture_catalog(capture)->threads) {
        tl_json_count(json, "id", thread->id);
        tl_json_count(json, "process", thread->process);
        tl_json_count(json, "tid", thread->tid);
        tl_json_text(json, "name", thread->name);
        struct tl_chunk_run spans = tl_capture_thread_chunks(capture, TL_CHUNK_SPANS, thread->id);
        tl_json_flag(json, "has_spans", spans.begin != spans.end);
    }
}

static void write_kinds_of_events(struct tl_json *json, const struct tl_capture *capture) {
    static const struct {
        const char *key;
        enum tl_event_kind kind;
    } kinds[] = {{"samples", TL_EVENT_SAMPLE},
                 {"switches", TL_EVENT_SWITCH},
                 {"marks", TL_EVENT_MARK},
                 {"allocations", TL_EVENT_ALLOCATION}};
    TL_JSON_OBJECT (json, "has")
        for (size_t i = 0; i < TL_COUNT(kinds); i++)
            tl_json_flag(json, kinds[i].key, tl_capture_has_events(capture, TL_EVENT_BIT(kinds[i].kind)));
}

/* Writes the time ranges in which context switches were not recorded, so that the page does not draw threads
 * as running there. */
static void write_times_without_switches(struct tl_json *json, const struct tl_capture *capture) {
    tl_gaps gaps = tl_capture_switch_gaps(capture);
    uint64_t complete = tl_capture_complete_until(capture, TL_SOURCE_SWITCHES);
    if (complete < tl_capture_length(capture))
        TL_PUSH(&gaps, (struct tl_gap_record){TL_SOURCE_SWITCHES, complete, tl_capture_length(capture)});
    TL_JSON_ARRAY (json, "without_switches")
        TL_EACH (gap, &gaps)
            TL_JSON_ARRAY (json, NULL) {
                tl_json_count(json, NULL, tl_capture_ns(capture, gap->since));
                tl_json_count(json, NULL, tl_capture_ns(capture, gap->until));
            }
    TL_RELEASE(&gaps);
}

void tl_route_capture(struct tl_query *query, struct tl_json *json) {
    const struct tl_capture *capture = query->capture;
    uint64_t known = tl_request_number(query->request, "version", UINT64_MAX, 0);
    tl_json_count(json, "version", tl_snapshot_version(query->snapshot));
    if (known == tl_snapshot_version(query->snapshot)) return;

    const char *command = tl_capture_metadata(capture, "command");
    tl_json_text(json, "file", tl_watched_file_path(query->files->capture));
    if (query->baseline) tl_json_text(json, "baseline", tl_watched_file_path(query->files->baseline));
    tl_json_text(json, "command", command ? command : "");
    tl_json_count(json, "duration_ns", tl_capture_ns(capture, tl_capture_length(capture)));
    tl_json_flag(json, "live", query->files->is_recording && tl_capture_health(capture).cut_off);
    write_kinds_of_events(json, capture);
    write_times_without_switches(json, capture);
    write_threads(json, capture);
    TL_JSON_EACH (json, "sites", site, &tl_capture_catalog(capture)->sites) {
        tl_json_count(json, "id", site->id);
        tl_json_write_site(json, capture, site->id);
    }
    write_warnings(json, capture);
}
