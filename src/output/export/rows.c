#include "output/export/rows.h"

#include <string.h>

const struct tl_row_table *const tl_row_tables[] = {&tl_span_rows, &tl_sample_rows, &tl_counter_rows,
                                                    &tl_allocation_rows, NULL};

const struct tl_row_table *tl_row_table_named(const char *name) {
    const struct tl_row_table *const *table = tl_row_tables;
    while (*table && strcmp((*table)->name, name) != 0) table++;
    return *table;
}
