/* Prints rows in aligned columns. A column with nothing in it is left out. */
#ifndef TL_OUTPUT_TEXT_TABLE_H
#define TL_OUTPUT_TEXT_TABLE_H

#include "core/base/array.h"
#include "output/text/terminal.h"

#include <stdbool.h>

struct tl_column {
    const char *title;
    bool left; /* Text is aligned to the left, and figures to the right. */
    enum tl_style style;
};

/* Set `columns`, which ends with {0}, and zero the rest. */
struct tl_table {
    const struct tl_column *columns;
    TL_ARRAY(char *) cells;
};

/* Adds the next cell, row by row. */
void tl_table_cell(struct tl_table *table, const char *format, ...) TL_PRINTF(2, 3);
void tl_table_blank(struct tl_table *table);
void tl_table_time(struct tl_table *table, uint64_t ns);
void tl_table_count(struct tl_table *table, uint64_t count);
/* Adds `part` as a percentage of `whole`. */
void tl_table_share(struct tl_table *table, uint64_t part, uint64_t whole);

/* Prints to standard output, and releases the cells. */
void tl_table_print(struct tl_table *table);

#endif
