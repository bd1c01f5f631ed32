/* Tracks as JSON. viewer/src/api/tracks.ts has the shapes. */
#ifndef TL_OUTPUT_VIEW_TRACKS_SPELLING_H
#define TL_OUTPUT_VIEW_TRACKS_SPELLING_H

#include "output/text/json.h"
#include "reader/analysis/tracks/excerpt.h"

/* What it is and whose, without its cells. */
json_t *tl_spell_track(const struct tl_capture *capture, const struct tl_track *track);
/* Sets `cells`, and the `stacks` and `functions` that those refer to. */
void tl_spell_excerpt(json_t *root, const struct tl_capture *capture, const struct tl_excerpt *excerpt);

#endif
