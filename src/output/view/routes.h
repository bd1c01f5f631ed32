/* This folder is the viewer's back end. Routes run on the server's threads, several at once, or on the
 * command's thread when a page is saved. Each part of the page has a subfolder for its routes.
 * viewer/src/api/ has the shapes of the replies. Times in parameters and replies are nanoseconds. */
#ifndef TL_OUTPUT_VIEW_ROUTES_H
#define TL_OUTPUT_VIEW_ROUTES_H

#include "core/capture/selection.h"
#include "output/http/request.h"
#include "output/text/json.h"
#include "output/view/snapshot.h"
#include "reader/analysis/spans/span_stats.h"
#include "reader/analysis/why/outliers.h"

#include <stdatomic.h>

enum { TL_MOST_PIXELS = 8192 };

/* Where routes leave their findings for the writer of a saved page, which chooses its next requests by them.
 * It asks on one thread, and always about the same selection. */
struct tl_kept_findings {
    struct tl_span_stats stats; /* from api/functions; api/durations reuses them */
    tl_outliers outliers;       /* from api/slowest */
};

/* The captures that the viewer shows. */
struct tl_shown_files {
    struct tl_watched_file *capture;
    struct tl_watched_file *baseline; /* to compare with, or NULL */
    atomic_bool is_recording;         /* If so, a capture with no end is still growing. */
    struct tl_kept_findings *kept;    /* NULL unless a page is being saved */
};

struct tl_query {
    struct tl_request *request;
    const struct tl_shown_files *files;
    struct tl_snapshot *snapshot;
    const struct tl_capture *capture;  /* the snapshot's */
    const struct tl_capture *baseline; /* or NULL */
    struct tl_selection selection;     /* from the parameters since, until and threads */
};

struct tl_route {
    const char *path;
    /* Adds members to the reply's object. It reads its parameters first, and does no work if that has refused
     * the request. If it refuses the request at any point, what it has written is dropped. */
    void (*answer)(struct tl_query *query, struct tl_json *json);
};

/* Each ends with {0}. */
extern const struct tl_route tl_spans_routes[], tl_tracks_routes[], tl_calls_routes[], tl_stacks_routes[];
void tl_route_capture(struct tl_query *query, struct tl_json *json);
void tl_route_report(struct tl_query *query, struct tl_json *json);

/* A tl_server_handler, for the page and the API. `files` is a tl_shown_files. */
void tl_answer_viewer(void *files, const char *path, struct tl_request *request);

#endif
