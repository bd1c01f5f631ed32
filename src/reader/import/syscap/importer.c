#include "core/base/text.h"
#include "core/capture/import.h"
#include "reader/import/syscap/conversion.h"
#include "reader/import/syscap/source_facts.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { WINDOW_BYTES = 1 << 18 };

/* Some 146 years, so that a time and a duration can be added. */
#define LATEST_NS (INT64_MAX / 2)

struct source {
    int fd;
    struct tl_syscap_header header;
    uint64_t offset; /* of the next frame */
    uint64_t end;    /* where the first pass stopped, as the file may be growing */
    struct tl_cursor ahead;
    uint8_t window[WINDOW_BYTES];
    int error; /* an errno */
    bool cut_off, derailed;
    uint64_t malformed;
};

static bool recognises(struct tl_cursor start) {
    return tl_take_u32(&start) == TL_SYSCAP_MAGIC;
}

static bool can_read(struct source *source, size_t size) {
    if (source->ahead.left >= size) return true;
    ssize_t got = pread(source->fd, source->window, sizeof source->window, (off_t)source->offset);
    if (got < 0) source->error = errno;
    source->ahead = tl_cursor_over(source->window, (size_t)TL_MAX(got, 0));
    return source->ahead.left >= size;
}

static void rewind_source(struct source *source) {
    source->offset = TL_SYSCAP_HEADER_SIZE;
    source->ahead.left = 0;
    source->malformed = 0;
}

static bool is_sound(const struct tl_syscap_frame *frame) {
    return frame->time <= LATEST_NS && (frame->type != TL_SYSCAP_MARK || frame->mark.duration <= LATEST_NS);
}

/* Nothing marks where a frame starts, so nothing after one of a wrong length can be read. */
static bool next_frame(struct source *source, struct tl_syscap_frame *frame) {
    while (source->offset < source->end) {
        if (!can_read(source, TL_SYSCAP_MIN_FRAME)) {
            source->cut_off |= source->ahead.left > 0;
            break;
        }
        size_t size = tl_syscap_frame_size(source->ahead.at, source->header.big_endian);
        source->derailed |= !size;
        if (!size) break;
        if (!can_read(source, size)) {
            source->cut_off = true;
            break;
        }
        source->offset += size;
        struct tl_bytes whole = {tl_take(&source->ahead, size), size};
        if (tl_syscap_decode(whole, source->header.big_endian, frame) && is_sound(frame)) return true;
        source->malformed++;
    }
    source->end = source->offset;
    return false;
}

static bool is_measurement(enum tl_syscap_type type) {
    return type == TL_SYSCAP_SAMPLE || type == TL_SYSCAP_COUNTER_SET || type == TL_SYSCAP_MARK ||
           type == TL_SYSCAP_LOG || type == TL_SYSCAP_ALLOCATION || type == TL_SYSCAP_EXIT ||
           type == TL_SYSCAP_FORK || type == TL_SYSCAP_TRACE || type == TL_SYSCAP_DBUS;
}

/* Frames may lie outside the header's range, and its end is 0 after a crash. */
static void find_range(struct tl_syscap_conversion *conversion, struct source *source) {
    const struct tl_syscap_header *header = &source->header;
    int64_t start = header->start > 0 && header->start <= LATEST_NS ? header->start : LATEST_NS;
    int64_t end = header->end <= LATEST_NS ? TL_MAX(header->end, 0) : 0;
    rewind_source(source);
    for (struct tl_syscap_frame frame; next_frame(source, &frame);) {
        if (!is_measurement(frame.type) || frame.time < 0) continue;
        start = TL_MIN(start, frame.time);
        end = TL_MAX(end, frame.time + (frame.type == TL_SYSCAP_MARK ? TL_MAX(frame.mark.duration, 0) : 0));
    }
    conversion->start_ns = (uint64_t)(start == LATEST_NS ? 0 : start);
    conversion->end_ns = TL_MAX((uint64_t)end, conversion->start_ns);
}

static void gather(struct tl_syscap_conversion *conversion, struct source *source) {
    struct tl_syscap_names *names = &conversion->names;
    rewind_source(source);
    for (struct tl_syscap_frame frame; next_frame(source, &frame);) {
        switch (frame.type) {
        case TL_SYSCAP_PROCESS: tl_syscap_describe_process(conversion, &frame); break;
        case TL_SYSCAP_JIT_MAP: tl_syscap_add_jit_map(names, &frame); break;
        case TL_SYSCAP_MAP: tl_syscap_add_map(names, &frame, tl_syscap_module(conversion, &frame)); break;
        case TL_SYSCAP_FILE: tl_syscap_add_chunk(names, &frame); break;
        case TL_SYSCAP_COUNTERS:
            tl_syscap_foresee_counters(&conversion->notes, &frame, tl_syscap_scope_of(&frame),
                                       tl_syscap_process(conversion, frame.pid));
            break;
        default: break;
        }
    }
    tl_syscap_names_prepare(names, source->header.big_endian);
}

static void warn(struct tl_writer *writer, char *text) {
    tl_write_warning(writer, text);
    tl_free(text);
}

static void warn_of_count(struct tl_writer *writer, const char *what, uint64_t count) {
    if (count) warn(writer, tl_format("%s were left out: %" PRIu64, what, count));
}

static void write_flaws(struct tl_syscap_conversion *conversion, const struct source *source) {
    struct tl_writer *writer = conversion->catalog.writer;
    uint64_t damaged = source->malformed + source->derailed;
    warn_of_count(writer, "malformed frames", source->malformed);
    warn_of_count(writer, "values of counters that the file does not define",
                  conversion->notes.undefined_readings);
    warn_of_count(writer, "the unfinished traced calls of some threads", conversion->open_calls.count);
    if (source->derailed)
        warn(writer, tl_format("the frame at byte %" PRIu64
                               " has an impossible length, so nothing after it can be read",
                               source->end));
    for (size_t i = 0; i < TL_COUNT(conversion->names.bad_files); i++) {
        const char *path = conversion->names.bad_files[i];
        if (!path) continue;
        warn(writer,
             tl_format("the embedded %s is cut off, malformed or too large, so names are missing", path));
        damaged++;
    }
    if (conversion->notes.is_crowded) tl_write_warning(writer, TL_SYSCAP_CROWDED);
    if (conversion->is_crowded || conversion->names.is_crowded)
        tl_write_warning(writer,
                         "the file has more than 256 MiB of names or stacks; the later ones are left out");
    if (!damaged) return;
    char *count = tl_format("%" PRIu64, damaged);
    tl_write_metadata(writer, TL_IMPORT_DAMAGE_KEY, count);
    tl_free(count);
}

/* Returns the writer's error. */
static int write_capture(struct tl_syscap_conversion *conversion, struct source *source,
                         struct tl_writer_options options) {
    find_range(conversion, source);
    options.clock = TL_CLOCK_MONOTONIC;
    options.start = (struct tl_clock_point){conversion->start_ns, conversion->start_ns};
    if (source->header.start_unix_ns) options.start_unix_ns = source->header.start_unix_ns;
    struct tl_writer *writer = conversion->catalog.writer = tl_writer_new(&options);
    tl_write_clock_point(writer, (struct tl_clock_point){conversion->end_ns, conversion->end_ns});
    tl_write_metadata(writer, TL_SYSCAP_ORDER_KEY, source->header.big_endian ? "big" : "little");
    gather(conversion, source);
    rewind_source(source);
    uint64_t unknown = 0;
    for (struct tl_syscap_frame frame; !tl_writer_error(writer) && next_frame(source, &frame);)
        unknown += !tl_syscap_convert_frame(conversion, &frame);
    warn_of_count(writer, "frames of unknown types", unknown);
    write_flaws(conversion, source);
    tl_writer_flush(writer);
    int status = source->cut_off ? tl_writer_error(writer) : tl_writer_finish(writer);
    tl_writer_free(writer);
    return status;
}

static void release(struct tl_syscap_conversion *conversion) {
    struct tl_map *maps[] = {&conversion->process_ids, &conversion->thread_ids, &conversion->stack_ids,
                             &conversion->open_calls};
    tl_intern_release(&conversion->module_ids);
    tl_intern_release(&conversion->frame_ids);
    tl_intern_release(&conversion->file_sizes);
    for (size_t i = 0; i < TL_COUNT(maps); i++) tl_map_release(maps[i]);
    TL_EACH (process, &conversion->processes) tl_free(process->name);
    TL_RELEASE(&conversion->processes);
    TL_RELEASE(&conversion->calls);
    tl_syscap_notes_release(&conversion->notes);
    tl_syscap_names_release(&conversion->names);
}

static int convert(const struct tl_import_job *import, struct tl_error *error) {
    struct source *source = TL_NEW(struct source);
    source->fd = import->fd;
    source->end = UINT64_MAX;
    int status = 0;
    if (can_read(source, TL_SYSCAP_HEADER_SIZE)) {
        source->header = tl_syscap_take_header(&source->ahead);
        struct tl_syscap_conversion conversion = {.notes.catalog = &conversion.catalog};
        status = write_capture(&conversion, source, import->output);
        if (status)
            tl_describe(error, "cannot write the conversion of %s: %s", import->name, strerror(-status));
        release(&conversion);
    } else {
        status = TL_FAIL(error, EINVAL, "%s is cut off inside its header", import->name);
    }
    if (source->error)
        status = TL_FAIL(error, source->error, "cannot read %s: %s", import->name, strerror(source->error));
    tl_free(source);
    return status;
}

const struct tl_importer tl_syscap_importer = {recognises, convert};
