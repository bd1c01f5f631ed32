#include "reader/analysis/zoom/cover.h"

#include "core/capture/compression.h"

struct covering {
    const struct tl_capture *capture;
    const struct tl_cover *cover;
    bool cut_off;
    struct tl_chunk_run spans, digests; /* the current thread's remaining chunks */
    struct tl_stays stays;
    struct tl_buffer payload, plain;
};

/* Finds the coarsest usable digest that covers the next span chunk. In the file, a digest follows the chunks
 * that it covers. */
static struct tl_chunk *find_digest(struct covering *covering) {
    const struct tl_chunk_entry *next = &covering->spans.begin->entry;
    struct tl_chunk_run *digests = &covering->digests;
    while (digests->begin != digests->end && digests->begin->entry.offset < next->offset) digests->begin++;
    struct tl_chunk *found = NULL;
    for (struct tl_chunk *digest = digests->begin; digest != digests->end; digest++) {
        const struct tl_chunk_entry *entry = &digest->entry;
        if (entry->last - next->first >= covering->cover->digest_limit) break;
        /* Only its last chunk tells what a thread left open. */
        if (covering->cut_off && entry->offset > covering->spans.end[-1].entry.offset) break;
        if (!digest->damaged && entry->first <= next->first &&
            entry->last - entry->first < covering->cover->digest_limit)
            found = digest;
    }
    return found;
}

/* Skips the span chunks that the digest covers, or else marks the digest as damaged. */
static void use_digest(struct covering *covering, struct tl_chunk *chunk) {
    struct tl_cursor payload = tl_capture_read_chunk(covering->capture, chunk, &covering->payload);
    struct tl_codec decompress = {tl_decompress, covering->stays.reader.compressor};
    struct tl_cursor in = tl_take_block(&payload, TL_MAX_BLOCK, &covering->plain, decompress);
    struct tl_digest digest = {0};
    tl_take_digest(&in, &digest, &chunk->entry);
    if (in.failed) {
        chunk->damaged = true;
    } else {
        tl_stays_skip(&covering->stays, &digest);
        covering->cover->take_digest(covering->cover->context, &digest);
        struct tl_chunk_run *spans = &covering->spans;
        while (spans->begin != spans->end && spans->begin->entry.offset < chunk->entry.offset) spans->begin++;
    }
    tl_digest_release(&digest);
}

static void cover_thread(struct covering *covering, uint32_t thread) {
    const struct tl_cover *cover = covering->cover;
    struct tl_chunk_run *spans = &covering->spans;
    covering->digests = tl_capture_thread_chunks(covering->capture, TL_CHUNK_DIGEST, thread);
    while (spans->begin != spans->end && spans->begin->entry.last < cover->selection->since) spans->begin++;
    while (spans->begin != spans->end && spans->begin->entry.first < cover->selection->until) {
        struct tl_chunk *digest = find_digest(covering);
        if (digest)
            use_digest(covering, digest);
        else
            tl_stays_decode(&covering->stays, spans->begin++);
    }
    tl_stays_finish(&covering->stays, *spans);
    if (cover->end_thread) cover->end_thread(cover->context, thread);
}

void tl_cover_spans(const struct tl_capture *capture, const struct tl_cover *cover) {
    const struct tl_selection *selection = cover->selection;
    struct covering covering = {capture, cover, .cut_off = tl_capture_health(capture).cut_off};
    covering.stays =
        (struct tl_stays){cover->take_stay, cover->context, selection->since, .until = selection->until};
    tl_stays_init(&covering.stays, capture);
    for (struct tl_chunk_run all = tl_capture_chunks(capture, TL_CHUNK_SPANS); all.begin != all.end;) {
        uint32_t thread = all.begin->entry.thread;
        covering.spans = tl_capture_thread_chunks(capture, TL_CHUNK_SPANS, thread);
        all.begin = covering.spans.end;
        if (tl_selects_thread(selection, thread)) cover_thread(&covering, thread);
    }
    tl_stays_release(&covering.stays);
    tl_buffer_release(&covering.payload);
    tl_buffer_release(&covering.plain);
}
