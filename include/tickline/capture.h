/* libtickline-capture: reads .tick, .syscap and .prof files as typed records, and writes .tick files.
 *
 * - A function that can fail returns a negative errno, and tickline_capture_error says why.
 * - Options begin with their size, and zero means the default; so does NULL for the options themselves. A
 * shorter struct from an older header is accepted, and a longer one if the part that this library lacks is
 * zero (else -E2BIG).
 * - Times are nanoseconds since the start of the capture.
 * - Nothing here may be called from a signal handler.
 * - When memory runs out, a function gives -ENOMEM, and its cursor or writer can then only be closed. */
#ifndef TICKLINE_CAPTURE_H
#define TICKLINE_CAPTURE_H

#include <tickline/records.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A sentence about the calling thread's last failure in this library, valid until its next; "" if none. */
const char *tickline_capture_error(void);

/* ---- Reading ---- */

/* An open capture. Any number of threads may use one at once. */
typedef struct tickline_reader tickline_reader;

typedef struct tickline_reader_opts {
    size_t size;
    uint64_t flags; /* none yet: must be 0 */
} tickline_reader_opts;

/* Recognises the format by the file's content. Opens the part of a cut-off, growing or damaged file that is
 * whole now. Another profiler's file is converted into an unnamed one in TMPDIR. Returns 0, -EINVAL if it is
 * no capture, -ENOTSUP if its format is too new, or the system's error. On failure `*reader` is NULL. */
int tickline_reader_open(const char *path, const tickline_reader_opts *opts, tickline_reader **reader);
/* Close its cursors first. Accepts NULL. */
void tickline_reader_close(tickline_reader *reader);

uint64_t tickline_reader_duration_ns(const tickline_reader *reader);
/* Time 0 on the calendar, and on the recording machine's CLOCK_MONOTONIC; 0 if unknown. */
uint64_t tickline_reader_start_unix_ns(const tickline_reader *reader);
uint64_t tickline_reader_start_monotonic_ns(const tickline_reader *reader);
/* The byte order of the file, and so of counter values' `raw` bytes. */
bool tickline_reader_is_big_endian(const tickline_reader *reader);
/* False if the file is cut off or damaged, or a cursor has stopped early for lack of memory. Damage shows
 * when it is read, so ask after walking. */
bool tickline_reader_is_complete(const tickline_reader *reader);

/* One walk over a capture. One thread at a time. */
typedef struct tickline_cursor tickline_cursor;

#define TICKLINE_RECORD_BIT(kind) ((uint64_t)1 << (kind))

typedef struct tickline_cursor_opts {
    size_t size;
    uint64_t kinds; /* TICKLINE_RECORD_BITs; 0 for all. Other kinds cost nothing */
    /* Only the timed records that start in this range. `until_ns` is left out of it; 0 means no end. */
    uint64_t since_ns, until_ns;
    /* Leaves out the records of other processes and threads, but not those that belong to none. */
    uint32_t pid, tid;
} tickline_cursor_opts;

/* Borrows the reader. Returns 0, or -EINVAL if the range ends before it starts. On failure `*cursor` is NULL.
 */
int tickline_cursor_open(const tickline_reader *reader, const tickline_cursor_opts *opts,
                         tickline_cursor **cursor);
/* Accepts NULL. */
void tickline_cursor_close(tickline_cursor *cursor);

/* Gives the untimed records, then the timed ones by their start, a span before those inside it; then NULL.
 * Skips damage. The record and all it points to last until the cursor's next call, and no string in it is
 * NULL. Skip kinds that you do not know: a later library may have more. */
const tickline_record *tickline_cursor_next(tickline_cursor *cursor);

/* The entry or value at a position from 0, lent by the record; NULL past the end or for another kind. */
const tickline_jit_entry *tickline_jit_map_entry(const tickline_record *record, size_t position);
const tickline_counter_value *tickline_counter_set_value(const tickline_record *record, size_t position);

/* Such as "counter set"; NULL if the kind is unknown. Valid for ever. Any thread. */
const char *tickline_record_kind_name(tickline_record_kind kind);

/* ---- Writing ---- */

/* A .tick file in the making. One thread at a time. */
typedef struct tickline_writer tickline_writer;

typedef struct tickline_writer_opts {
    size_t size;
    uint64_t start_unix_ns;      /* time 0 on the calendar; 0 means now */
    uint64_t start_monotonic_ns; /* time 0 on CLOCK_MONOTONIC, if it is known */
    uint64_t duration_ns;        /* the capture lasts this long, or until its last record ends */
} tickline_writer_opts;

/* An earlier file at `path` stays until tickline_writer_finish. Returns 0 or the system's error. On failure
 * `*writer` is NULL. */
int tickline_writer_open(const char *path, const tickline_writer_opts *opts, tickline_writer **writer);

/* Copies what it needs of the record, in which a NULL string means "". Processes and threads come into being
 * when they are first mentioned. Records may come in any order, except that a counter's definition precedes
 * its values, and that a thread's spans, other than marks, come by their start and nest. Returns 0, or:
 *   -EINVAL   the record breaks those rules, has a field out of range, or comes after the finish;
 *   -E2BIG    a text or value is over 1 MiB, a stack over 65,536 deep, or the names or stacks reach 2^24;
 *   -ENOTSUP  its kind is only read.
 * After those the record is left out and the writer goes on. Any other error is the system's, and stays. */
int tickline_writer_add(tickline_writer *writer, const tickline_record *record);

/* Completes the file and puts it in place. Returns 0, -EINVAL the second time, or the system's error. */
int tickline_writer_finish(tickline_writer *writer);
/* Discards the file unless it was finished. Accepts NULL. */
void tickline_writer_close(tickline_writer *writer);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
