/* The boxes that the timeline draws for spans and marks. viewer/src/api/spans.ts has their shape. */
#include "output/view/routes.h"
#include "reader/analysis/zoom/picture.h"

enum { USUAL_WIDTH = 1000 };

static void write_box(struct tl_json *json, const struct tl_capture *capture, const struct tl_box *box) {
    TL_JSON_ARRAY (json, NULL) {
        tl_json_count(json, NULL, tl_capture_ns(capture, box->start));
        tl_json_count(json, NULL, tl_capture_ns(capture, box->end));
        tl_json_count(json, NULL, box->site);
        tl_json_count(json, NULL, box->count);
        tl_json_count(json, NULL, box->flags);
        tl_json_count(json, NULL, tl_capture_ns(capture, box->longest_start));
        tl_json_count(json, NULL, tl_capture_ns(capture, box->longest_duration));
    }
}

static void write_rows(struct tl_json *json, const char *key, const struct tl_capture *capture,
                       const struct tl_box_rows *rows) {
    TL_JSON_ARRAY (json, key)
        TL_EACH (row, &rows->rows)
            TL_JSON_ARRAY (json, NULL)
                TL_EACH (box, row) write_box(json, capture, box);
}

static void write_picture(struct tl_json *json, const struct tl_capture *capture,
                          const struct tl_picture *picture) {
    TL_JSON_EACH (json, "threads", thread, &picture->threads) {
        tl_json_count(json, "id", thread->thread);
        write_rows(json, "rows", capture, &thread->spans);
        write_rows(json, "marks", capture, &thread->marks);
        tl_json_flag(json, "deeper", thread->spans.deeper);
    }
}

static void *find_slow_calls(const struct tl_capture *capture) {
    return tl_slow_calls_new(capture);
}

static void free_slow_calls(void *slow) {
    tl_slow_calls_free(slow);
}

static const struct tl_memo slow_calls = {find_slow_calls, free_slow_calls};

static void answer_spans(struct tl_query *query, struct tl_json *json) {
    uint64_t width = tl_request_number(query->request, "width", TL_MOST_PIXELS, USUAL_WIDTH);
    if (!width) tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST, "width must be at least 1");
    tl_request_ids sites = tl_request_id_list(query->request, "sites");
    if (!query->request->status) {
        struct tl_picture_request request = {query->selection, (uint32_t)width, sites.items, sites.count,
                                             tl_snapshot_memo(query->snapshot, &slow_calls)};
        struct tl_picture picture = tl_picture_of(query->capture, &request);
        write_picture(json, query->capture, &picture);
        tl_picture_release(&picture);
    }
    TL_RELEASE(&sites);
}

const struct tl_route tl_spans_routes[] = {
    {"api/spans", answer_spans},
    {0},
};
