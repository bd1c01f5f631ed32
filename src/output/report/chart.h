/* A figure over time, in one line of text. */
#ifndef TL_OUTPUT_REPORT_CHART_H
#define TL_OUTPUT_REPORT_CHART_H

#include <stddef.h>
#include <stdint.h>

/* A bar for each value, the greatest of full height, and a blank for 0. Free with tl_free. */
char *tl_draw_chart(const uint64_t *values, size_t count);

#endif
