/* Reads a capture through libtickline-capture, and checks what its header promises. */
#include "commands.h"
#include "core/base/text.h"
#include "target.h"

#include <errno.h>
#include <tickline/capture.h>

/* The writer follows every pointer of a record, so the sanitizers see those that lead astray. */
static void copy_records(const tickline_reader *reader, const tickline_cursor_opts *options) {
    tickline_cursor *cursor = NULL;
    tickline_writer *writer = NULL;
    REQUIRE(!tickline_cursor_open(reader, options, &cursor) && !tickline_writer_open("copy", NULL, &writer));
    uint64_t reached = 0;
    for (const tickline_record *record; (record = tickline_cursor_next(cursor));) {
        REQUIRE(tickline_record_kind_name(record->kind));
        REQUIRE(record->time_ns >= reached || !tickline_reader_is_complete(reader));
        reached = record->time_ns;
        int status = tickline_writer_add(writer, record);
        REQUIRE(!status || status == -EINVAL || status == -E2BIG || status == -ENOTSUP);
    }
    tickline_writer_close(writer);
    tickline_cursor_close(cursor);
}

void read_through_library(int fd) {
    char *path = tl_format("/proc/self/fd/%d", fd);
    tickline_reader *reader = NULL;
    if (tickline_reader_open(path, NULL, &reader)) {
        REQUIRE(*tickline_capture_error());
    } else {
        tickline_cursor_opts part = {sizeof part, .since_ns = 100000, .until_ns = 30500000, .tid = 101};
        copy_records(reader, NULL);
        copy_records(reader, &part);
    }
    tickline_reader_close(reader);
    tl_free(path);
}
