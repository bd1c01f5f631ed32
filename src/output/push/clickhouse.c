/* Pushing again counts nothing twice. A row is numbered within its revision, so a table keeps only one copy
 * of it; and queries see only the revision that `captures` names, whose row is sent last. */
#include "output/push/clickhouse.h"

#include "core/base/text.h"
#include "output/export/rows.h"
#include "output/push/identity.h"
#include "reader/analysis/common/warnings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_BYTES = 16 << 20, DAY_SECONDS = 86400 };

static const struct table {
    const struct tl_row_table *rows;
    const char *key; /* the column that queries most often pick by */
} tables[] = {
    {&tl_span_rows, "name"},
    {&tl_sample_rows, "function"},
    {&tl_counter_rows, "name"},
    {&tl_allocation_rows, "function"},
};

static const char create_captures[] =
    "CREATE TABLE IF NOT EXISTS tickline.captures (day Date, revision UInt64, capture String, started "
    "DateTime, "
    "service String, host String, version String, label_keys Array(String), label_values Array(String), "
    "length_ns UInt64, whole UInt8) ENGINE = ReplacingMergeTree() ORDER BY capture";

struct load {
    const struct tl_push *push;
    struct tl_error *error;
    struct tl_identity identity;
    uint32_t started; /* in seconds since 1970 */
    const struct tl_row_table *table;
    uint64_t rows;          /* the rows of that table so far */
    struct tl_buffer batch; /* in the format RowBinary */
};

static void put_words(struct tl_buffer *out, const char *text) {
    tl_put_chars(out, text);
}

static void put_string(struct tl_buffer *out, const char *text) {
    size_t size = strlen(text);
    tl_put_varint(out, size);
    tl_put(out, text, size);
}

/* `sql` never holds a user's text: all of that is in `rows`, which may be NULL. */
static int execute(struct load *load, const char *sql, const struct tl_buffer *rows) {
    struct tl_http_request request = {
        .path = "/",
        .query = rows ? (const char *const[]){"query", sql, NULL} : NULL,
        .headers = (const char *const[]){"Content-Type: application/octet-stream", NULL},
        .body = rows ? (const void *)rows->bytes : sql,
        .size = rows ? rows->size : strlen(sql),
        .repeatable = true,
    };
    return tl_http_post(load->push->http, &request, load->error);
}

static void put_columns(struct tl_buffer *sql, const struct tl_row_table *table, bool with_types) {
    static const char *const types[] = {
        [TL_CELL_COUNT] = " UInt64", [TL_CELL_TEXT] = " String", [TL_CELL_NUMBER] = " Float64"};
    put_words(sql, table->name);
    put_words(sql, with_types ? " (day Date, revision UInt64, number UInt64" : " (day, revision, number");
    for (const struct tl_row_column *column = table->columns; column->name; column++) {
        put_words(sql, ", ");
        put_words(sql, column->name);
        if (with_types) put_words(sql, types[column->type]);
    }
    put_words(sql, ")");
}

static int create_table(struct load *load, const struct table *table) {
    struct tl_buffer sql = {0};
    put_words(&sql, "CREATE TABLE IF NOT EXISTS tickline.");
    put_columns(&sql, table->rows, true);
    put_words(&sql, " ENGINE = ReplacingMergeTree() PARTITION BY day ORDER BY (");
    put_words(&sql, table->key);
    put_words(&sql, ", revision, number)");
    tl_put_u8(&sql, 0);
    int status = execute(load, (const char *)sql.bytes, NULL);
    tl_buffer_release(&sql);
    return status;
}

/* Asks first, so that only the first push needs the right to create anything. */
static int create_tables(struct load *load) {
    int status =
        execute(load,
                "SELECT count() FROM system.tables WHERE database = 'tickline' AND name IN ('captures', "
                "'spans', 'samples', 'counters', 'allocations') FORMAT TabSeparated",
                NULL);
    if (status) return status;
    const char *reply = tl_http_reply(load->push->http);
    char *end = NULL;
    unsigned long present = strtoul(reply, &end, 10);
    if (end == reply || strcmp(end, "\n") != 0)
        return TL_FAIL(load->error, EPROTO, "the server does not answer as ClickHouse's HTTP interface does");
    if (present == TL_COUNT(tables) + 1) return 0;
    status = execute(load, "CREATE DATABASE IF NOT EXISTS tickline", NULL);
    for (size_t i = 0; !status && i < TL_COUNT(tables); i++) status = create_table(load, &tables[i]);
    return status ? status : execute(load, create_captures, NULL);
}

static int send_batch(struct load *load) {
    struct tl_buffer sql = {0};
    put_words(&sql, "INSERT INTO tickline.");
    put_columns(&sql, load->table, false);
    put_words(&sql, " FORMAT RowBinary");
    tl_put_u8(&sql, 0);
    int status = execute(load, (const char *)sql.bytes, &load->batch);
    tl_buffer_release(&sql);
    load->batch.size = 0;
    return status;
}

static void begin_row(struct load *load) {
    tl_put_u16(&load->batch, (uint16_t)(load->started / DAY_SECONDS));
    tl_put_u64(&load->batch, load->identity.revision);
}

static int add_row(void *context, const union tl_row_cell *cell) {
    struct load *load = context;
    struct tl_buffer *out = &load->batch;
    begin_row(load);
    tl_put_u64(out, load->rows++);
    for (const struct tl_row_column *column = load->table->columns; column->name; column++, cell++) {
        switch (column->type) {
        case TL_CELL_COUNT: tl_put_u64(out, cell->count); break;
        case TL_CELL_TEXT: put_string(out, cell->text); break;
        case TL_CELL_NUMBER: tl_put(out, &(double){strtod(cell->text, NULL)}, sizeof(double)); break;
        }
    }
    return out->size < BATCH_BYTES ? 0 : send_batch(load);
}

static int send_table(struct load *load, const struct tl_row_table *table) {
    load->table = table;
    load->rows = 0;
    int status = table->walk(load->push->capture, load->push->selection, (struct tl_row_sink){add_row, load});
    return status || !load->batch.size ? status : send_batch(load);
}

static int publish(struct load *load) {
    const struct tl_push *push = load->push;
    const struct tl_label *labels = push->labels.items;
    struct tl_buffer *out = &load->batch;
    begin_row(load);
    put_string(out, load->identity.capture);
    tl_put_u32(out, load->started);
    for (size_t i = 0; i < TL_FIXED_LABELS; i++) put_string(out, labels[i].value);
    tl_put_varint(out, push->labels.count - TL_FIXED_LABELS);
    for (size_t i = TL_FIXED_LABELS; i < push->labels.count; i++) put_string(out, labels[i].key);
    tl_put_varint(out, push->labels.count - TL_FIXED_LABELS);
    for (size_t i = TL_FIXED_LABELS; i < push->labels.count; i++) put_string(out, labels[i].value);
    tl_put_u64(out, tl_capture_ns(push->capture, tl_capture_length(push->capture)));
    struct tl_warnings kept = {0};
    tl_warn_about_flight(&kept, push->capture);
    tl_put_u8(out,
              tl_capture_is_complete(push->capture) && !tl_lost_events(push->capture) && !kept.texts.count);
    tl_warnings_release(&kept);
    return execute(load,
                   "INSERT INTO tickline.captures (day, revision, capture, started, service, host, version, "
                   "label_keys, label_values, length_ns, whole) FORMAT RowBinary",
                   out);
}

static void tell_outcome(const struct load *load, const uint64_t *rows) {
    const struct tl_label *labels = load->push->labels.items;
    char *text =
        tl_format("pushed capture %s as service '%s', host '%s', version '%s': %" PRIu64 " spans, %" PRIu64
                  " samples, %" PRIu64 " counter readings, %" PRIu64 " heap events",
                  load->identity.capture, labels[TL_LABEL_SERVICE].value, labels[TL_LABEL_HOST].value,
                  labels[TL_LABEL_VERSION].value, rows[0], rows[1], rows[2], rows[3]);
    load->push->tell(load->push->context, text);
    tl_free(text);
}

int tl_push_clickhouse(const struct tl_push *push, struct tl_error *error) {
    uint64_t started = tl_capture_header(push->capture)->start_unix_ns / 1000000000;
    struct load load = {.push = push, .error = error, .started = (uint32_t)TL_MIN(started, UINT32_MAX)};
    uint64_t rows[TL_COUNT(tables)] = {0};
    int status = create_tables(&load);
    if (!status) status = tl_identify(push->capture, push->path, &load.identity, error);
    for (size_t i = 0; !status && i < TL_COUNT(tables); i++) {
        status = send_table(&load, tables[i].rows);
        rows[i] = load.rows;
    }
    if (!status) status = publish(&load);
    if (!status) tell_outcome(&load, rows);
    tl_buffer_release(&load.batch);
    return status;
}
