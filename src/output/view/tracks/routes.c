#include "output/view/routes.h"

#include "output/view/tracks/json.h"

enum { USUAL_WIDTH = 1000, MOST_COLUMNS = 1 << 16, MOST_FRAME_SERIES = 8 };

static void *make_overview(const struct tl_capture *capture) {
    return tl_overview_new(capture);
}

static void free_overview(void *overview) {
    tl_overview_free(overview);
}

static const struct tl_memo overview_memo = {make_overview, free_overview};

static size_t width_of(struct tl_request *request) {
    size_t width = tl_request_number(request, "width", TL_MOST_PIXELS, USUAL_WIDTH);
    if (!width) tl_request_refuse(request, TL_HTTP_BAD_REQUEST, "width must be at least 1");
    return width;
}

/* Releases the excerpt. Many tracks get fewer columns each. */
static void write_excerpt(struct tl_json *json, const struct tl_query *query,
                          const struct tl_overview *overview, struct tl_excerpt *excerpt, size_t width) {
    uint64_t since = query->selection.since, until = query->selection.until;
    if (until == UINT64_MAX)
        until = TL_MAX(since, TL_MIN(tl_capture_length(query->capture), UINT64_MAX - 2) + 1);
    size_t columns = TL_MIN(width, MOST_COLUMNS / (excerpt->tracks.count + 1) + 1);
    tl_excerpt_fill(excerpt, query->capture, overview, since, TL_MIN(until, UINT64_MAX - 1), columns);
    tl_json_write_excerpt(json, query->capture, excerpt);
    tl_excerpt_release(excerpt);
}

static void route_overview(struct tl_query *query, struct tl_json *json) {
    size_t width = width_of(query->request);
    if (query->request->status) return;
    const struct tl_overview *overview = tl_snapshot_memo(query->snapshot, &overview_memo);
    struct tl_excerpt frames = {0};
    TL_JSON_EACH (json, "tracks", track, &overview->tracks) {
        tl_json_write_track(json, query->capture, track);
        if (track->name.kind == TL_TRACK_FRAMES && frames.tracks.count < MOST_FRAME_SERIES)
            TL_PUSH(&frames.tracks, (struct tl_excerpted_track){.track = track});
    }
    tl_json_flag(json, "partial", overview->is_partial);
    write_excerpt(json, query, overview, &frames, width);
}

static void route_tracks(struct tl_query *query, struct tl_json *json) {
    size_t width = width_of(query->request);
    tl_request_ids ids = tl_request_id_list(query->request, "tracks");
    if (!query->request->status) {
        const struct tl_overview *overview = tl_snapshot_memo(query->snapshot, &overview_memo);
        struct tl_excerpt excerpt = {0};
        for (size_t i = 0; i < (ids.count ? ids.count : overview->tracks.count); i++) {
            const struct tl_track *track =
                ids.count ? tl_overview_track(overview, ids.items[i]) : &overview->tracks.items[i];
            if (track && tl_selects_thread(&query->selection, track->name.thread))
                TL_PUSH(&excerpt.tracks, (struct tl_excerpted_track){.track = track});
        }
        write_excerpt(json, query, overview, &excerpt, width);
    }
    TL_RELEASE(&ids);
}

const struct tl_route tl_tracks_routes[] = {
    {"api/overview", route_overview},
    {"api/tracks", route_tracks},
    {0},
};
