#include "core/format/tick/span_digester.h"

#include "core/format/tick/writer_state.h"

enum {
    RUN_OPS = 1 << 18,      /* a first-level run ends with the chunk that brings it to this many ops */
    LAST_RUN_OPS = 1 << 14, /* a shorter run is as quickly decoded, and gets no digest */
    RUN_PARTS = 8,          /* the parts in a run of each higher level */
    FINEST_GRAIN = 1 << 13,
    MOST_BOXES = 4096,
    OPS_PER_BOX = 128, /* keeps a digest small beside its run */
};

/* Doubles the grain for as long as the run's length allows it, or the boxes are too many. */
static void fit(struct tl_box_rows *rows, uint64_t length, size_t most_boxes) {
    uint64_t grain = TL_MAX(rows->grain, (uint64_t)FINEST_GRAIN);
    while (grain <= length / TL_DIGEST_CELLS / 2) grain *= 2;
    tl_box_rows_coarsen(rows, grain);
    while (rows->boxes > most_boxes && rows->grain <= UINT64_MAX / 2)
        tl_box_rows_coarsen(rows, rows->grain * 2);
}

static void flush_last_box(struct tl_digester *digester, struct tl_last_box *last) {
    struct tl_box_rows *rows = &digester->runs[0].digest.rows;
    size_t depth = (size_t)(last - digester->last_boxes);
    if (last->box.count && depth < TL_MOST_ROWS) tl_box_rows_add(rows, depth, last->box);
    rows->deeper |= last->box.count && depth == TL_MOST_ROWS;
    last->limit = last->box.count = 0;
}

static void add_box(struct tl_digester *digester, struct tl_last_box *last, struct tl_box box) {
    if (box.end < last->limit) {
        tl_last_box_join(last, box.end);
        return;
    }
    struct tl_digest_run *run = &digester->runs[0];
    if (!run->digest.rows.grain) digester->first_end = box.end;
    flush_last_box(digester, last);
    fit(&run->digest.rows, box.end - digester->first_end, MOST_BOXES);
    last->box = box;
    last->limit = box.start + run->digest.rows.grain;
}

/* Returns the paused time in the span that has ended at `depth`, and adds it to its parent's. */
static uint64_t take_pauses(struct tl_digester *digester, size_t depth) {
    struct tl_last_box *last = tl_digester_last_box(digester, depth);
    uint64_t paused = last->paused;
    if (!paused || depth > TL_MOST_ROWS) return paused;
    if (depth) last[-1].paused += paused;
    last->paused = 0;
    return paused;
}

void tl_digester_add(struct tl_digester *digester, struct tl_site_tally *site, size_t depth, uint64_t start,
                     uint64_t end, enum tl_piece_kind kind) {
    struct tl_last_box *last = tl_digester_last_box(digester, depth);
    start = TL_MAX(start, last->entered);
    add_box(digester, last,
            tl_box_of(site->id, start, end, kind == TL_PIECE_UNFINISHED ? TL_BOX_UNFINISHED : 0));

    uint64_t paused = take_pauses(digester, depth);
    if (start >= digester->pause_end) paused = 0;
    uint64_t own = end - start - TL_MIN(paused, end - start);
    if (kind != TL_PIECE_FINISHED || own < site->threshold) return;
    struct tl_site_digest *longest = tl_site_digest_of(&digester->runs[0].digest.sites, site->id);
    tl_site_digest_offer(longest,
                         &(struct tl_placed_call){start, end - start, own, .depth = (uint32_t)depth});
    uint64_t threshold = tl_site_digest_threshold(longest);
    site->threshold = (uint32_t)TL_MIN(threshold, UINT32_MAX);
}

void tl_digester_pause(struct tl_digester *digester, size_t open, uint64_t start, uint64_t end) {
    if (open) tl_digester_last_box(digester, open - 1)->paused += end - start;
    digester->pause_end = end;
}

static void extend(struct tl_digest_run *run, uint64_t first, uint64_t last, uint64_t ops) {
    if (!run->parts++) run->first = first;
    run->last = last;
    run->ops += ops;
}

static void write_run(struct tl_digester *digester, uint32_t level) {
    struct tl_writer *writer = digester->writer;
    struct tl_digest_run *run = &digester->runs[level];
    if (writer->outlet || run->digest.sites.count >= TL_DIGEST_SITES) return;
    for (size_t depth = 0; depth < TL_MOST_ROWS; depth++) {
        if (!digester->last_boxes[depth].entered) continue;
        TL_EXTEND(&run->digest.resumed, depth + 1);
        TL_LAST(&run->digest.resumed) = digester->last_boxes[depth].entered;
    }
    struct tl_buffer *out = tl_writer_begin_chunk(writer);
    writer->scratch[0].size = 0;
    tl_put_digest(&writer->scratch[0], &run->digest, run->first);
    tl_put_block(out, &writer->scratch[0], writer->compress);
    tl_writer_end_chunk(writer, (struct tl_chunk_entry){.kind = TL_CHUNK_DIGEST,
                                                        .flags = level,
                                                        .thread = digester->thread,
                                                        .first = run->first,
                                                        .last = run->last});
}

static void add_part(struct tl_digest_run *run, const struct tl_digest_run *part) {
    extend(run, part->first, part->last, part->ops);
    struct tl_box_rows *rows = &run->digest.rows;
    const struct tl_box_rows *more = &part->digest.rows;
    fit(rows, run->last - run->first, MOST_BOXES);
    for (size_t depth = 0; depth < more->rows.count; depth++)
        TL_EACH (box, &more->rows.items[depth]) tl_box_rows_add(rows, depth, *box);
    rows->deeper |= more->deeper;
    TL_EACH (site, &part->digest.sites) tl_site_digests_add(&run->digest.sites, site);
}

/* Writes the run if that is worth it, and passes it to the level above. */
static void end_run(struct tl_digester *digester, uint32_t level) {
    struct tl_digest_run *run = &digester->runs[level];
    for (size_t depth = 0; !level && depth <= TL_MOST_ROWS; depth++)
        flush_last_box(digester, &digester->last_boxes[depth]);
    if (level ? run->parts > 1 : run->ops >= LAST_RUN_OPS) {
        fit(&run->digest.rows, run->last - run->first, TL_MIN(run->ops / OPS_PER_BOX, (uint64_t)MOST_BOXES));
        write_run(digester, level);
    }
    if (run->parts && level + 1 < TL_DIGEST_LEVELS) add_part(run + 1, run);
    tl_digest_release(&run->digest);
    *run = (struct tl_digest_run){0};
}

static void count_durations(struct tl_digester *digester, const struct tl_span_tally *tally) {
    struct tl_site_digests *sites = &digester->runs[0].digest.sites;
    digester->place_of_number.count = 0;
    TL_EACH (site, &tally->sites) {
        const struct tl_site_digest *found = tl_site_digest_of(sites, site->id);
        TL_PUSH(&digester->place_of_number, (size_t)(found - sites->items));
    }
    const size_t *places = digester->place_of_number.items;
    TL_EACH (duration, &tally->durations)
        tl_site_digest_count(&sites->items[places[duration->site]], duration->bucket, duration->count);
    TL_EACH (piece, &tally->pieces)
        if (tl_piece_is_finished(piece))
            tl_site_digest_count(&sites->items[places[piece->span.site]], tl_bucket_of(piece->duration), 1);
}

void tl_digester_end_chunk(struct tl_digester *digester, const struct tl_span_tally *tally, size_t ops) {
    count_durations(digester, tally);
    extend(&digester->runs[0], tally->first, tally->now, ops);
    if (digester->runs[0].ops < RUN_OPS) return;
    end_run(digester, 0);
    for (uint32_t level = 1; level < TL_DIGEST_LEVELS && digester->runs[level].parts == RUN_PARTS; level++)
        end_run(digester, level);
}

void tl_digester_close(struct tl_digester *digester) {
    for (uint32_t level = 0; level < TL_DIGEST_LEVELS; level++) end_run(digester, level);
    TL_RELEASE(&digester->place_of_number);
}
