/* Writes a .tick file. Needs just libc, so a profiled program can use it. One thread at a time. Errors stick:
 * after the first, writes do nothing and tl_writer_error says what happened. */
#ifndef TL_CORE_FORMAT_TICK_WRITER_H
#define TL_CORE_FORMAT_TICK_WRITER_H

#include "core/base/clock.h"
#include "core/format/tick/catalog.h"
#include "core/format/tick/events.h"
#include "core/format/tick/records.h"

#include <stdbool.h>
#include <stddef.h>

/* An outlet receives a writer's output in place of a file, as the flight recorder does. Its callbacks borrow
 * each record as it is written, and each finished chunk of spans or events. */
struct tl_writer_outlet {
    void (*take_record)(void *context, enum tl_record_kind kind, const void *record);
    /* The event also arrives later, in a chunk. */
    void (*see_event)(void *context, const struct tl_event *event);
    void (*take_chunk)(void *context, const struct tl_chunk_entry *entry, const void *payload);
    void *context;
};

struct tl_writer_options {
    int fd; /* borrowed; only appended to, so it may be a pipe */
    /* Makes one zstd frame and returns its size, or 0 if it does not fit. NULL stores everything plain. */
    size_t (*compress)(void *context, void *out, size_t capacity, const void *in, size_t size, bool is_noise);
    void *compress_context;
    enum tl_clock clock;
    struct tl_clock_point start;           /* time 0, in the clock's own ticks */
    uint64_t start_unix_ns;                /* time 0 on the calendar; 0 means now */
    const struct tl_writer_outlet *outlet; /* borrowed; NULL to write to `fd` */
};

struct tl_writer;

/* Writes the header at once. */
struct tl_writer *tl_writer_new(const struct tl_writer_options *options);
void tl_writer_free(struct tl_writer *writer);
/* 0, or the first negative errno: -E2BIG if the ids have run out. */
int tl_writer_error(const struct tl_writer *writer);
const char *tl_writer_explain(int error);
uint64_t tl_writer_size(const struct tl_writer *writer);

/* Records are gathered, and reach the file before the next span chunk or at the next flush. */
void tl_write_record(struct tl_writer *writer, enum tl_record_kind kind, const void *record);
void tl_write_site(struct tl_writer *writer, const struct tl_site *site);
void tl_write_module(struct tl_writer *writer, const struct tl_module_record *module);
void tl_write_process(struct tl_writer *writer, const struct tl_process_record *process);
void tl_write_thread(struct tl_writer *writer, const struct tl_thread_record *thread);
void tl_write_remark(struct tl_writer *writer, const struct tl_remark_record *remark);
void tl_write_refusal(struct tl_writer *writer, const struct tl_refusal_record *refusal);
void tl_write_loss(struct tl_writer *writer, const struct tl_loss_record *loss);
void tl_write_counter(struct tl_writer *writer, const struct tl_counter_record *counter);
void tl_write_stack_frame(struct tl_writer *writer, const struct tl_stack_frame_record *stack_frame);
void tl_write_stack(struct tl_writer *writer, const struct tl_stack_record *stack);
/* A sentence that every report on this capture repeats. */
void tl_write_warning(struct tl_writer *writer, const char *text);
void tl_write_metadata(struct tl_writer *writer, const char *key, const char *value);
/* `point` is in the clock's own ticks. Readers take the tick rate from the start and the last point, so write
 * one before the first span chunk. The last point is also the capture's length. */
void tl_write_clock_point(struct tl_writer *writer, struct tl_clock_point point);

/* Events may come in any order, though time order is smallest. Each kind is gathered into chunks of its own.
 */
void tl_write_event(struct tl_writer *writer, const struct tl_event *event);

/* An id for a span that must be referred to before its begin is written. */
uint64_t tl_writer_new_span_id(struct tl_writer *writer);

/* Writes a chunk that is already encoded. The entry's offset is ignored. */
void tl_write_chunk(struct tl_writer *writer, const struct tl_chunk_entry *entry, const void *payload);

/* Notes how far a source has come; the next flush writes the latest of each source. Flush span encoders
 * first. */
void tl_write_progress(struct tl_writer *writer, struct tl_progress_record progress);
void tl_write_gap(struct tl_writer *writer, struct tl_gap_record gap);

void tl_writer_flush(struct tl_writer *writer);
/* Writes the index, which marks the capture as complete. Close every span encoder first. */
int tl_writer_finish(struct tl_writer *writer);

#endif
