/* Spans' shares of the allocations, collector pauses and IO, as part of the spans' section. */
#ifndef TL_OUTPUT_REPORT_SHARES_H
#define TL_OUTPUT_REPORT_SHARES_H

#include "output/report/section.h"
#include "reader/analysis/combined/span_shares.h"
#include "reader/analysis/spans/span_stats.h"

/* A table of the sites that have a share, in the order of `stats`; nothing if none has. */
void tl_print_shares(const struct tl_report *report, const struct tl_thread_record *thread,
                     const struct tl_span_stats *stats, const struct tl_span_shares *shares);
/* Sets "heap", "gc" and "io", each if the capture has such events. */
void tl_json_write_share(struct tl_json *json, const struct tl_capture *capture,
                         const struct tl_span_shares *shares, uint32_t site);

#endif
