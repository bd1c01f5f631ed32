#include "reader/analysis/tracks/overview.h"

enum { MOST_CELLS = 1 << 18, MOST_TRACKS = 1 << 15, MOST_VALUES = 256, FEWEST_CELLS_A_TRACK = 4 };

struct building {
    struct tl_overview *overview;
    size_t cells, cells_a_track, values;
    struct tl_track *latest; /* events tend to come in runs, and comparing is cheaper than hashing */
};

static struct tl_key key_of(const struct tl_track_name *name) {
    return (struct tl_key){{name->kind, name->process, name->thread, name->key},
                           {tl_key_text(name->text ? name->text : "")}};
}

static bool is_same(const struct tl_track_name *a, const struct tl_track_name *b) {
    return a->kind == b->kind && a->process == b->process && a->thread == b->thread && a->key == b->key &&
           a->text == b->text;
}

/* An id is in the viewer's links, so it should stay the same while a capture grows. */
static uint32_t unused_id(const struct tl_overview *overview, const struct tl_key *key) {
    struct tl_key_probe probe;
    tl_key_prepare(&probe, key);
    uint32_t id = (uint32_t)(probe.hash >> 34) + 1;
    while (tl_map_get(&overview->by_id, id)) id++;
    return id;
}

static struct tl_track *at(const struct tl_overview *overview, uint64_t place) {
    return place ? &overview->tracks.items[place - 1] : NULL;
}

const struct tl_track *tl_overview_track(const struct tl_overview *overview, uint32_t id) {
    return at(overview, tl_map_get(&overview->by_id, id));
}

const struct tl_track *tl_overview_find(const struct tl_overview *overview,
                                        const struct tl_track_name *name) {
    return at(overview, tl_intern_get(&overview->by_name, key_of(name)));
}

static struct tl_track *track_for(struct building *building, const struct tl_track_name *name) {
    struct tl_overview *overview = building->overview;
    struct tl_key key = key_of(name);
    uint64_t place = tl_intern_get(&overview->by_name, key);
    if (place) return at(overview, place);
    building->values += name->kind == TL_TRACK_VALUE;
    if (overview->tracks.count == MOST_TRACKS ||
        (name->kind == TL_TRACK_VALUE && building->values > MOST_VALUES)) {
        overview->is_partial = true;
        return NULL;
    }
    uint32_t id = unused_id(overview, &key);
    struct tl_cells cells = {.is_plot = name->kind >= TL_TRACK_COUNTER, .grain = 1, .until = UINT64_MAX};
    TL_PUSH(&overview->tracks, (struct tl_track){id, *name, cells});
    tl_intern_set(&overview->by_name, key, overview->tracks.count);
    tl_map_set(&overview->by_id, id, overview->tracks.count);
    return &TL_LAST(&overview->tracks);
}

/* The busiest tracks lose resolution, so that the quiet ones stay exact. */
static void make_room(struct building *building) {
    for (;; building->cells_a_track /= 2) {
        building->cells = 0;
        TL_EACH (track, &building->overview->tracks) {
            tl_cells_shrink(&track->cells, building->cells_a_track);
            building->cells += track->cells.count;
        }
        if (building->cells <= MOST_CELLS / 4 * 3 || building->cells_a_track == FEWEST_CELLS_A_TRACK) return;
    }
}

static void take(void *context, const struct tl_track_name *name, const struct tl_cell *cell) {
    struct building *building = context;
    if (!building->latest || !is_same(&building->latest->name, name))
        building->latest = track_for(building, name);
    struct tl_track *track = building->latest;
    if (!track) return;
    size_t before = track->cells.count;
    tl_cells_add(&track->cells, cell);
    building->cells += track->cells.count - before;
    if (building->cells > MOST_CELLS) make_room(building);
}

struct tl_overview *tl_overview_new(const struct tl_capture *capture) {
    struct building building = {TL_NEW(struct tl_overview), .cells_a_track = MOST_CELLS / 2};
    tl_walk_all_cells(capture, &(struct tl_cell_visitor){take, &building});
    return building.overview;
}

void tl_overview_free(struct tl_overview *overview) {
    TL_EACH (track, &overview->tracks) tl_cells_release(&track->cells);
    TL_RELEASE(&overview->tracks);
    tl_intern_release(&overview->by_name);
    tl_map_release(&overview->by_id);
    tl_free(overview);
}
