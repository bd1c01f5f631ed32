#include "core/base/text.h"
#include "core/capture/chunk_reader.h"
#include "core/capture/compression.h"
#include "core/capture/import.h"
#include "output/export/cut/job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void copy_threads(struct tl_cut *cut) {
    TL_EACH (old, &tl_capture_catalog(cut->capture)->threads) {
        if (!tl_selects_thread(cut->selection, old->id)) continue;
        tl_map_set(&cut->threads, old->id, cut->threads.count + 1);
        struct tl_thread_record thread = *old;
        thread.id = tl_cut_thread(cut, old->id);
        if (thread.followed_from) thread.followed_from = tl_cut_time(cut, thread.followed_from - 1) + 1;
        if (thread.followed_until)
            thread.followed_until = TL_MAX(tl_cut_time(cut, thread.followed_until), 1U);
        tl_write_thread(cut->writer, &thread);
    }
}

static void copy_coverage(struct tl_cut *cut) {
    for (enum tl_source_kind source = 0; source < TL_SOURCE_KINDS; source++) {
        const struct tl_progress_record *said = tl_capture_progress(cut->capture, source);
        uint64_t until = tl_capture_complete_until(cut->capture, source);
        if (said || until != UINT64_MAX)
            tl_write_progress(cut->writer, (struct tl_progress_record){
                                               source, until == UINT64_MAX ? until : tl_cut_time(cut, until),
                                               said ? said->resolution_ns : 0});
    }
    tl_gaps gaps = tl_capture_switch_gaps(cut->capture);
    TL_EACH (gap, &tl_capture_catalog(cut->capture)->gaps)
        if (gap->source != TL_SOURCE_SWITCHES) TL_PUSH(&gaps, *gap);
    TL_EACH (gap, &gaps)
        tl_write_gap(cut->writer, (struct tl_gap_record){gap->source, tl_cut_time(cut, gap->since),
                                                         tl_cut_time(cut, gap->until)});
    TL_RELEASE(&gaps);
}

static void copy_catalog(struct tl_cut *cut) {
    const struct tl_catalog *catalog = tl_capture_catalog(cut->capture);
    struct tl_writer *writer = cut->writer;
    TL_EACH (module, &catalog->modules) tl_write_module(writer, module);
    TL_EACH (old, &catalog->sites) {
        struct tl_site site = *old;
        if (site.switched_off) site.switched_off = TL_MAX(tl_cut_time(cut, site.switched_off), 1U);
        tl_write_site(writer, &site);
    }
    TL_EACH (old, &catalog->processes) {
        struct tl_process_record process = *old;
        process.start = tl_cut_time(cut, process.start);
        tl_write_process(writer, &process);
    }
    copy_threads(cut);
    TL_EACH (frame, &catalog->stack_frames) tl_write_stack_frame(writer, frame);
    TL_EACH (stack, &catalog->stacks) tl_write_stack(writer, stack);
    TL_EACH (refusal, &catalog->refusals) tl_write_refusal(writer, refusal);
    TL_EACH (remark, &catalog->remarks) tl_write_remark(writer, remark);
    TL_EACH (loss, &catalog->losses)
        tl_write_loss(writer, &(struct tl_loss_record){tl_cut_thread(cut, loss->thread), loss->cause,
                                                       tl_cut_time(cut, loss->time), loss->events});
    TL_EACH (text, &catalog->warnings) tl_write_warning(writer, *text);
    TL_EACH (entry, &catalog->metadata)
        if (strcmp(entry->key, TL_IMPORT_DAMAGE_KEY) != 0)
            tl_write_metadata(writer, entry->key, entry->value);
}

static int by_offset(const void *left, const void *right) {
    return TL_COMPARE((*(struct tl_chunk *const *)left)->entry.offset,
                      (*(struct tl_chunk *const *)right)->entry.offset);
}

/* With no range to cut, spans and their digests stay as they are, and in their order. */
static void copy_chunks(struct tl_cut *cut) {
    static const uint32_t kinds[] = {TL_CHUNK_SPANS, TL_CHUNK_DIGEST, TL_CHUNK_TOTALS};
    TL_ARRAY(struct tl_chunk *) chunks = {0};
    for (size_t i = 0; i < TL_COUNT(kinds); i++) {
        if (kinds[i] == TL_CHUNK_TOTALS && !tl_selects_all(cut->selection)) continue;
        struct tl_chunk_run run = tl_capture_chunks(cut->capture, kinds[i]);
        for (struct tl_chunk *chunk = run.begin; chunk < run.end; chunk++)
            if (tl_selects_thread(cut->selection, chunk->entry.thread)) TL_PUSH(&chunks, chunk);
    }
    TL_SORT(&chunks, by_offset);
    struct tl_buffer storage = {0};
    for (size_t i = 0; i < chunks.count && !tl_writer_error(cut->writer); i++) {
        tl_selection_progress(cut->selection, i, chunks.count);
        struct tl_cursor payload = tl_capture_read_chunk(cut->capture, chunks.items[i], &storage);
        struct tl_chunk_entry entry = chunks.items[i]->entry;
        entry.thread = tl_cut_thread(cut, entry.thread);
        if (!payload.failed) tl_write_chunk(cut->writer, &entry, payload.at);
    }
    tl_buffer_release(&storage);
    TL_RELEASE(&chunks);
}

static void say_what_is_missing(struct tl_cut *cut) {
    const struct tl_capture *capture = cut->capture;
    if (tl_cut_has_range(cut)) {
        uint64_t until = TL_MIN(cut->selection->until, tl_capture_length(capture));
        char *text = tl_format("this holds what began from %.6f s to %.6f s of a longer capture; times count "
                               "from the first of those",
                               (double)tl_capture_ns(capture, cut->selection->since) / 1e9,
                               (double)tl_capture_ns(capture, until) / 1e9);
        tl_write_warning(cut->writer, text);
        tl_free(text);
    }
    if (cut->threads.count < tl_capture_catalog(capture)->threads.count)
        tl_write_warning(cut->writer, "this holds only some of the threads that were recorded");
    struct tl_chunk_run totals = tl_capture_chunks(capture, TL_CHUNK_TOTALS);
    if (totals.begin != totals.end && !tl_selects_all(cut->selection))
        tl_write_warning(cut->writer,
                         "this was cut from a flight recording, and holds only parts that it kept");
    uint64_t damage = tl_capture_health(capture).damaged_parts;
    char *count = tl_format("%" PRIu64, damage);
    if (damage) tl_write_metadata(cut->writer, TL_IMPORT_DAMAGE_KEY, count);
    tl_free(count);
}

/* If the original is cut off, or lacks its tick rate, so does the new capture. */
static int finish(struct tl_cut *cut, struct tl_clock_point start) {
    struct tl_capture_health health = tl_capture_health(cut->capture);
    uint64_t length = TL_MAX(cut->length, tl_capture_ticks(cut->capture, 1));
    struct tl_clock_point end = {.ticks = length, .monotonic_ns = tl_capture_ns(cut->capture, length)};
    /* Reusing the original's clock point, where it fits, avoids rounding every time. */
    struct tl_clock_point rate = tl_capture_rate(cut->capture);
    if (rate.ticks > 1 && tl_selects_all(cut->selection)) end = rate;
    end.ticks += start.ticks;
    end.monotonic_ns += start.monotonic_ns;
    if (!health.unclocked) tl_write_clock_point(cut->writer, end);
    if (!health.cut_off) return tl_writer_finish(cut->writer);
    tl_writer_flush(cut->writer);
    return tl_writer_error(cut->writer);
}

int tl_export_cut(const struct tl_capture *capture, const struct tl_selection *selection, int fd,
                  struct tl_error *error) {
    uint64_t length = tl_capture_length(capture);
    if (selection->since > length)
        return TL_FAIL(error, ENODATA, "--since lies after the capture's end, at %.6f s",
                       (double)tl_capture_ns(capture, length) / 1e9);
    const struct tl_file_header *header = tl_capture_header(capture);
    uint64_t shift_ns = tl_capture_ns(capture, selection->since);
    struct tl_writer_options options = {
        fd,
        tl_compress,
        tl_compressor_new(),
        /* Without a header, only the clock points tell how long a tick is. */
        .clock = header->version ? (enum tl_clock)header->clock : TL_CLOCK_CYCLES,
        .start = {.ticks = header->start_ticks + selection->since,
                  .monotonic_ns = header->start_monotonic_ns + shift_ns},
        .start_unix_ns = header->start_unix_ns ? header->start_unix_ns + shift_ns : 0,
    };
    struct tl_cut cut = {capture, selection, tl_writer_new(&options),
                         .length = TL_MIN(selection->until, length) - selection->since};
    copy_catalog(&cut);
    if (tl_cut_has_range(&cut))
        tl_cut_spans(&cut);
    else
        copy_chunks(&cut);
    tl_cut_events(&cut);
    copy_coverage(&cut);
    say_what_is_missing(&cut);
    int status = finish(&cut, options.start);
    tl_writer_free(cut.writer);
    tl_compressor_free(options.compress_context);
    tl_map_release(&cut.threads);
    tl_map_release(&cut.named_threads);
    return status;
}
