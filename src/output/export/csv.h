/* One table as CSV, following RFC 4180. */
#ifndef TL_OUTPUT_EXPORT_CSV_H
#define TL_OUTPUT_EXPORT_CSV_H

#include "output/export/rows.h"

/* Returns the number of rows below the header, or a negative errno. */
int64_t tl_export_csv(const struct tl_capture *capture, const struct tl_selection *selection,
                      const struct tl_row_table *table, int fd);

#endif
