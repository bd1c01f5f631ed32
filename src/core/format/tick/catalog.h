/* The records of catalog and index chunks, which a reader keeps in memory. */
#ifndef TL_CORE_FORMAT_TICK_CATALOG_H
#define TL_CORE_FORMAT_TICK_CATALOG_H

#include "core/base/clock.h"
#include "core/format/tick/fields.h"

enum tl_record_kind {
    TL_RECORD_SITE = 1,
    TL_RECORD_MODULE,
    TL_RECORD_PROCESS,
    TL_RECORD_THREAD,
    TL_RECORD_REFUSAL,
    TL_RECORD_LOSS,
    TL_RECORD_WARNING,
    TL_RECORD_METADATA,
    TL_RECORD_CLOCK_POINT,
    TL_RECORD_COUNTER,
    TL_RECORD_STACK_FRAME,
    TL_RECORD_STACK,
    TL_RECORD_CHUNK,
    TL_RECORD_PROGRESS,
    TL_RECORD_GAP,
    TL_RECORD_REMARK,
    TL_RECORD_KINDS
};

union tl_record {
    struct tl_site site;
    struct tl_module_record module;
    struct tl_process_record process;
    struct tl_thread_record thread;
    struct tl_refusal_record refusal;
    struct tl_loss_record loss;
    const char *warning;
    struct tl_metadata_record metadata;
    struct tl_clock_point elapsed; /* since the start, on both clocks */
    struct tl_counter_record counter;
    struct tl_stack_frame_record stack_frame;
    struct tl_stack_record stack;
    struct tl_chunk_entry chunk;
    struct tl_remark_record remark;
    struct tl_progress_record progress;
    struct tl_gap_record gap;
};

/* `record` points at the union's member for that kind. */
void tl_put_record(struct tl_buffer *out, enum tl_record_kind kind, const void *record);
/* Returns the next known record's kind, or 0 at the end and at damage, which fails the cursor. */
enum tl_record_kind tl_take_record(struct tl_cursor *in, union tl_record *record);

#endif
