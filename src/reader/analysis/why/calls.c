#include "reader/analysis/why/calls.h"

#include "core/capture/event_walk.h"
#include "core/capture/span_reader.h"
#include "reader/analysis/spans/frame_series.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TYPICAL_CALLS = 512, LEAST_TYPICAL_PERCENTILE = 30 };

/* What a chunk's summary says about the subject's calls that end in it. */
struct candidate {
    struct tl_chunk *chunk;
    uint64_t longest, typical_calls;
};

struct search {
    const struct tl_capture *capture;
    struct tl_selection selection;
    const struct tl_subject *subject;
    size_t wanted;
    struct tl_ranking ranking;
    uint32_t least_typical, most_typical; /* histogram buckets */
    TL_ARRAY(struct candidate) candidates;
    void (*take)(struct search *search, const struct tl_finished_call *call);
};

struct tl_subject tl_subject_of(const struct tl_capture *capture, uint32_t site, bool is_frames) {
    struct tl_subject subject = {.is_frames = is_frames};
    tl_map_set(&subject.sites, site, 1);
    const char *name = tl_capture_site(capture, site)->name;
    TL_EACH (other, &tl_capture_catalog(capture)->sites)
        if (is_frames && strcmp(other->name, name) == 0) tl_map_set(&subject.sites, other->id, 1);
    return subject;
}

static bool is_subject(const struct search *search, uint32_t site) {
    return tl_map_get(&search->subject->sites, site);
}

static void offer(struct search *search, struct tl_finished_call call) {
    if (tl_selects_time(&search->selection, call.start) && is_subject(search, call.site))
        search->take(search, &call);
}

static bool would_rank(const struct search *search, uint64_t duration) {
    const tl_calls *slowest = &search->ranking.slowest;
    return slowest->count < search->wanted || duration > TL_LAST(slowest).duration;
}

static void take_if_slow(struct search *search, const struct tl_finished_call *call) {
    tl_calls *slowest = &search->ranking.slowest;
    if (!would_rank(search, call->duration)) return;
    if (slowest->count < search->wanted) TL_PUSH(slowest, *call);
    size_t rank = slowest->count - 1;
    for (; rank && slowest->items[rank - 1].duration < call->duration; rank--)
        slowest->items[rank] = slowest->items[rank - 1];
    slowest->items[rank] = *call;
}

static bool is_typical(const struct search *search, uint32_t bucket) {
    return bucket >= search->least_typical && bucket <= search->most_typical;
}

static bool follows(const struct tl_finished_call *call, const struct tl_finished_call *last) {
    return last->thread == call->thread && last->is_nested == call->is_nested &&
           tl_call_end(last) <= call->start;
}

static void take_if_typical(struct search *search, const struct tl_finished_call *call) {
    tl_calls *typical = &search->ranking.typical;
    if (typical->count == MOST_TYPICAL_CALLS || !is_typical(search, tl_bucket_of(call->duration))) return;
    if (!typical->count || follows(call, &TL_LAST(typical))) TL_PUSH(typical, *call);
}

static void take_count(struct search *search, const struct tl_finished_call *call) {
    search->ranking.calls++;
    tl_histogram_add(&search->ranking.durations, tl_bucket_of(call->duration), 1);
}

static void offer_frame(void *search, const struct tl_frame *frame) {
    offer(search,
          (struct tl_finished_call){frame->site, frame->thread, false, frame->start, frame->duration, 0});
}

static void offer_marks_or_frames(struct search *search) {
    if (search->subject->is_frames) {
        tl_walk_frames(search->capture, &search->selection, offer_frame, search);
        return;
    }
    struct tl_event_walk *walk =
        tl_event_walk_new(search->capture, &search->selection, TL_EVENT_BIT(TL_EVENT_MARK));
    for (const struct tl_event *mark; (mark = tl_event_walk_next(walk));)
        offer(search,
              (struct tl_finished_call){mark->note.site, mark->thread, false, mark->time, mark->duration, 0});
    tl_event_walk_free(walk);
}

struct open_call {
    uint32_t site; /* its number in the chunk */
    uint64_t start, stored_id;
};

/* Offers the calls that end in the chunk. */
static void offer_chunk(struct search *search, struct tl_span_reader *reader, struct tl_chunk *chunk) {
    if (!tl_span_reader_open(reader, chunk)) return;
    struct tl_span_decoder *decoder = &reader->decoder;
    TL_ARRAY(struct open_call) stack = {0};
    TL_EACH (span, &decoder->open) {
        struct open_call call = {span->site, span->start, decoder->open_ids.items[stack.count]};
        TL_PUSH(&stack, call);
    }
    tl_span_decoder_rewind(decoder);
    for (struct tl_span_event event = {0}; tl_span_decoder_next(decoder, &event);) {
        bool pops = event.op == TL_OP_END || event.op == TL_OP_ABANDON || event.op == TL_OP_PARK;
        struct open_call call = {event.span.site, event.op == TL_OP_BEGIN ? event.time : event.span.start,
                                 pops ? 0 : tl_span_decoder_id(decoder)};
        if (event.op == TL_OP_BEGIN || event.op == TL_OP_RESUME) TL_PUSH(&stack, call);
        if (pops && stack.count) call = stack.items[--stack.count];
        if (event.op != TL_OP_END && event.op != TL_OP_SETTLE) continue;
        uint32_t site = decoder->sites.items[call.site];
        if (!is_subject(search, site)) continue;
        uint64_t duration = pops ? event.time - TL_MIN(call.start, event.time) : event.duration;
        offer(search, (struct tl_finished_call){site, chunk->entry.thread, true, call.start, duration,
                                                tl_span_id(call.stored_id, site, call.start)});
    }
    if (decoder->failed) chunk->damaged = true;
    TL_RELEASE(&stack);
}

static void note_candidate(struct search *search, struct tl_chunk *chunk, const struct tl_span_tally *tally) {
    struct candidate candidate = {.chunk = chunk};
    bool any = false;
    TL_EACH (site, &tally->sites) {
        if (!is_subject(search, site->id)) continue;
        any = true;
        candidate.longest = TL_MAX(candidate.longest, site->figures.max);
    }
    if (!any) return;
    TL_EACH (counted, &tally->durations)
        if (is_typical(search, counted->bucket) && is_subject(search, tally->sites.items[counted->site].id))
            candidate.typical_calls += counted->count;
    TL_EACH (piece, &tally->pieces) {
        if (!tl_piece_is_finished(piece) || !is_subject(search, tally->sites.items[piece->span.site].id))
            continue;
        candidate.longest = TL_MAX(candidate.longest, piece->duration);
        candidate.typical_calls += is_typical(search, tl_bucket_of(piece->duration));
    }
    TL_PUSH(&search->candidates, candidate);
}

static int by_falling_longest(const void *left, const void *right) {
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->longest != b->longest ? TL_COMPARE(b->longest, a->longest) : TL_COMPARE(a->chunk, b->chunk);
}

static int by_falling_typical_calls(const void *left, const void *right) {
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->typical_calls != b->typical_calls ? TL_COMPARE(b->typical_calls, a->typical_calls)
                                                : TL_COMPARE(a->chunk, b->chunk);
}

/* Starts the reader. The candidates come by falling `longest`. */
static void find_candidates(struct search *search, struct tl_span_reader *reader) {
    struct tl_span_tally tally = {.until = UINT64_MAX};
    tl_span_reader_init(reader, search->capture, &search->selection);
    while (tl_span_reader_next(reader))
        if (tl_span_decoder_summary(&reader->decoder, &tally) ||
            tl_span_decoder_replay(&reader->decoder, &tally))
            note_candidate(search, reader->chunk, &tally);
    tl_tally_release(&tally);
    TL_SORT(&search->candidates, by_falling_longest);
}

static void search_chunks(struct search *search) {
    struct tl_span_reader reader;
    find_candidates(search, &reader);
    search->take = take_if_slow;
    TL_EACH (candidate, &search->candidates)
        if (would_rank(search, candidate->longest)) offer_chunk(search, &reader, candidate->chunk);

    search->take = take_if_typical;
    TL_SORT(&search->candidates, by_falling_typical_calls);
    TL_EACH (candidate, &search->candidates)
        if (candidate->typical_calls && !search->ranking.typical.count)
            offer_chunk(search, &reader, candidate->chunk);

    TL_RELEASE(&search->candidates);
    tl_span_reader_release(&reader);
}

static void add_stats(struct tl_ranking *ranking, const struct tl_span_stats *stats,
                      const struct tl_subject *subject) {
    TL_EACH (site, &stats->sites) {
        if (!tl_map_get(&subject->sites, site->site)) continue;
        ranking->calls += site->calls;
        ranking->unfinished += site->unfinished;
        ranking->unfinished_ns += site->unfinished_ns;
        ranking->partial |= site->partial;
        if (site->max_ns > ranking->worst_ns) {
            ranking->worst_ns = site->max_ns;
            ranking->worst_start_ns = site->max_start_ns;
        }
        const struct tl_map *counts = &site->durations.counts;
        for (size_t i = 0; i < counts->capacity; i++)
            if (counts->entries[i].value)
                tl_histogram_add(&ranking->durations, (uint32_t)counts->entries[i].key,
                                 counts->entries[i].value);
    }
}

static void count_spans(struct search *search) {
    struct tl_span_stats stats = tl_span_stats_of(search->capture, &search->selection);
    add_stats(&search->ranking, &stats, search->subject);
    tl_span_stats_release(&stats);
}

static void set_percentiles(struct tl_ranking *ranking, uint64_t max) {
    ranking->p50 = tl_percentile(&ranking->durations, 50, max);
    ranking->p99 = tl_percentile(&ranking->durations, 99, max);
}

struct tl_ranking tl_ranking_from_stats(const struct tl_capture *capture, const struct tl_span_stats *stats,
                                        const struct tl_subject *subject) {
    struct tl_ranking ranking = {0};
    add_stats(&ranking, stats, subject);
    if (ranking.durations.count) set_percentiles(&ranking, tl_capture_ticks(capture, ranking.worst_ns));
    return ranking;
}

static void take_if_slow_or_typical(struct search *search, const struct tl_finished_call *call) {
    take_if_slow(search, call);
    take_if_typical(search, call);
}

struct tl_ranking tl_ranking_of(const struct tl_capture *capture, const struct tl_selection *selection,
                                const struct tl_subject *subject, size_t wanted) {
    struct search search = {capture, *selection, subject, TL_MAX(wanted, (size_t)1), .take = take_count};
    struct tl_ranking *ranking = &search.ranking;
    search.selection.overlapping = false;
    if (subject->is_frames)
        offer_marks_or_frames(&search);
    else
        count_spans(&search);
    if (!ranking->durations.count) return *ranking;

    search.least_typical =
        tl_bucket_of(tl_histogram_percentile(&ranking->durations, LEAST_TYPICAL_PERCENTILE));
    search.most_typical = tl_bucket_of(tl_histogram_percentile(&ranking->durations, 50));
    if (!subject->is_frames) search_chunks(&search);
    search.take = take_if_slow_or_typical;
    offer_marks_or_frames(&search);

    uint64_t max = ranking->slowest.count ? ranking->slowest.items[0].duration : 0;
    if (ranking->worst_ns > tl_capture_ns(capture, max)) max = tl_capture_ticks(capture, ranking->worst_ns);
    ranking->worst_ns = tl_capture_ns(capture, max);
    set_percentiles(ranking, max);
    return *ranking;
}

static void take_if_in_buckets(struct search *search, const struct tl_finished_call *call) {
    if (is_typical(search, tl_bucket_of(call->duration))) take_if_slow(search, call);
}

tl_calls tl_calls_in_buckets(const struct tl_capture *capture, const struct tl_selection *selection,
                             const struct tl_subject *subject, uint32_t least, uint32_t most, size_t wanted) {
    struct search search = {capture,
                            *selection,
                            subject,
                            TL_MAX(wanted, (size_t)1),
                            .least_typical = least,
                            .most_typical = most,
                            .take = take_if_in_buckets};
    search.selection.overlapping = false;
    if (!subject->is_frames) {
        struct tl_span_reader reader;
        find_candidates(&search, &reader);
        TL_EACH (candidate, &search.candidates)
            if (candidate->typical_calls && search.ranking.slowest.count < search.wanted)
                offer_chunk(&search, &reader, candidate->chunk);
        TL_RELEASE(&search.candidates);
        tl_span_reader_release(&reader);
    }
    offer_marks_or_frames(&search);
    return search.ranking.slowest;
}

void tl_ranking_release(struct tl_ranking *ranking) {
    tl_histogram_release(&ranking->durations);
    TL_RELEASE(&ranking->slowest);
    TL_RELEASE(&ranking->typical);
}
