/* The pieces of `why --json`, which the viewer shows too. */
#ifndef TL_OUTPUT_WHY_JSON_H
#define TL_OUTPUT_WHY_JSON_H

#include "output/text/json.h"
#include "reader/analysis/why/distribution.h"
#include "reader/analysis/why/explanation.h"

/* Writes "calls", "unfinished", "partial", "p50_ns" and "p99_ns". */
void tl_json_write_ranking(struct tl_json *json, const struct tl_capture *capture,
                           const struct tl_ranking *ranking);
/* Writes "distribution", and releases `bands`. */
void tl_json_write_distribution(struct tl_json *json, tl_bands bands);
/* Writes the members of one item of "slowest". */
void tl_json_write_explanation(struct tl_json *json, const struct tl_capture *capture,
                               const struct tl_explanation *why);

#endif
