/* The viewer's API: one file a route, and one folder for those of each part of the page. viewer/src/api/ has
 * the shapes of the replies. Times in parameters and replies are nanoseconds. */
#ifndef TL_OUTPUT_VIEW_ROUTES_H
#define TL_OUTPUT_VIEW_ROUTES_H

#include "core/capture/selection.h"
#include "output/http/request.h"
#include "output/text/json.h"
#include "output/view/snapshot.h"
#include "reader/analysis/spans/span_stats.h"

#include <stdatomic.h>

enum { TL_MOST_PIXELS = 8192 };

/* What is on show. */
struct tl_shown_files {
    struct tl_watched_file *capture;
    struct tl_watched_file *baseline; /* to compare with, or NULL */
    atomic_bool is_recording;         /* so a capture with no end is still growing */
    /* If one thread asks for many histograms of one selection: where the first leaves its work for the rest.
     */
    struct tl_span_stats *kept_stats;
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
    /* Returns the reply, or NULL if it has replied through the request itself. It reads its parameters first,
     * and does no work if that has refused the request. */
    json_t *(*answer)(struct tl_query *query);
};

/* Each ends with {0}. */
extern const struct tl_route tl_spans_routes[], tl_tracks_routes[], tl_calls_routes[], tl_stacks_routes[];
json_t *tl_route_capture(struct tl_query *query);
json_t *tl_route_report(struct tl_query *query);

/* A tl_server_handler, for the page and the API. `files` is a tl_shown_files. */
void tl_answer_viewer(void *files, const char *path, struct tl_request *request);

#endif
