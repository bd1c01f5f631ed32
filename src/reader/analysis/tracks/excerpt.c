#include "reader/analysis/tracks/excerpt.h"

enum { MOST_EVENTS_READ = 1 << 20 };

/* The cells of the overview that touch the range. `after` is left out. */
struct part {
    size_t first, after;
};

struct rereading {
    const struct tl_overview *overview;
    uint64_t since, until;
    struct tl_map places; /* from a track's id to 1 more than its index in the excerpt */
    struct tl_excerpt *excerpt;
    struct part *parts; /* parallel to the excerpt's tracks */
};

static struct part part_of(const struct tl_cells *cells, uint64_t since, uint64_t until) {
    struct part part = {tl_cells_find(cells, since), tl_cells_find(cells, until)};
    part.after += part.after < cells->count && cells->items[part.after].start < until;
    return part;
}

/* The kinds of event, as TL_EVENT_BITs, with few enough in the range to be read. All threads count, since
 * they share chunks. */
static uint32_t affordable_events(const struct tl_overview *overview, uint64_t since, uint64_t until) {
    uint64_t counts[TL_TRACK_KINDS] = {0};
    TL_EACH (track, &overview->tracks) {
        struct part part = part_of(&track->cells, since, until);
        for (size_t i = part.first; i < part.after; i++)
            counts[track->name.kind] += track->cells.items[i].count;
    }
    uint32_t events = UINT32_MAX;
    for (enum tl_track_kind kind = 0; kind < TL_TRACK_KINDS; kind++)
        if (counts[kind] > MOST_EVENTS_READ) events &= ~tl_track_events(kind);
    return events;
}

static void take(void *context, const struct tl_track_name *name, const struct tl_cell *cell) {
    const struct rereading *rereading = context;
    const struct tl_track *track = tl_overview_find(rereading->overview, name);
    size_t place = track ? tl_map_get(&rereading->places, track->id) : 0;
    if (!place) return;
    struct part part = rereading->parts[place - 1];
    if (cell->start < track->cells.items[part.first].start) return;
    if (part.after < track->cells.count && cell->start >= track->cells.items[part.after].start) return;
    tl_cells_add(&rereading->excerpt->tracks.items[place - 1].cells, cell);
}

void tl_excerpt_fill(struct tl_excerpt *excerpt, const struct tl_capture *capture,
                     const struct tl_overview *overview, uint64_t since, uint64_t until, size_t columns) {
    struct rereading rereading = {overview, UINT64_MAX, .excerpt = excerpt,
                                  .parts = tl_alloc(excerpt->tracks.count + 1, sizeof(struct part))};
    uint64_t grain = (until - since) / columns + 1;
    uint32_t affordable = affordable_events(overview, since, until), wanted = 0;
    for (size_t i = 0; i < excerpt->tracks.count; i++) {
        const struct tl_track *track = excerpt->tracks.items[i].track;
        const struct tl_cell *known = track->cells.items;
        struct tl_cells *cells = &excerpt->tracks.items[i].cells;
        *cells = (struct tl_cells){.is_plot = track->cells.is_plot, grain, since, until};
        struct part part = rereading.parts[i] = part_of(&track->cells, since, until);
        if (part.first) tl_cells_add(cells, &known[part.first - 1]);
        uint32_t events = tl_track_events(track->name.kind);
        if (track->cells.grain <= grain || part.first == part.after || !events || (events & ~affordable)) {
            for (size_t j = part.first; j < part.after; j++) tl_cells_add(cells, &known[j]);
            continue;
        }
        wanted |= events;
        tl_map_set(&rereading.places, track->id, i + 1);
        rereading.since = TL_MIN(rereading.since, known[part.first].start);
        rereading.until = TL_MAX(rereading.until, TL_MIN(known[part.after - 1].end, UINT64_MAX - 1) + 1);
    }
    if (wanted)
        tl_walk_event_cells(capture,
                            &(struct tl_selection){.since = rereading.since, .until = rereading.until},
                            wanted, &(struct tl_cell_visitor){take, &rereading});
    for (size_t i = 0; i < excerpt->tracks.count; i++) {
        const struct tl_cells *known = &excerpt->tracks.items[i].track->cells;
        size_t next = rereading.parts[i].after;
        if (next < known->count) tl_cells_add(&excerpt->tracks.items[i].cells, &known->items[next]);
    }
    tl_map_release(&rereading.places);
    tl_free(rereading.parts);
}

void tl_excerpt_release(struct tl_excerpt *excerpt) {
    TL_EACH (excerpted, &excerpt->tracks) tl_cells_release(&excerpted->cells);
    TL_RELEASE(&excerpt->tracks);
}
