/* All the tracks of a capture, as finely as a fixed amount of memory allows. */
#ifndef TL_READER_ANALYSIS_TRACKS_OVERVIEW_H
#define TL_READER_ANALYSIS_TRACKS_OVERVIEW_H

#include "core/base/intern.h"
#include "core/base/map.h"
#include "reader/analysis/tracks/sources.h"

struct tl_track {
    uint32_t id; /* made from the name, so that it lasts while the capture grows */
    struct tl_track_name name;
    struct tl_cells cells; /* at least one; exact while the grain is 1 */
};

struct tl_overview {
    TL_ARRAY(struct tl_track) tracks;
    bool is_partial; /* there were too many tracks */
    struct tl_map by_id;
    struct tl_intern by_name; /* from a name to the track's index + 1 */
};

/* Reads the whole capture. */
struct tl_overview *tl_overview_new(const struct tl_capture *capture);
void tl_overview_free(struct tl_overview *overview);

/* Each gives NULL if there is none. */
const struct tl_track *tl_overview_track(const struct tl_overview *overview, uint32_t id);
const struct tl_track *tl_overview_find(const struct tl_overview *overview, const struct tl_track_name *name);

#endif
