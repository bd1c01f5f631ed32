/* What recording has cost the program. */
#ifndef TL_OUTPUT_REPORT_COST_H
#define TL_OUTPUT_REPORT_COST_H

#include "output/report/section.h"
#include "reader/analysis/combined/measuring_cost.h"
#include "reader/analysis/spans/span_stats.h"

/* "; measuring cost ...", to end a heading. Empty for a capture that says nothing of it. Free with tl_free.
 */
char *tl_describe_cost(const struct tl_measuring_cost *cost);
void tl_json_write_cost(struct tl_json *json, const struct tl_measuring_cost *cost);
/* If it is high. */
void tl_warn_about_cost(struct tl_report *report, const struct tl_span_stats *stats,
                        const struct tl_measuring_cost *cost);

#endif
