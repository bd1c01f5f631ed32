/* A figure over time, in one line of text. */
#ifndef TL_OUTPUT_REPORT_CHART_H
#define TL_OUTPUT_REPORT_CHART_H

#include <stddef.h>
#include <stdint.h>

/* Draws a bar for each value. The greatest has the full height, and 0 is blank. Free with tl_free. */
char *tl_draw_chart(const uint64_t *values, size_t count);

#endif
