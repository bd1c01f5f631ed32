#include "output/view/routes.h"

#include "output/view/tracks/spelling.h"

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
static void add_excerpt(json_t *root, const struct tl_query *query, const struct tl_overview *overview,
                        struct tl_excerpt *excerpt, size_t width) {
    uint64_t since = query->selection.since, until = query->selection.until;
    if (until == UINT64_MAX)
        until = TL_MAX(since, TL_MIN(tl_capture_length(query->capture), UINT64_MAX - 2) + 1);
    size_t columns = TL_MIN(width, MOST_COLUMNS / (excerpt->tracks.count + 1) + 1);
    tl_excerpt_fill(excerpt, query->capture, overview, since, TL_MIN(until, UINT64_MAX - 1), columns);
    tl_spell_excerpt(root, query->capture, excerpt);
    tl_excerpt_release(excerpt);
}

static json_t *route_overview(struct tl_query *query) {
    size_t width = width_of(query->request);
    if (query->request->status) return NULL;
    const struct tl_overview *overview = tl_snapshot_memo(query->snapshot, &overview_memo);
    struct tl_excerpt frames = {0};
    json_t *root = json_object(), *tracks = json_array();
    TL_EACH (track, &overview->tracks) {
        json_array_append_new(tracks, tl_spell_track(query->capture, track));
        if (track->name.kind == TL_TRACK_FRAMES && frames.tracks.count < MOST_FRAME_SERIES)
            TL_PUSH(&frames.tracks, (struct tl_excerpted_track){.track = track});
    }
    json_object_set_new(root, "tracks", tracks);
    tl_json_set_flag(root, "partial", overview->is_partial);
    add_excerpt(root, query, overview, &frames, width);
    return root;
}

static json_t *route_tracks(struct tl_query *query) {
    size_t width = width_of(query->request);
    tl_request_ids ids = tl_request_id_list(query->request, "tracks");
    json_t *root = NULL;
    if (!query->request->status) {
        const struct tl_overview *overview = tl_snapshot_memo(query->snapshot, &overview_memo);
        struct tl_excerpt excerpt = {0};
        for (size_t i = 0; i < (ids.count ? ids.count : overview->tracks.count); i++) {
            const struct tl_track *track =
                ids.count ? tl_overview_track(overview, ids.items[i]) : &overview->tracks.items[i];
            if (track && tl_selects_thread(&query->selection, track->name.thread))
                TL_PUSH(&excerpt.tracks, (struct tl_excerpted_track){.track = track});
        }
        root = json_object();
        add_excerpt(root, query, overview, &excerpt, width);
    }
    TL_RELEASE(&ids);
    return root;
}

const struct tl_route tl_tracks_routes[] = {
    {"api/overview", route_overview},
    {"api/tracks", route_tracks},
    {0},
};
