/* Builds a span's `args`. Each function adds a member to `object`, which is empty or a whole JSON object. */
#ifndef TL_OUTPUT_EXPORT_ROWS_ARGUMENTS_H
#define TL_OUTPUT_EXPORT_ROWS_ARGUMENTS_H

#include "reader/analysis/spans/span_values.h"

/* Leaves out all but arguments, results and names. */
void tl_row_put_value(struct tl_buffer *object, const struct tl_capture *capture,
                      const struct tl_span_value *given);
/* A mark's. */
void tl_row_put_message(struct tl_buffer *object, const char *message);

#endif
