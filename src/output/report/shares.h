/* The allocations, collector pauses and IO that happened within spans. This is part of the section on spans.
 */
#ifndef TL_OUTPUT_REPORT_SHARES_H
#define TL_OUTPUT_REPORT_SHARES_H

#include "output/report/section.h"
#include "reader/analysis/combined/span_shares.h"
#include "reader/analysis/spans/span_stats.h"

/* Prints a table of the sites that had any, in the order of `stats`. Prints nothing if none had. */
void tl_print_shares(const struct tl_report *report, const struct tl_thread_record *thread,
                     const struct tl_span_stats *stats, const struct tl_span_shares *shares);
/* Writes "heap", "gc" and "io", each if the capture has such events. */
void tl_json_write_share(struct tl_json *json, const struct tl_capture *capture,
                         const struct tl_span_shares *shares, uint32_t site);

#endif
