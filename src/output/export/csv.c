#include "output/export/csv.h"

#include "core/base/buffer.h"
#include "core/base/decimal.h"
#include "core/base/files.h"

#include <string.h>

enum { FLUSH_BYTES = 1 << 18, MOST_DIGITS = 20 };

struct sheet {
    const struct tl_row_column *columns;
    int fd;
    struct tl_buffer out;
    int64_t rows;
};

/* Writes at `at`, and returns the end.
 * An apostrophe keeps a spreadsheet from seeing a formula. Text that starts with one gets another, so that a
 * reader can always drop the first. Semicolons and tabs are quoted since some spreadsheets split at them. */
static char *spell_text(char *at, const char *text) {
    static const bool guards[256] = {
        ['='] = 1, ['+'] = 1, ['-'] = 1, ['@'] = 1, ['\''] = 1, ['\t'] = 1, ['\r'] = 1, ['\n'] = 1};
    static const bool quotes[256] = {['"'] = 1, [','] = 1, [';'] = 1, ['\t'] = 1, ['\r'] = 1, ['\n'] = 1};
    bool guarded = guards[(uint8_t)*text];
    size_t plain = 0;
    for (; text[plain] && !quotes[(uint8_t)text[plain]]; plain++) at[plain] = text[plain];
    if (!guarded && !text[plain]) return at + plain;
    *at++ = '"';
    if (guarded) *at++ = '\'';
    for (; *text; text++) {
        if (*text == '"') *at++ = '"';
        *at++ = *text;
    }
    *at++ = '"';
    return at;
}

static void put_cell(struct tl_buffer *out, enum tl_cell_type type, union tl_row_cell cell, bool is_last) {
    size_t most = (type == TL_CELL_COUNT ? MOST_DIGITS : 2 * strlen(cell.text)) + sizeof "\"'\"\r\n";
    char *start = (char *)tl_buffer_reserve(out, most);
    char *end = type == TL_CELL_COUNT  ? tl_spell_decimal(start, cell.count)
                : type == TL_CELL_TEXT ? spell_text(start, cell.text)
                                       : stpcpy(start, cell.text);
    if (is_last) *end++ = '\r';
    *end++ = is_last ? '\n' : ',';
    out->size += (size_t)(end - start);
}

static int flush(struct sheet *sheet) {
    int status = tl_write_all(sheet->fd, sheet->out.bytes, sheet->out.size);
    sheet->out.size = 0;
    return status;
}

static int put_row(void *context, const union tl_row_cell *cell) {
    struct sheet *sheet = context;
    for (const struct tl_row_column *column = sheet->columns; column->name; column++, cell++)
        put_cell(&sheet->out, column->type, *cell, !column[1].name);
    sheet->rows++;
    return sheet->out.size < FLUSH_BYTES ? 0 : flush(sheet);
}

int64_t tl_export_csv(const struct tl_capture *capture, const struct tl_selection *selection,
                      const struct tl_row_table *table, int fd) {
    struct sheet sheet = {.columns = table->columns, .fd = fd};
    for (const struct tl_row_column *column = table->columns; column->name; column++)
        put_cell(&sheet.out, TL_CELL_TEXT, (union tl_row_cell){.text = column->name}, !column[1].name);
    int status = table->walk(capture, selection, (struct tl_row_sink){put_row, &sheet});
    if (!status) status = flush(&sheet);
    tl_buffer_release(&sheet.out);
    return status ? status : sheet.rows;
}
