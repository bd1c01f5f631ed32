#include "core/base/crc32c.h"
#include "core/base/files.h"
#include "core/base/memory.h"
#include "core/format/tick/catalog.h"
#include "core/format/tick/writer_state.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { CATALOG_BYTES = 1 << 18, INDEX_BYTES = 1 << 16 };

static void append(struct tl_writer *writer, const void *bytes, size_t size) {
    if (writer->outlet) return;
    if (!writer->error) writer->error = tl_write_all(writer->fd, bytes, size);
    if (!writer->error) writer->size += size;
}

static struct tl_buffer *start_payload(struct tl_writer *writer) {
    writer->chunk.size = 0;
    tl_put(&writer->chunk, &(struct tl_chunk_header){0}, sizeof(struct tl_chunk_header));
    return &writer->chunk;
}

/* Writes the chunk, and completes its entry. */
static void seal(struct tl_writer *writer, struct tl_chunk_entry *entry) {
    size_t size = writer->chunk.size - sizeof(struct tl_chunk_header);
    if (size >= TL_MAX_PAYLOAD && !writer->error) writer->error = -EOVERFLOW;
    entry->offset = writer->size;
    entry->size = (uint32_t)size;
    struct tl_chunk_header header = {
        .kind = (uint16_t)entry->kind,
        .flags = (uint16_t)entry->flags,
        .size = entry->size,
        .thread = entry->thread,
        .first = entry->first,
        .last = entry->last,
        .payload_checksum = tl_crc32c(writer->chunk.bytes + sizeof header, size),
    };
    memcpy(header.marker, TL_CHUNK_MARKER, sizeof header.marker);
    header.checksum = tl_chunk_header_checksum(&header);
    memcpy(writer->chunk.bytes, &header, sizeof header);
    append(writer, writer->chunk.bytes, writer->chunk.size);
}

/* The index goes out in linked parts, so that it never piles up in memory. */
static void write_index(struct tl_writer *writer, enum tl_chunk_kind kind) {
    struct tl_buffer *out = start_payload(writer);
    tl_put_u64(out, writer->last_index);
    tl_put_block(out, &writer->index, writer->compress);
    tl_put_u64(out, writer->size);
    writer->last_index = writer->size;
    writer->index.size = 0;
    seal(writer, &(struct tl_chunk_entry){.kind = kind});
}

void tl_writer_end_chunk(struct tl_writer *writer, struct tl_chunk_entry entry) {
    if (writer->outlet) {
        entry.size = (uint32_t)(writer->chunk.size - sizeof(struct tl_chunk_header));
        writer->outlet->take_chunk(writer->outlet->context, &entry,
                                   writer->chunk.bytes + sizeof(struct tl_chunk_header));
        return;
    }
    seal(writer, &entry);
    tl_put_record(&writer->index, TL_RECORD_CHUNK, &entry);
    if (writer->index.size >= INDEX_BYTES) write_index(writer, TL_CHUNK_INDEX);
}

static void flush_catalog(struct tl_writer *writer) {
    if (!writer->catalog.size) return;
    tl_put_block(start_payload(writer), &writer->catalog, writer->compress);
    writer->catalog.size = 0;
    tl_writer_end_chunk(writer, (struct tl_chunk_entry){.kind = TL_CHUNK_CATALOG});
}

struct tl_buffer *tl_writer_begin_chunk(struct tl_writer *writer) {
    flush_catalog(writer);
    return start_payload(writer);
}

void tl_write_chunk(struct tl_writer *writer, const struct tl_chunk_entry *entry, const void *payload) {
    tl_put(tl_writer_begin_chunk(writer), payload, entry->size);
    tl_writer_end_chunk(writer, *entry);
}

static void write_header(struct tl_writer *writer, const struct tl_writer_options *options) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t unix_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    struct tl_file_header header = {
        .version = TL_FORMAT_VERSION,
        .clock = options->clock,
        .start_ticks = options->start.ticks,
        .start_monotonic_ns = options->start.monotonic_ns,
        .start_unix_ns = options->start_unix_ns ? options->start_unix_ns : unix_ns,
    };
    memcpy(header.magic, TL_FILE_MAGIC, sizeof header.magic);
    if (getentropy(header.id, sizeof header.id)) writer->error = -errno;
    header.checksum = tl_file_header_checksum(&header);
    append(writer, &header, sizeof header);
}

struct tl_writer *tl_writer_new(const struct tl_writer_options *options) {
    struct tl_writer *writer = TL_NEW(struct tl_writer);
    writer->fd = options->fd;
    writer->outlet = options->outlet;
    writer->compress = (struct tl_packer){options->compress, options->compress_context};
    writer->start = options->start;
    write_header(writer, options);
    return writer;
}

void tl_writer_free(struct tl_writer *writer) {
    if (!writer) return;
    for (size_t kind = 0; kind < TL_EVENT_KINDS; kind++) tl_event_batch_release(&writer->batches[kind]);
    tl_buffer_release(&writer->catalog);
    tl_buffer_release(&writer->index);
    tl_buffer_release(&writer->chunk);
    tl_buffer_release(&writer->scratch[0]);
    tl_buffer_release(&writer->scratch[1]);
    tl_parked_spans_release(&writer->parked);
    tl_free(writer);
}

int tl_writer_error(const struct tl_writer *writer) {
    return writer->error;
}

const char *tl_writer_explain(int error) {
    return error == -E2BIG ? "a capture holds at most 16 million threads, processes, names or stacks"
                           : strerror(-error);
}

uint64_t tl_writer_size(const struct tl_writer *writer) {
    return writer->size;
}

/* Readers would take such a record, and all that refers to it, for damage. */
static bool is_past_the_last_id(enum tl_record_kind kind, const void *record) {
    bool opens_with_id = kind == TL_RECORD_SITE || kind == TL_RECORD_MODULE || kind == TL_RECORD_PROCESS ||
                         kind == TL_RECORD_THREAD || kind == TL_RECORD_COUNTER ||
                         kind == TL_RECORD_STACK_FRAME || kind == TL_RECORD_STACK;
    return opens_with_id && *(const uint32_t *)record >= TL_MAX_ID;
}

void tl_write_record(struct tl_writer *writer, enum tl_record_kind kind, const void *record) {
    if (!writer->error && is_past_the_last_id(kind, record)) writer->error = -E2BIG;
    if (writer->outlet) {
        writer->outlet->take_record(writer->outlet->context, kind, record);
        return;
    }
    tl_put_record(&writer->catalog, kind, record);
    if (writer->catalog.size >= CATALOG_BYTES) flush_catalog(writer);
}

void tl_write_site(struct tl_writer *writer, const struct tl_site *site) {
    tl_write_record(writer, TL_RECORD_SITE, site);
}

void tl_write_module(struct tl_writer *writer, const struct tl_module_record *module) {
    tl_write_record(writer, TL_RECORD_MODULE, module);
}

void tl_write_process(struct tl_writer *writer, const struct tl_process_record *process) {
    tl_write_record(writer, TL_RECORD_PROCESS, process);
}

void tl_write_thread(struct tl_writer *writer, const struct tl_thread_record *thread) {
    tl_write_record(writer, TL_RECORD_THREAD, thread);
}

void tl_write_remark(struct tl_writer *writer, const struct tl_remark_record *remark) {
    tl_write_record(writer, TL_RECORD_REMARK, remark);
}

void tl_write_refusal(struct tl_writer *writer, const struct tl_refusal_record *refusal) {
    tl_write_record(writer, TL_RECORD_REFUSAL, refusal);
}

void tl_write_loss(struct tl_writer *writer, const struct tl_loss_record *loss) {
    tl_write_record(writer, TL_RECORD_LOSS, loss);
}

void tl_write_counter(struct tl_writer *writer, const struct tl_counter_record *counter) {
    tl_write_record(writer, TL_RECORD_COUNTER, counter);
}

void tl_write_stack_frame(struct tl_writer *writer, const struct tl_stack_frame_record *stack_frame) {
    tl_write_record(writer, TL_RECORD_STACK_FRAME, stack_frame);
}

void tl_write_stack(struct tl_writer *writer, const struct tl_stack_record *stack) {
    tl_write_record(writer, TL_RECORD_STACK, stack);
}

void tl_write_warning(struct tl_writer *writer, const char *text) {
    tl_write_record(writer, TL_RECORD_WARNING, (const void *)&text);
}

void tl_write_metadata(struct tl_writer *writer, const char *key, const char *value) {
    tl_write_record(writer, TL_RECORD_METADATA, &(struct tl_metadata_record){key, value});
}

void tl_write_clock_point(struct tl_writer *writer, struct tl_clock_point point) {
    if (point.ticks < writer->start.ticks || point.monotonic_ns < writer->start.monotonic_ns) return;
    point.ticks -= writer->start.ticks;
    point.monotonic_ns -= writer->start.monotonic_ns;
    tl_write_record(writer, TL_RECORD_CLOCK_POINT, &point);
}

static void flush_events(struct tl_writer *writer, enum tl_event_kind kind) {
    struct tl_event_batch *batch = &writer->batches[kind];
    if (!batch->count) return;
    struct tl_chunk_entry entry = {
        .kind = TL_CHUNK_EVENTS + kind, .first = batch->first, .last = batch->last};
    tl_event_batch_pack(batch, kind, tl_writer_begin_chunk(writer), writer->compress);
    tl_writer_end_chunk(writer, entry);
}

void tl_write_event(struct tl_writer *writer, const struct tl_event *event) {
    if (writer->outlet) writer->outlet->see_event(writer->outlet->context, event);
    if (tl_event_batch_add(&writer->batches[event->kind], event)) flush_events(writer, event->kind);
}

uint64_t tl_writer_new_span_id(struct tl_writer *writer) {
    return ++writer->last_span_id;
}

void tl_write_progress(struct tl_writer *writer, struct tl_progress_record progress) {
    writer->progress[progress.source] = progress;
    writer->progressed |= 1U << progress.source;
}

void tl_write_gap(struct tl_writer *writer, struct tl_gap_record gap) {
    tl_write_record(writer, TL_RECORD_GAP, &gap);
}

void tl_writer_flush(struct tl_writer *writer) {
    flush_catalog(writer);
    for (enum tl_event_kind kind = 0; kind < TL_EVENT_KINDS; kind++) flush_events(writer, kind);
    /* Progress follows the events that it vouches for, so that it is true of a file that is cut off
     * anywhere. */
    for (enum tl_source_kind source = 0; source < TL_SOURCE_KINDS; source++)
        if (writer->progressed & 1U << source)
            tl_write_record(writer, TL_RECORD_PROGRESS, &writer->progress[source]);
    writer->progressed = 0;
    flush_catalog(writer);
}

int tl_writer_finish(struct tl_writer *writer) {
    tl_writer_flush(writer);
    write_index(writer, TL_CHUNK_END);
    return writer->error;
}
