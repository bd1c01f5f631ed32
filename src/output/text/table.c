#include "output/text/table.h"

#include "core/base/text.h"
#include "core/base/units.h"

void tl_table_cell(struct tl_table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tl_vformat(format, arguments);
    va_end(arguments);
    TL_PUSH(&table->cells, tl_printable(text));
    tl_free(text);
}

void tl_table_blank(struct tl_table *table) {
    TL_PUSH(&table->cells, tl_strdup(""));
}

void tl_table_time(struct tl_table *table, uint64_t ns) {
    tl_table_cell(table, "%s", tl_show_time(ns).text);
}

void tl_table_count(struct tl_table *table, uint64_t count) {
    tl_table_cell(table, "%s", tl_show_count(count).text);
}

void tl_table_share(struct tl_table *table, uint64_t part, uint64_t whole) {
    tl_table_cell(table, "%.1f%%", whole ? 100 * (double)part / (double)whole : 0);
}

/* Counts characters, which gives the width of all but East Asian text. */
static int width_of(const char *text) {
    int width = 0;
    for (; *text; text++) width += (*text & 0xc0) != 0x80;
    return width;
}

/* Prints the titles if `cells` is NULL. Spaces are held back, so that no line ends in them. */
static void print_row(const struct tl_column *columns, const int *widths, char *const *cells) {
    int spaces = 0;
    for (size_t i = 0; columns[i].title; i++) {
        if (!widths[i]) continue;
        const char *text = cells ? cells[i] : columns[i].title;
        int padding = widths[i] - width_of(text);
        spaces += 2 + (columns[i].left ? 0 : padding);
        if (*text) {
            printf("%*s", spaces, "");
            tl_print(cells ? columns[i].style : TL_STYLE_BOLD, "%s", text);
            spaces = 0;
        }
        spaces += columns[i].left ? padding : 0;
    }
    putchar('\n');
}

void tl_table_print(struct tl_table *table) {
    size_t count = 1;
    while (table->columns[count].title) count++;
    int *widths = tl_alloc(count, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % count] = TL_MAX(widths[i % count], width_of(table->cells.items[i]));
    for (size_t i = 0; i < count; i++)
        if (widths[i]) widths[i] = TL_MAX(widths[i], width_of(table->columns[i].title));

    if (table->cells.count) print_row(table->columns, widths, NULL);
    for (size_t i = 0; i + count <= table->cells.count; i += count)
        print_row(table->columns, widths, table->cells.items + i);
    tl_free(widths);
    TL_EACH (cell, &table->cells) tl_free(*cell);
    TL_RELEASE(&table->cells);
}
