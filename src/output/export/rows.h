/* A capture as tables, for CSV files and databases. docs/export-csv.md says what the columns mean. */
#ifndef TL_OUTPUT_EXPORT_ROWS_H
#define TL_OUTPUT_EXPORT_ROWS_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

enum tl_cell_type {
    TL_CELL_COUNT,  /* `count` */
    TL_CELL_TEXT,   /* `text`, which is UTF-8 */
    TL_CELL_NUMBER, /* `text` spells it exactly, as strtod reads it */
};

union tl_row_cell {
    uint64_t count;
    const char *text;
};

struct tl_row_column {
    const char *name;
    enum tl_cell_type type;
};

struct tl_row_sink {
    /* Receives one row, as a borrowed cell for each column. A result other than 0 ends the walk, which
     * returns it. */
    int (*take)(void *context, const union tl_row_cell *cells);
    void *context;
};

struct tl_row_table {
    const char *name;
    const struct tl_row_column *columns; /* ends with {0} */
    /* The same capture and selection always give the same rows in the same order. */
    int (*walk)(const struct tl_capture *capture, const struct tl_selection *selection,
                struct tl_row_sink sink);
};

extern const struct tl_row_table tl_span_rows, tl_sample_rows, tl_counter_rows, tl_allocation_rows;

extern const struct tl_row_table *const tl_row_tables[]; /* ends with NULL */

/* NULL if there is none. */
const struct tl_row_table *tl_row_table_named(const char *name);

#endif
