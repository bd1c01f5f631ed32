#include "output/view/saved_page.h"

#include "core/base/files.h"
#include "core/base/intern.h"
#include "core/base/text.h"
#include "output/view/page.h"
#include "output/view/routes.h"
#include "reader/analysis/flame/weights.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1400, COLUMNS = 900, SITES_WITH_HISTOGRAM = 200, SITES_WITH_WORST_CALL = 10 };

struct saving {
    struct tl_shown_files files;
    int fd, status;
    char *range, *threads;  /* the selection's parameters, each followed by an & */
    struct tl_intern saved; /* by the hash of a target */
};

static void put(struct saving *saving, const char *text) {
    if (!saving->status) saving->status = tl_write_all(saving->fd, text, strlen(text));
}

/* In JSON a < can stand only in a string, and there it could end the script element. */
static void put_json(struct saving *saving, const struct tl_buffer *json) {
    struct tl_buffer safe = {0};
    for (size_t i = 0; i < json->size; i++) {
        if (json->bytes[i] == '<')
            tl_put_chars(&safe, "\\u003c");
        else
            tl_put_u8(&safe, json->bytes[i]);
    }
    tl_put_u8(&safe, 0);
    put(saving, (char *)safe.bytes);
    tl_buffer_release(&safe);
}

/* `parameters` are strings of the form KEY=VALUE, one after another, and then an empty one. */
static const char *find_parameter(void *parameters, const char *key) {
    for (const char *pair = parameters; *pair; pair += strlen(pair) + 1)
        if (tl_starts_with(pair, key) && pair[strlen(key)] == '=') return pair + strlen(key) + 1;
    return NULL;
}

/* Saves the reply to a target such as "api/spans?since=1&until=2&", and returns it if it is new and `wanted`.
 */
TL_PRINTF(3, 4) static json_t *save(struct saving *saving, bool wanted, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *target = tl_vformat(format, arguments);
    va_end(arguments);
    char *route = tl_strdup(target);
    char *parameters = strchr(route, '?') + 1;
    for (char *letter = route; *letter; letter++)
        if (*letter == '?' || *letter == '&') *letter = 0;

    struct tl_request request = {.find = find_parameter, .source = parameters};
    struct tl_key key = tl_text_key(target);
    if (!tl_intern_get(&saving->saved, key) && !saving->status)
        tl_answer_viewer(&saving->files, route, &request);
    tl_intern_set(&saving->saved, key, 1);
    json_t *reply = NULL;
    if (request.status == TL_HTTP_OK) {
        put(saving, "<script type=\"application/json\" data-target=\"");
        put(saving, target);
        put(saving, "\">");
        put_json(saving, &request.body);
        put(saving, "</script>\n");
        if (wanted) reply = json_loadb((char *)request.body.bytes, request.body.size, 0, NULL);
    }
    tl_buffer_release(&request.body);
    tl_free(route);
    tl_free(target);
    return reply;
}

static uint64_t number_in(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static void save_timeline(struct saving *saving, const char *range) {
    save(saving, false, "api/spans?%s%swidth=%d&", range, saving->threads, WIDTH);
    save(saving, false, "api/tracks?%s%swidth=%d&", range, saving->threads, COLUMNS);
}

struct place {
    uint64_t thread, site, start, duration;
    bool is_frame;
};

/* With a little more around it than Store.goTo shows. */
static void save_call(struct saving *saving, struct place call) {
    save(saving, false,
         "api/call?thread=%" PRIu64 "&site=%" PRIu64 "&start=%" PRIu64 "&duration=%" PRIu64 "&frame=%d&",
         call.thread, call.site, call.start, call.duration, call.is_frame);
    uint64_t margin = call.duration / 3 + 20;
    char *range = tl_format("since=%" PRIu64 "&until=%" PRIu64 "&", call.start - TL_MIN(call.start, margin),
                            call.start + call.duration + margin);
    save_timeline(saving, range);
    tl_free(range);
}

static int by_falling_total(const void *left, const void *right) {
    return TL_COMPARE(number_in(*(json_t *const *)right, "total_ns"),
                      number_in(*(json_t *const *)left, "total_ns"));
}

static void save_functions(struct saving *saving, const char *selection) {
    json_t *reply = save(saving, true, "api/functions?%s", selection);
    TL_ARRAY(json_t *) rows = {0};
    json_t *row = NULL;
    size_t i = 0;
    json_array_foreach(json_object_get(reply, "spans"), i, row) TL_PUSH(&rows, row);
    TL_SORT(&rows, by_falling_total);
    for (i = 0; i < TL_MIN(rows.count, SITES_WITH_HISTOGRAM); i++) {
        row = rows.items[i];
        save(saving, false, "api/durations?%ssite=%" PRIu64 "&", selection, number_in(row, "site"));
        if (i < SITES_WITH_WORST_CALL && number_in(row, "max_ns"))
            save_call(saving,
                      (struct place){number_in(row, "max_thread"), number_in(row, "site"),
                                     number_in(row, "max_start_ns"), number_in(row, "max_ns"), false});
    }
    TL_RELEASE(&rows);
    json_decref(reply);
}

static void save_slowest(struct saving *saving, const char *selection) {
    json_t *reply = save(saving, true, "api/slowest?%s", selection);
    json_t *call = NULL;
    size_t i = 0;
    json_array_foreach(json_object_get(reply, "calls"), i, call) {
        save_call(saving, (struct place){number_in(call, "thread"), number_in(call, "site"),
                                         number_in(call, "start_ns"), number_in(call, "duration_ns"),
                                         json_is_true(json_object_get(call, "is_frame"))});
    }
    json_decref(reply);
}

static void save_all(struct saving *saving) {
    char *selection = tl_format("%s%s", saving->range, saving->threads);
    save(saving, false, "api/capture?");
    save(saving, false, "api/overview?%swidth=%d&", saving->threads, COLUMNS);
    save_timeline(saving, saving->range);
    save(saving, false, "api/report?%s", selection);
    save(saving, false, "api/sampled?%s", selection);
    save(saving, false, "api/weights?");
    for (enum tl_flame_weight weight = 0; weight < TL_FLAME_WEIGHTS; weight++) {
        save(saving, false, "api/flame?%sweight=%s&from=top&", selection, tl_flame_weight_names[weight]);
        save(saving, false, "api/flame?%sweight=%s&from=bottom&", selection, tl_flame_weight_names[weight]);
    }
    save_functions(saving, selection);
    save_slowest(saving, selection);
    tl_free(selection);
}

static char *spell_range(const struct tl_capture *capture, const struct tl_selection *selection) {
    if (!selection->since && selection->until == UINT64_MAX) return tl_strdup("");
    uint64_t until = TL_MAX(TL_MIN(selection->until, tl_capture_length(capture) + 1), selection->since);
    return tl_format("since=%" PRIu64 "&until=%" PRIu64 "&", tl_capture_ns(capture, selection->since),
                     tl_capture_ns(capture, until) + (until != selection->until));
}

static char *spell_threads(const struct tl_selection *selection) {
    struct tl_buffer text = {0};
    for (size_t i = 0; i < selection->thread_count; i++) {
        char *id = tl_format("%s%u%s", i ? "," : "threads=", selection->threads[i],
                             i + 1 == selection->thread_count ? "&" : "");
        tl_put_chars(&text, id);
        tl_free(id);
    }
    tl_put_u8(&text, 0);
    return (char *)text.bytes;
}

int tl_write_html(struct tl_capture *capture, const struct tl_selection *selection, const char *name,
                  int fd) {
    struct tl_span_stats stats = {0};
    struct saving saving = {.files = {.capture = tl_watched_file_borrow(name, capture), .kept_stats = &stats},
                            .fd = fd,
                            .range = spell_range(capture, selection),
                            .threads = spell_threads(selection)};
    put(&saving, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                 "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
                 "<title>tickline</title><link rel=\"icon\" href=\"data:,\"><style>");
    put(&saving, tl_page_file("viewer.css")->text);
    put(&saving, "</style>\n");
    save_all(&saving);
    put(&saving, "</head><body><noscript>This page needs JavaScript.</noscript><script>");
    put(&saving, tl_page_file("viewer.js")->text);
    put(&saving, "</script></body></html>\n");
    tl_watched_file_close(saving.files.capture);
    tl_span_stats_release(&stats);
    tl_intern_release(&saving.saved);
    tl_free(saving.range);
    tl_free(saving.threads);
    return saving.status;
}
