/* The pieces of `why --json`, which the viewer shows too. */
#ifndef TL_OUTPUT_WHY_JSON_H
#define TL_OUTPUT_WHY_JSON_H

#include "output/text/json.h"
#include "reader/analysis/why/distribution.h"
#include "reader/analysis/why/explanation.h"

/* Sets "calls", "unfinished", "partial", "p50_ns" and "p99_ns". */
void tl_json_set_ranking(json_t *root, const struct tl_capture *capture, const struct tl_ranking *ranking);
/* Takes `bands`. */
void tl_json_set_distribution(json_t *root, tl_bands bands);
/* Fills one item of "slowest". */
void tl_json_set_explanation(json_t *item, const struct tl_capture *capture,
                             const struct tl_explanation *why);

#endif
