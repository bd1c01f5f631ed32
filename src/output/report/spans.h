/* What the viewer's table of functions shares with the report's. */
#ifndef TL_OUTPUT_REPORT_SPANS_H
#define TL_OUTPUT_REPORT_SPANS_H

#include "output/report/section.h"
#include "reader/analysis/combined/measuring_cost.h"
#include "reader/analysis/spans/span_stats.h"

/* Warns of hooks that --budget switched off, or else of a high measuring cost. Returns that cost. */
struct tl_measuring_cost tl_warn_about_spans(struct tl_report *report, const struct tl_span_stats *stats);
/* Writes the figures of one item of "spans". */
void tl_json_write_site_stats(struct tl_json *json, const struct tl_capture *capture,
                              const struct tl_site_stats *site);

#endif
