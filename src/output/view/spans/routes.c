/* The reply is all numbers, and has many, so it is spelt without Jansson. */
#include "output/view/routes.h"
#include "reader/analysis/zoom/picture.h"

enum { USUAL_WIDTH = 1000 };

static void put_number(struct tl_buffer *out, char before, uint64_t number) {
    tl_put_u8(out, (uint8_t)before);
    tl_put_digits(out, number);
}

static void put_box(struct tl_buffer *out, const struct tl_capture *capture, const struct tl_box *box) {
    uint64_t longest_start = tl_capture_ns(capture, box->longest_start);
    put_number(out, '[', tl_capture_ns(capture, box->start));
    put_number(out, ',', tl_capture_ns(capture, box->end));
    put_number(out, ',', box->site);
    put_number(out, ',', box->count);
    put_number(out, ',', box->flags);
    put_number(out, ',', longest_start);
    put_number(out, ',', tl_capture_ns(capture, box->longest_duration));
    tl_put_u8(out, ']');
}

static void put_rows(struct tl_buffer *out, const struct tl_capture *capture,
                     const struct tl_box_rows *rows) {
    TL_EACH (row, &rows->rows) {
        tl_put_chars(out, row == rows->rows.items ? "[" : ",[");
        TL_EACH (box, row) {
            if (box != row->items) tl_put_u8(out, ',');
            put_box(out, capture, box);
        }
        tl_put_u8(out, ']');
    }
}

static void reply_with(struct tl_query *query, const struct tl_picture *picture) {
    struct tl_buffer out = {0};
    tl_put_chars(&out, "{\"threads\":[");
    TL_EACH (thread, &picture->threads) {
        tl_put_chars(&out, thread == picture->threads.items ? "{\"id\"" : ",{\"id\"");
        put_number(&out, ':', thread->thread);
        tl_put_chars(&out, ",\"rows\":[");
        put_rows(&out, query->capture, &thread->spans);
        tl_put_chars(&out, "],\"marks\":[");
        put_rows(&out, query->capture, &thread->marks);
        tl_put_chars(&out, thread->spans.deeper ? "],\"deeper\":true}" : "],\"deeper\":false}");
    }
    tl_put_chars(&out, "]}");
    tl_request_reply(query->request, "application/json", out.bytes, out.size);
    tl_buffer_release(&out);
}

static void *find_slow_calls(const struct tl_capture *capture) {
    return tl_slow_calls_new(capture);
}

static void free_slow_calls(void *slow) {
    tl_slow_calls_free(slow);
}

static const struct tl_memo slow_calls = {find_slow_calls, free_slow_calls};

static json_t *answer_spans(struct tl_query *query) {
    uint64_t width = tl_request_number(query->request, "width", TL_MOST_PIXELS, USUAL_WIDTH);
    if (!width) tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST, "width must be at least 1");
    tl_request_ids sites = tl_request_id_list(query->request, "sites");
    if (!query->request->status) {
        struct tl_picture_request request = {query->selection, (uint32_t)width, sites.items, sites.count,
                                             tl_snapshot_memo(query->snapshot, &slow_calls)};
        struct tl_picture picture = tl_picture_of(query->capture, &request);
        reply_with(query, &picture);
        tl_picture_release(&picture);
    }
    TL_RELEASE(&sites);
    return NULL;
}

const struct tl_route tl_spans_routes[] = {
    {"api/spans", answer_spans},
    {0},
};
