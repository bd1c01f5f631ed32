/* Tracks as JSON. viewer/src/api/tracks.ts has the shapes. */
#ifndef TL_OUTPUT_VIEW_TRACKS_JSON_H
#define TL_OUTPUT_VIEW_TRACKS_JSON_H

#include "output/text/json.h"
#include "reader/analysis/tracks/excerpt.h"

/* Writes a track's kind, owner and extent, without its cells. */
void tl_json_write_track(struct tl_json *json, const struct tl_capture *capture,
                         const struct tl_track *track);
/* Writes `cells`, and the `stacks` and `functions` that those refer to. */
void tl_json_write_excerpt(struct tl_json *json, const struct tl_capture *capture,
                           const struct tl_excerpt *excerpt);

#endif
