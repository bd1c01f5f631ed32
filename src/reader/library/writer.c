/* The public writer: its file, and the nesting of its spans. Ticks are nanoseconds. */
#include "core/base/replace.h"
#include "core/capture/compression.h"
#include "core/format/tick/span_encoder.h"
#include "reader/library/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct open_span {
    uint64_t end;
    bool unfinished;
};

struct lane {
    struct tl_span_encoder *encoder; /* NULL until the thread has a span */
    TL_ARRAY(struct open_span) open;
    uint64_t last_start;
};

struct tickline_writer {
    struct tl_public_object object;
    struct tl_output output;
    struct tl_registry known;
    TL_ARRAY(struct lane) lanes;   /* by thread */
    const tickline_record *record; /* while it is being added */
    uint64_t start, start_unix_ns, length;
    bool finished, has_waits;
    char path[];
};

static int check_file(const char *path, int status) {
    return status ? TL_REFUSE(-status, "cannot write %s: %s", path, strerror(-status)) : 0;
}

static int start_file(void *context) {
    tickline_writer *writer = context;
    int status = tl_output_open(&writer->output, writer->path, TL_CAPTURE_MODE);
    if (status) return check_file(writer->path, status);
    writer->known.writer = tl_writer_new(&(struct tl_writer_options){writer->output.fd,
                                                                     tl_compress,
                                                                     tl_compressor_new(),
                                                                     TL_CLOCK_MONOTONIC,
                                                                     {writer->start, writer->start},
                                                                     writer->start_unix_ns,
                                                                     NULL});
    return check_file(writer->path, tl_writer_error(writer->known.writer));
}

int tickline_writer_open(const char *path, const tickline_writer_opts *opts, tickline_writer **out) {
    if (out) *out = NULL;
    if (!path || !out) return TL_REFUSE(EINVAL, "tickline_writer_open was given NULL");
    tickline_writer_opts ours;
    int status = tl_take_sized(&ours, sizeof ours, opts, "tickline_writer_opts");
    if (status) return status;
    if (ours.start_monotonic_ns > INT64_MAX || ours.duration_ns > INT64_MAX)
        return TL_REFUSE(EINVAL, "a time must be under 292 years");
    tickline_writer *writer = calloc(1, sizeof *writer + strlen(path) + 1);
    if (writer) {
        *writer = (tickline_writer){.output = TL_NO_OUTPUT,
                                    .start = ours.start_monotonic_ns,
                                    .start_unix_ns = ours.start_unix_ns,
                                    .length = ours.duration_ns};
        memcpy(writer->path, path, strlen(path) + 1);
    }
    status = tl_public_attempt((struct tl_public_object *)writer, start_file, writer);
    if (status)
        tickline_writer_close(writer);
    else
        *out = writer;
    return status;
}

static void end_spans(struct lane *lane, size_t depth) {
    while (lane->open.count > depth) {
        struct open_span span = lane->open.items[--lane->open.count];
        (span.unfinished ? tl_span_abandon : tl_span_end)(lane->encoder, span.end);
    }
}

/* How many of the open spans hold this one, or -1 if it crosses the end of one. */
static ptrdiff_t depth_of(const struct lane *lane, const tickline_record *record) {
    uint64_t end = record->time_ns + record->duration_ns;
    size_t depth = lane->open.count;
    for (; depth; depth--) {
        uint64_t outer_end = lane->open.items[depth - 1].end;
        if (outer_end > record->time_ns) return outer_end >= end ? (ptrdiff_t)depth : -1;
        if (outer_end == end && depth <= record->span.depth) break;
    }
    return (ptrdiff_t)depth;
}

static void add_span(tickline_writer *writer, const tickline_record *record) {
    struct tl_registry *known = &writer->known;
    if (!record->tid) TL_FAULT(known, EINVAL, "a span needs a tid, unless it is a mark");
    uint32_t site = tl_registry_span(known, &record->span);
    uint32_t thread = tl_registry_thread(known, record->pid, record->tid);
    TL_EXTEND(&writer->lanes, (size_t)thread + 1);
    struct lane *lane = &writer->lanes.items[thread];
    ptrdiff_t depth = record->time_ns < lane->last_start ? -1 : depth_of(lane, record);
    if (depth < 0)
        TL_FAULT(known, EINVAL,
                 "the span at %" PRIu64
                 " ns on thread %u starts before the last one, or crosses another's end; "
                 "add spans by their start, or as marks",
                 record->time_ns, record->tid);
    if (depth >= (ptrdiff_t)TL_MAX_DEPTH - 1) TL_FAULT(known, E2BIG, "spans nest too deeply");
    if (known->fault) return;

    if (!lane->encoder) lane->encoder = tl_span_encoder_new(known->writer, thread);
    end_spans(lane, (size_t)depth);
    tl_span_begin(lane->encoder, site, record->time_ns);
    TL_PUSH(&lane->open, (struct open_span){record->time_ns + record->duration_ns, record->span.unfinished});
    lane->last_start = record->time_ns;
}

static int check_record(const tickline_record *record) {
    const char *kind = tickline_record_kind_name(record->kind);
    if (!kind) return TL_REFUSE(EINVAL, "%d is no kind of record", (int)record->kind);
    if (TICKLINE_RECORD_BIT(record->kind) & TL_SYSCAP_ONLY_RECORDS)
        return TL_REFUSE(ENOTSUP, "%s records are only read", kind);
    if (record->time_ns > INT64_MAX || record->duration_ns > INT64_MAX - record->time_ns)
        return TL_REFUSE(EINVAL, "a record ends more than 292 years after the start; is a time negative?");
    return 0;
}

static int add_record(void *context) {
    tickline_writer *writer = context;
    const tickline_record *record = writer->record;
    writer->known.fault = 0;
    if (record->kind < TICKLINE_RECORD_SPAN)
        tl_store_untimed(&writer->known, record);
    else if (record->kind == TICKLINE_RECORD_SPAN && record->span.kind != TICKLINE_SPAN_MARK)
        add_span(writer, record);
    else
        tl_store_timed(&writer->known, record);
    if (writer->known.fault) return writer->known.fault;
    writer->has_waits |= record->kind == TICKLINE_RECORD_WAIT;
    writer->length = TL_MAX(writer->length, record->time_ns + record->duration_ns);
    return check_file(writer->path, tl_writer_error(writer->known.writer));
}

int tickline_writer_add(tickline_writer *writer, const tickline_record *given) {
    if (!writer || !given) return TL_REFUSE(EINVAL, "tickline_writer_add was given NULL");
    if (writer->finished) return TL_REFUSE(EINVAL, "%s is finished already", writer->path);
    tickline_record record;
    int status = tl_take_sized(&record, sizeof record, given, "tickline_record");
    if (!status) status = check_record(&record);
    if (status) return status;
    writer->record = &record;
    status = tl_public_attempt(&writer->object, add_record, writer);
    writer->record = NULL;
    return status;
}

static int finish_file(void *context) {
    tickline_writer *writer = context;
    TL_EACH (lane, &writer->lanes) {
        end_spans(lane, 0);
        if (lane->encoder) tl_span_encoder_close(lane->encoder);
    }
    if (writer->has_waits)
        tl_write_progress(writer->known.writer,
                          (struct tl_progress_record){.source = TL_SOURCE_WAITS, .until = UINT64_MAX});
    uint64_t end = writer->start + writer->length;
    tl_write_clock_point(writer->known.writer, (struct tl_clock_point){end, end});
    int status = tl_writer_finish(writer->known.writer);
    if (!status) status = tl_output_publish(&writer->output);
    int closed = tl_output_close(&writer->output);
    return check_file(writer->path, status ? status : closed);
}

int tickline_writer_finish(tickline_writer *writer) {
    if (!writer) return TL_REFUSE(EINVAL, "tickline_writer_finish was given NULL");
    if (writer->finished) return TL_REFUSE(EINVAL, "%s is finished already", writer->path);
    writer->finished = true;
    return tl_public_attempt(&writer->object, finish_file, writer);
}

void tickline_writer_close(tickline_writer *writer) {
    if (!writer) return;
    tl_pool_release(&writer->object.pool);
    tl_output_close(&writer->output);
    free(writer);
}
