#include "output/view/routes.h"

#include "output/view/page.h"

#include <string.h>

static const struct tl_route general_routes[] = {
    {"api/capture", tl_route_capture},
    {"api/report", tl_route_report},
    {0},
};

static const struct tl_route *const tables[] = {general_routes, tl_spans_routes, tl_tracks_routes,
                                                tl_calls_routes, tl_stacks_routes};

/* The reply is sent only once it is whole. A saved page embeds it in a script element. */
static void reply(const struct tl_route *route, struct tl_query *query) {
    struct tl_buffer text = {0};
    struct tl_json json = {.out = &text, .escapes = query->files->kept ? TL_JSON_HTML : TL_JSON_ASCII};
    TL_JSON_OBJECT (&json, NULL) route->answer(query, &json);
    if (tl_json_finish(&json))
        tl_request_refuse(query->request, TL_HTTP_INTERNAL_ERROR, "%s made a malformed reply", route->path);
    else
        tl_request_reply(query->request, "application/json", text.bytes, text.size);
    tl_buffer_release(&text);
}

static void select_range(struct tl_query *query) {
    uint64_t since_ns = tl_request_number(query->request, "since", INT64_MAX, 0);
    uint64_t until_ns = tl_request_number(query->request, "until", INT64_MAX, UINT64_MAX);
    if (since_ns > until_ns) tl_request_refuse(query->request, TL_HTTP_BAD_REQUEST, "since lies after until");
    query->selection.since = tl_capture_ticks(query->capture, since_ns);
    query->selection.until = until_ns == UINT64_MAX ? UINT64_MAX : tl_capture_ticks(query->capture, until_ns);
}

static void follow(const struct tl_route *route, const struct tl_shown_files *files,
                   struct tl_request *request) {
    /* Only api/capture reopens a changed file, since the ids that the page holds must stay valid until it
     * asks that route again. */
    struct tl_snapshot *snapshot = tl_snapshot_take(files->capture, route->answer == tl_route_capture);
    if (!snapshot) {
        tl_request_refuse(request, TL_HTTP_NOT_YET, "nothing has been saved yet");
        return;
    }
    struct tl_snapshot *baseline = files->baseline ? tl_snapshot_take(files->baseline, false) : NULL;
    tl_request_ids threads = tl_request_id_list(request, "threads");
    struct tl_query query = {request,
                             files,
                             snapshot,
                             tl_snapshot_capture(snapshot),
                             baseline ? tl_snapshot_capture(baseline) : NULL,
                             {.threads = threads.items, .thread_count = threads.count}};
    select_range(&query);
    if (!request->status) reply(route, &query);
    TL_RELEASE(&threads);
    tl_snapshot_release(baseline);
    tl_snapshot_release(snapshot);
}

void tl_answer_viewer(void *files, const char *path, struct tl_request *request) {
    for (size_t i = 0; i < TL_COUNT(tables); i++)
        for (const struct tl_route *route = tables[i]; route->path; route++)
            if (strcmp(path, route->path) == 0) follow(route, files, request);
    const struct tl_page_file *file = tl_page_file(*path ? path : "index.html");
    if (file) tl_request_reply(request, file->type, file->text, strlen(file->text));
}
