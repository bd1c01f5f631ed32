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
    struct tl_intern saved; /* the targets that were asked for */
};

static void put_bytes(struct saving *saving, const void *bytes, size_t size) {
    if (!saving->status) saving->status = tl_write_all(saving->fd, bytes, size);
}

static void put(struct saving *saving, const char *text) {
    put_bytes(saving, text, strlen(text));
}

/* `parameters` are strings of the form KEY=VALUE, one after another, and then an empty one. */
static const char *find_parameter(void *parameters, const char *key) {
    for (const char *pair = parameters; *pair; pair += strlen(pair) + 1)
        if (tl_starts_with(pair, key) && pair[strlen(key)] == '=') return pair + strlen(key) + 1;
    return NULL;
}

/* Saves the reply to a target such as "api/spans?since=1&until=2&", unless it is saved already. */
TL_PRINTF(2, 3) static void save(struct saving *saving, const char *format, ...) {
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
    if (request.status == TL_HTTP_OK) {
        put(saving, "<script type=\"application/json\" data-target=\"");
        put(saving, target);
        put(saving, "\">");
        put_bytes(saving, request.body.bytes, request.body.size);
        put(saving, "</script>\n");
    }
    tl_buffer_release(&request.body);
    tl_free(route);
    tl_free(target);
}

static void save_timeline(struct saving *saving, const char *range) {
    save(saving, "api/spans?%s%swidth=%d&", range, saving->threads, WIDTH);
    save(saving, "api/tracks?%s%swidth=%d&", range, saving->threads, COLUMNS);
}

struct place {
    uint64_t thread, site, start, duration;
    bool is_frame;
};

/* Saves a call's details, and a little more of the timeline around it than the page's Store.goTo shows. */
static void save_call(struct saving *saving, struct place call) {
    save(saving,
         "api/call?thread=%" PRIu64 "&site=%" PRIu64 "&start=%" PRIu64 "&duration=%" PRIu64 "&frame=%d&",
         call.thread, call.site, call.start, call.duration, call.is_frame);
    uint64_t margin = call.duration / 3 + 20;
    char *range = tl_format("since=%" PRIu64 "&until=%" PRIu64 "&", call.start - TL_MIN(call.start, margin),
                            call.start + call.duration + margin);
    save_timeline(saving, range);
    tl_free(range);
}

static int by_falling_total(const void *left, const void *right) {
    return TL_COMPARE((*(const struct tl_site_stats *const *)right)->total_ns,
                      (*(const struct tl_site_stats *const *)left)->total_ns);
}

static void save_functions(struct saving *saving, const char *selection) {
    save(saving, "api/functions?%s", selection);
    TL_ARRAY(const struct tl_site_stats *) rows = {0};
    TL_EACH (row, &saving->files.kept->stats.sites) TL_PUSH(&rows, row);
    TL_SORT(&rows, by_falling_total);
    for (size_t i = 0; i < TL_MIN(rows.count, SITES_WITH_HISTOGRAM); i++) {
        const struct tl_site_stats *row = rows.items[i];
        save(saving, "api/durations?%ssite=%u&", selection, row->site);
        if (i < SITES_WITH_WORST_CALL && row->max_ns)
            save_call(saving,
                      (struct place){row->max_thread, row->site, row->max_start_ns, row->max_ns, false});
    }
    TL_RELEASE(&rows);
}

static void save_slowest(struct saving *saving, const char *selection) {
    save(saving, "api/slowest?%s", selection);
    TL_EACH (call, &saving->files.kept->outliers)
        save_call(saving, (struct place){call->thread, call->site, call->start_ns, call->duration_ns,
                                         call->is_frame});
}

static void save_all(struct saving *saving) {
    char *selection = tl_format("%s%s", saving->range, saving->threads);
    save(saving, "api/capture?");
    save(saving, "api/overview?%swidth=%d&", saving->threads, COLUMNS);
    save_timeline(saving, saving->range);
    save(saving, "api/report?%s", selection);
    save(saving, "api/sampled?%s", selection);
    save(saving, "api/weights?");
    for (enum tl_flame_weight weight = 0; weight < TL_FLAME_WEIGHTS; weight++) {
        save(saving, "api/flame?%sweight=%s&from=top&", selection, tl_flame_weight_names[weight]);
        save(saving, "api/flame?%sweight=%s&from=bottom&", selection, tl_flame_weight_names[weight]);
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
    struct tl_kept_findings kept = {0};
    struct saving saving = {.files = {.capture = tl_watched_file_borrow(name, capture), .kept = &kept},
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
    tl_span_stats_release(&kept.stats);
    TL_RELEASE(&kept.outliers);
    tl_intern_release(&saving.saved);
    tl_free(saving.range);
    tl_free(saving.threads);
    return saving.status;
}
