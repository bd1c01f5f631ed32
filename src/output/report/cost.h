/* What recording has cost the program. */
#ifndef TL_OUTPUT_REPORT_COST_H
#define TL_OUTPUT_REPORT_COST_H

#include "output/report/section.h"
#include "reader/analysis/combined/measuring_cost.h"
#include "reader/analysis/spans/span_stats.h"

/* Returns "; measuring cost ..." for the end of a heading, or "" if the capture does not record the cost.
 * Free with tl_free.
 */
char *tl_describe_cost(const struct tl_measuring_cost *cost);
void tl_json_write_cost(struct tl_json *json, const struct tl_measuring_cost *cost);
/* Warns if the cost is a large share of the run. */
void tl_warn_about_cost(struct tl_report *report, const struct tl_span_stats *stats,
                        const struct tl_measuring_cost *cost);

#endif
