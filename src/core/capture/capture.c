#include "core/capture/import.h"
#include "core/capture/state.h"
#include "core/format/tick/events.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

static int measure(struct tl_capture *capture, const char *name, struct tl_error *error) {
    struct stat status;
    if (fstat(capture->fd, &status))
        return TL_FAIL(error, errno, "cannot read %s: %s", name, strerror(errno));
    if (S_ISDIR(status.st_mode)) return TL_FAIL(error, EISDIR, "%s is a directory, not a capture", name);
    if (!S_ISREG(status.st_mode))
        return TL_FAIL(error, ESPIPE, "%s is not a regular file; save the capture to one first", name);
    if (!status.st_size) return TL_FAIL(error, EINVAL, "%s is empty, not a capture", name);
    capture->size = (uint64_t)status.st_size;
    return 0;
}

static int convert(struct tl_capture *capture, const char *name, struct tl_error *error) {
    int fd = tl_import_if_foreign(capture->fd, name, error);
    if (fd < 0 || fd == capture->fd) return TL_MIN(fd, 0);
    tl_close_descriptor(capture->fd);
    capture->fd = fd;
    return measure(capture, name, error);
}

static int read_header(struct tl_capture *capture, const char *name, struct tl_error *error) {
    struct tl_file_header *header = &capture->header;
    size_t size = TL_MIN(capture->size, sizeof *header);
    errno = EIO;
    if (!tl_capture_read(capture, 0, header, size))
        return TL_FAIL(error, errno, "cannot read %s: %s", name, strerror(errno));
    if (memcmp(header->magic, TL_FILE_MAGIC, TL_MIN(size, sizeof header->magic)) != 0)
        return TL_FAIL(error, EINVAL, "%s is not a capture", name);
    if (size < sizeof *header) return TL_FAIL(error, EINVAL, "%s is cut off inside its header", name);

    bool sound = header->checksum == tl_file_header_checksum(header);
    if (header->version > TL_FORMAT_VERSION)
        return TL_FAIL(error, ENOTSUP,
                       "%s %sneeds a newer tickline: its format is version %u, and this one reads %d", name,
                       sound ? "" : "is damaged, or ", header->version, TL_FORMAT_VERSION);
    if (!sound) { /* No chunk depends on the header. */
        *header = (struct tl_file_header){0};
        capture->damaged_parts++;
    }
    return 0;
}

static bool is_timed(uint32_t kind) {
    return kind == TL_CHUNK_SPANS || (kind >= TL_CHUNK_EVENTS && kind < TL_CHUNK_EVENTS + TL_EVENT_KINDS);
}

int tl_capture_open_fd(int fd, const char *name, struct tl_capture **out, struct tl_error *error) {
    tl_own_descriptor(fd);
    struct tl_capture *capture = TL_NEW(struct tl_capture);
    capture->fd = fd;
    int status = measure(capture, name, error);
    if (!status) status = convert(capture, name, error);
    if (!status) status = read_header(capture, name, error);
    if (status) {
        tl_capture_close(capture);
        return status;
    }
    tl_capture_find_chunks(capture);
    tl_capture_load_catalog(capture);
    const char *damage = tl_capture_metadata(capture, TL_IMPORT_DAMAGE_KEY);
    if (damage) capture->damaged_parts += strtoull(damage, NULL, 10);
    capture->length = capture->elapsed.ticks;
    TL_EACH (chunk, &capture->chunks)
        if (is_timed(chunk->entry.kind)) capture->length = TL_MAX(capture->length, chunk->entry.last);
    if (capture->header.version && capture->header.clock == TL_CLOCK_MONOTONIC)
        capture->elapsed = (struct tl_clock_point){1, 1};
    *out = capture;
    return 0;
}

int tl_capture_open(const char *path, struct tl_capture **capture, struct tl_error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* or a FIFO would wait for a writer */
    if (fd < 0) return TL_FAIL(error, errno, "cannot open %s: %s", path, strerror(errno));
    return tl_capture_open_fd(fd, path, capture, error);
}

void tl_capture_close(struct tl_capture *capture) {
    if (!capture) return;
    tl_close_descriptor(capture->fd);
    tl_capture_release_catalog(capture);
    TL_RELEASE(&capture->chunks);
    tl_free(capture);
}

const struct tl_file_header *tl_capture_header(const struct tl_capture *capture) {
    return &capture->header;
}

struct tl_capture_health tl_capture_health(const struct tl_capture *capture) {
    struct tl_capture_health health = {capture->cut_off, capture->length && !capture->elapsed.ticks,
                                       capture->damaged_parts};
    TL_EACH (chunk, &capture->chunks) health.damaged_parts += chunk->damaged;
    return health;
}

bool tl_capture_is_complete(const struct tl_capture *capture) {
    struct tl_capture_health health = tl_capture_health(capture);
    return !health.cut_off && !health.unclocked && !health.damaged_parts;
}

const struct tl_progress_record *tl_capture_progress(const struct tl_capture *capture,
                                                     enum tl_source_kind source) {
    return capture->sources & 1U << source ? &capture->progress[source] : NULL;
}

uint64_t tl_capture_complete_until(const struct tl_capture *capture, enum tl_source_kind source) {
    if (capture->sources)
        return tl_capture_progress(capture, source) ? capture->progress[source].until : UINT64_MAX;
    /* With no progress record for any source, only a file that was written to its end in one go can be
     * trusted. */
    struct tl_chunk_run totals = tl_capture_chunks(capture, TL_CHUNK_TOTALS);
    return capture->cut_off || totals.begin != totals.end ? 0 : UINT64_MAX;
}

uint64_t tl_capture_switch_resolution_ns(const struct tl_capture *capture) {
    const struct tl_progress_record *switches = tl_capture_progress(capture, TL_SOURCE_SWITCHES);
    return switches ? switches->resolution_ns : 0;
}

bool tl_capture_may_estimate_switches(const struct tl_capture *capture) {
    if (tl_capture_progress(capture, TL_SOURCE_SWITCHES)) return tl_capture_switch_resolution_ns(capture);
    return tl_capture_complete_until(capture, TL_SOURCE_CALLS) != UINT64_MAX;
}

tl_gaps tl_capture_switch_gaps(const struct tl_capture *capture) {
    tl_gaps gaps = {0};
    TL_EACH (gap, &capture->catalog.gaps)
        if (gap->source == TL_SOURCE_SWITCHES) TL_PUSH(&gaps, *gap);
    struct tl_chunk_run run = tl_capture_chunks(capture, TL_CHUNK_EVENTS + TL_EVENT_SWITCH);
    for (const struct tl_chunk *chunk = run.begin; chunk < run.end; chunk++)
        if (chunk->damaged)
            TL_PUSH(&gaps, (struct tl_gap_record){TL_SOURCE_SWITCHES, chunk->entry.first, chunk->entry.last});
    /* A part whose header is lost may have held switches from any time. */
    if (capture->damaged_parts)
        TL_PUSH(&gaps, (struct tl_gap_record){TL_SOURCE_SWITCHES, 0, capture->length});
    return gaps;
}

uint64_t tl_capture_length(const struct tl_capture *capture) {
    return capture->length;
}

struct tl_clock_point tl_capture_rate(const struct tl_capture *capture) {
    return capture->elapsed;
}

uint64_t tl_capture_ns(const struct tl_capture *capture, uint64_t ticks) {
    struct tl_clock_point rate = capture->elapsed;
    __uint128_t ns = rate.ticks ? (__uint128_t)ticks * rate.monotonic_ns / rate.ticks : ticks;
    return ns < INT64_MAX ? (uint64_t)ns : INT64_MAX;
}

uint64_t tl_capture_ticks(const struct tl_capture *capture, uint64_t ns) {
    struct tl_clock_point rate = capture->elapsed;
    if (!rate.ticks) return ns;
    __uint128_t ticks = ((__uint128_t)ns * rate.ticks + rate.monotonic_ns - 1) / rate.monotonic_ns;
    return ticks < UINT64_MAX ? (uint64_t)ticks : UINT64_MAX;
}
