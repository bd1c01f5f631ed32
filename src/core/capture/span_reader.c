#include "core/capture/span_reader.h"

#include "core/capture/compression.h"

void tl_span_reader_init(struct tl_span_reader *reader, const struct tl_capture *capture,
                         const struct tl_selection *selection) {
    *reader = (struct tl_span_reader){.capture = capture, .selection = selection};
    reader->compressor = tl_compressor_new();
    if (!selection->threads) reader->run = tl_capture_chunks(capture, TL_CHUNK_SPANS);
}

void tl_span_reader_release(struct tl_span_reader *reader) {
    tl_span_decoder_release(&reader->decoder);
    tl_buffer_release(&reader->payload);
    tl_compressor_free(reader->compressor);
}

bool tl_span_reader_open(struct tl_span_reader *reader, struct tl_chunk *chunk) {
    struct tl_cursor payload = tl_capture_read_chunk(reader->capture, chunk, &reader->payload);
    struct tl_codec decompress = {tl_decompress, reader->compressor};
    if (tl_span_decoder_open(&reader->decoder, &chunk->entry, payload, decompress)) return true;
    chunk->damaged = true;
    return false;
}

static struct tl_chunk *next_of_selected_threads(struct tl_span_reader *reader) {
    const struct tl_selection *selection = reader->selection;
    while (reader->run.begin == reader->run.end) {
        if (!selection->threads || reader->next_thread == selection->thread_count) return NULL;
        reader->run = tl_capture_thread_chunks(reader->capture, TL_CHUNK_SPANS,
                                               selection->threads[reader->next_thread++]);
    }
    return reader->run.begin++;
}

static bool may_hold_selected_span(const struct tl_selection *selection, const struct tl_chunk_entry *entry) {
    bool reaches_back = !selection->overlapping && (entry->flags & TL_CHUNK_UNPARKS);
    return entry->last >= selection->since && (entry->first < selection->until || reaches_back);
}

static bool starts_inside_selected_span(const struct tl_span_reader *reader) {
    TL_EACH (span, &reader->decoder.open)
        if (!reader->selection->overlapping && tl_selects_time(reader->selection, span->start)) return true;
    return false;
}

bool tl_span_reader_next(struct tl_span_reader *reader) {
    struct tl_chunk *followed = reader->following ? reader->chunk : NULL;
    uint64_t expected = reader->decoder.sequence + 1;
    if (reader->chunk && reader->decoder.failed) reader->chunk->damaged = true;
    reader->broken_off = followed;
    reader->following = false;

    while ((reader->chunk = next_of_selected_threads(reader))) {
        const struct tl_chunk_entry *entry = &reader->chunk->entry;
        bool same_thread = followed && followed->entry.thread == entry->thread;
        bool wanted = may_hold_selected_span(reader->selection, entry);
        if (!(wanted || same_thread) || !tl_span_reader_open(reader, reader->chunk)) continue;
        if (same_thread && reader->decoder.sequence == expected) reader->broken_off = NULL;
        reader->following = reader->decoder.depth_at_end && (wanted || starts_inside_selected_span(reader));

        struct tl_chunk_run all = tl_capture_chunks(reader->capture, TL_CHUNK_SPANS);
        tl_selection_progress(reader->selection, (uint64_t)(reader->chunk - all.begin),
                              (uint64_t)(all.end - all.begin));
        return true;
    }
    return false;
}

bool tl_span_reader_continues(const struct tl_span_reader *reader, uint32_t thread, size_t depth,
                              uint32_t site, uint64_t start) {
    const struct tl_span_decoder *decoder = &reader->decoder;
    if (!reader->chunk || reader->chunk->entry.thread != thread || depth >= decoder->open.count) return false;
    const struct tl_span *span = &decoder->open.items[depth];
    return span->start == start && decoder->sites.items[span->site] == site;
}
