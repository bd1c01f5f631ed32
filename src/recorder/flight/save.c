#include "recorder/flight/save.h"

#include "core/base/replace.h"
#include "core/capture/compression.h"
#include "core/format/tick/event_chunk.h"
#include "core/format/tick/event_schema.h"
#include "recorder/flight/records.h"

#include <errno.h>
#include <unistd.h>

struct saving {
    struct tl_save *save;
    struct tl_writer *writer;
    struct tl_compressor *compressor;
    struct tl_map marked; /* by thread, the range in which its last frame mark lay */
};

static void need_record(void *needed, enum tl_record_kind kind, uint32_t *id) {
    tl_need_record(needed, kind, *id);
}

static void need_for_event(struct saving *saving, const struct tl_event *event) {
    struct tl_event copy = *event;
    tl_event_each_reference(&copy, need_record, &saving->save->needed);
}

/* Two marks with a stretch between them that was not kept make no frame. */
static void part_frame_marks(struct saving *saving, const struct tl_event *mark) {
    const struct tl_time_range *range = tl_time_ranges_find(&saving->save->kept, mark->time, mark->time);
    uint64_t before = tl_map_get(&saving->marked, mark->thread);
    if (before && before != (uintptr_t)range)
        tl_write_loss(saving->writer,
                      &(struct tl_loss_record){mark->thread, TL_LOSS_SWITCHED_OFF, range->since, 0});
    tl_map_set(&saving->marked, mark->thread, (uintptr_t)range);
}

static void write_event(struct saving *saving, const struct tl_event *event) {
    if (event->kind == TL_EVENT_FRAME_MARK && !event->duration) part_frame_marks(saving, event);
    tl_write_event(saving->writer, event);
}

static void each_kept_event(struct saving *saving, void (*take)(struct saving *, const struct tl_event *)) {
    struct tl_event_decoder decoder = {0};
    TL_EACH (item, &saving->save->chunks) {
        const struct tl_held_chunk *chunk = *item;
        if (chunk->entry.kind < TL_CHUNK_EVENTS) continue;
        tl_event_decoder_open(&decoder, chunk->entry.kind - TL_CHUNK_EVENTS,
                              tl_cursor_over(chunk->payload, chunk->entry.size),
                              (struct tl_codec){tl_decompress, saving->compressor});
        for (struct tl_event event; tl_event_decoder_next(&decoder, &event);)
            if (tl_time_ranges_find(&saving->save->kept, event.time, event.time + event.duration))
                take(saving, &event);
    }
    tl_event_decoder_release(&decoder);
}

/* Those outside what was kept become one for each cause. */
static void write_losses(struct saving *saving) {
    uint64_t *rest = saving->save->lost;
    TL_EACH (chunk, &saving->save->chunks) {
        if ((*chunk)->entry.kind == TL_HELD_GAP) {
            struct tl_gap_record gap;
            memcpy(&gap, (*chunk)->payload, sizeof gap);
            tl_write_gap(saving->writer, gap);
        }
        if ((*chunk)->entry.kind != TL_HELD_LOSS) continue;
        struct tl_loss_record loss;
        memcpy(&loss, (*chunk)->payload, sizeof loss);
        rest[loss.cause] -= loss.events;
        tl_write_loss(saving->writer, &loss);
    }
    for (enum tl_loss_cause cause = TL_LOSS_RING_FULL; cause < (int)TL_LOSS_CAUSES; cause++)
        if (rest[cause])
            tl_write_loss(saving->writer, &(struct tl_loss_record){.cause = cause, .events = rest[cause]});
}

static void write_parts(struct saving *saving) {
    struct tl_save *save = saving->save;
    TL_EACH (chunk, &save->chunks) tl_need_record(&save->needed, TL_RECORD_THREAD, (*chunk)->entry.thread);
    each_kept_event(saving, need_for_event);
    tl_write_clock_point(saving->writer, save->now);
    tl_write_needed_records(saving->writer, &save->records, &save->needed);
    write_losses(saving);

    struct tl_buffer block = {0};
    tl_put_block(&block, &save->totals, (struct tl_packer){tl_compress, saving->compressor});
    tl_write_chunk(saving->writer,
                   &(struct tl_chunk_entry){.kind = TL_CHUNK_TOTALS, .size = (uint32_t)block.size},
                   block.bytes);
    tl_buffer_release(&block);
    TL_EACH (chunk, &save->chunks)
        if ((*chunk)->entry.kind == TL_CHUNK_SPANS)
            tl_write_chunk(saving->writer, &(*chunk)->entry, (*chunk)->payload);
    each_kept_event(saving, write_event);
}

static int write_to(struct tl_save *save, int fd) {
    struct saving saving = {.save = save, .compressor = tl_compressor_new()};
    struct tl_writer_options options = save->writing;
    options.fd = fd;
    options.compress = tl_compress;
    options.compress_context = saving.compressor;
    saving.writer = tl_writer_new(&options);
    write_parts(&saving);
    int result = tl_writer_finish(saving.writer);
    save->size = tl_writer_size(saving.writer);
    tl_writer_free(saving.writer);
    tl_compressor_free(saving.compressor);
    tl_map_release(&saving.marked);
    return result;
}

int tl_save_write(struct tl_save *save) {
    struct tl_output output;
    int result = tl_output_open(&output, save->path, TL_CAPTURE_MODE);
    if (!result) result = write_to(save, output.fd);
    /* Some file systems tell of a full disk only now. */
    if (!result && fdatasync(output.fd)) result = -errno;
    if (!result && save->is_first) result = tl_output_keep_earlier(&output);
    if (!result) result = tl_output_publish(&output);
    int closed = tl_output_close(&output);
    return result ? result : closed;
}

void tl_save_release(struct tl_save *save) {
    TL_EACH (chunk, &save->chunks) tl_held_chunk_let_go(*chunk);
    TL_RELEASE(&save->chunks);
    TL_RELEASE(&save->kept);
    tl_buffer_release(&save->records);
    tl_buffer_release(&save->totals);
    tl_map_release(&save->needed);
}
