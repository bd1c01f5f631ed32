#include "core/format/tick/span_encoder.h"

#include "core/format/tick/span_chunk.h"
#include "core/format/tick/span_digester.h"
#include "core/format/tick/writer_state.h"

enum {
    SITE_CACHE = 1024,
    FIRST_CAPACITY = 256,
    MAX_OP_SIZE = 5,
    SHORT_OP_LIMIT = 1 << 14,
    USUAL_STEP_LIMIT = 8192,
    /* A chunk gets a summary only if that is small beside it. */
    SUMMARY_MIN_OPS = 16384,
    SUMMARY_OPS_PER_ENTRY = 64,
};

struct cached_site {
    uint32_t id_plus_1, number;
};

struct tl_span_encoder {
    struct tl_span_tally tally;
    size_t count, capacity;        /* in ops */
    uint16_t *steps;               /* the ticks before each op, up to USUAL_STEP_LIMIT */
    TL_ARRAY(uint64_t) long_steps; /* the steps that reach that limit, in full */
    struct tl_buffer ops, operands;
    /* The id of an op's span is the op's index plus a base. `id_bases` lists each change of the base. */
    struct tl_buffer id_bases;
    uint64_t id_base, based_at; /* the latest base, and the index of its op */
    uint64_t own_id_base;       /* the base for spans that begin in this chunk */
    struct tl_buffer opening;   /* the state at the chunk's start */
    struct tl_writer *writer;
    uint32_t thread;
    uint32_t flags;
    uint64_t sequence, flushed_sequence;
    uint64_t latest_unparked; /* a span from another thread can have begun after this one's last event */
    struct tl_map numbers;    /* from a site's id to 1 more than its number in this chunk */
    struct cached_site cache[SITE_CACHE];
    uint64_t resume_end; /* a span that began before this may have been parked */
    struct tl_digester digester;
};

static __attribute__((noinline)) void cache_site(struct tl_span_encoder *encoder, uint32_t id) {
    uint64_t known = tl_map_get(&encoder->numbers, id);
    if (!known) {
        known = tl_tally_add_site(&encoder->tally, id) + 1;
        tl_map_set(&encoder->numbers, id, known);
    }
    encoder->cache[id % SITE_CACHE] = (struct cached_site){id + 1, (uint32_t)known - 1};
}

TL_ALWAYS_INLINE uint32_t number_of(struct tl_span_encoder *encoder, uint32_t id) {
    const struct cached_site *cached = &encoder->cache[id % SITE_CACHE];
    if (TL_UNLIKELY(cached->id_plus_1 != id + 1)) cache_site(encoder, id);
    return cached->number;
}

/* Numbers the sites afresh, and notes the spans that are still open. */
static void start_chunk(struct tl_span_encoder *encoder) {
    struct tl_span_tally *tally = &encoder->tally;
    size_t depth = tally->stack.count;
    TL_EACH (open, &tally->stack) open->span.site = tally->sites.items[open->span.site].id;
    TL_EACH (site, &tally->sites) encoder->cache[site->id % SITE_CACHE].id_plus_1 = 0;
    tl_map_release(&encoder->numbers);
    tl_tally_reset(tally);
    tally->first = tally->now;
    encoder->latest_unparked = encoder->flags = 0;
    encoder->count = encoder->ops.size = encoder->operands.size = encoder->opening.size = 0;
    encoder->long_steps.count = 0;
    encoder->id_bases.size = encoder->id_base = encoder->based_at = 0;
    encoder->own_id_base = encoder->writer->last_span_id + 1;
    encoder->writer->last_span_id += TL_CHUNK_OPS;

    tl_put_varint(&encoder->opening, tally->pause_end);
    tl_put_varint(&encoder->opening, depth);
    for (uint64_t previous = 0; tally->stack.count < depth; previous = TL_LAST(&tally->stack).span.start) {
        struct tl_tallied_span open = tally->stack.items[tally->stack.count];
        open.span.site = number_of(encoder, open.span.site);
        tl_put_span(&encoder->opening, open.span, previous);
        tl_tally_push(tally, open.span);
        TL_LAST(&tally->stack).id = open.id;
    }
    for (size_t i = 0; i < depth; i++)
        tl_put_signed(&encoder->opening, tally->stack.items[i].id - (i ? tally->stack.items[i - 1].id : 0));
}

static void put_outline(struct tl_span_encoder *encoder, struct tl_buffer *out) {
    struct tl_buffer *plain = &encoder->writer->scratch[0];
    plain->size = 0;
    tl_put_varint(plain, encoder->tally.sites.count);
    TL_EACH (site, &encoder->tally.sites) tl_put_varint(plain, site->id);
    tl_put(plain, encoder->opening.bytes, encoder->opening.size);
    tl_put_block(out, plain, encoder->writer->compress);
}

static void put_summary(struct tl_span_encoder *encoder, struct tl_buffer *out) {
    struct tl_span_tally *tally = &encoder->tally;
    struct tl_buffer *scratch = encoder->writer->scratch;
    scratch[0].size = 0;
    tl_tally_finish(tally);
    if (encoder->count >= SUMMARY_MIN_OPS &&
        encoder->count / SUMMARY_OPS_PER_ENTRY >= tally->sites.count + tally->pieces.count)
        tl_put_summary(&scratch[0], tally, &scratch[1]);
    tl_put_block(out, &scratch[0], encoder->writer->compress);
}

/* Lists the shortest time steps that occur, and fills `codes` with their indexes. Many counters advance by
 * tens of ticks at a time, and then a byte reaches that much further, whatever the stride and however it
 * drifts. */
static void choose_usual_steps(const struct tl_span_encoder *encoder, uint8_t codes[USUAL_STEP_LIMIT + 1],
                               struct tl_buffer *table) {
    memset(codes, TL_UNUSUAL_STEP, USUAL_STEP_LIMIT + 1);
    size_t stride = (encoder->count / 32768) | 1; /* odd, as begins and ends tend to alternate */
    for (size_t i = 0; i < encoder->count; i += stride)
        if (encoder->steps[i] < USUAL_STEP_LIMIT) codes[encoder->steps[i]] = 0;
    uint8_t chosen = 0;
    for (uint32_t step = 0, next = 0; step < USUAL_STEP_LIMIT; step++) {
        if (codes[step]) continue;
        codes[step] = chosen;
        if (chosen == TL_UNUSUAL_STEP) continue;
        tl_put_varint(table, step + 1 - next);
        next = step + 1;
        chosen++;
    }
    tl_put_u8(table, 0);
}

static void put_steps(const struct tl_span_encoder *encoder, struct tl_buffer *out) {
    struct tl_buffer *coded = &encoder->writer->scratch[0];
    struct tl_buffer *exact = &encoder->writer->scratch[1];
    coded->size = exact->size = 0;
    uint8_t codes[USUAL_STEP_LIMIT + 1];
    choose_usual_steps(encoder, codes, exact);

    size_t count = encoder->count;
    const uint16_t *steps = encoder->steps;
    uint8_t *bytes = tl_buffer_reserve(coded, count);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) bytes[i] = codes[steps[i]];
    const uint64_t *long_step = encoder->long_steps.items;
    for (const uint8_t *at = bytes; (at = memchr(at, TL_UNUSUAL_STEP, count - (size_t)(at - bytes))); at++)
        tl_put_varint(exact, steps[at - bytes] < USUAL_STEP_LIMIT ? steps[at - bytes] : *long_step++);
    coded->size = count;
    tl_put_noise_block(out, coded, encoder->writer->compress);
    tl_put_block(out, exact, encoder->writer->compress);
}

static void write_chunk(struct tl_span_encoder *encoder) {
    struct tl_writer *writer = encoder->writer;
    struct tl_buffer *out = tl_writer_begin_chunk(writer);
    tl_put_varint(out, encoder->sequence++);
    tl_put_varint(out, encoder->tally.stack.count);
    put_outline(encoder, out);
    put_summary(encoder, out);
    tl_put_block(out, &encoder->ops, writer->compress);
    tl_put_block(out, &encoder->operands, writer->compress);
    put_steps(encoder, out);
    tl_put_block(out, &encoder->id_bases, writer->compress);
    uint64_t last = TL_MAX(encoder->tally.now, encoder->latest_unparked);
    tl_writer_end_chunk(writer, (struct tl_chunk_entry){.kind = TL_CHUNK_SPANS,
                                                        .flags = encoder->flags,
                                                        .thread = encoder->thread,
                                                        .first = encoder->tally.first,
                                                        .last = last});
    tl_digester_end_chunk(&encoder->digester, &encoder->tally, encoder->count);
    start_chunk(encoder);
}

static void release_ops(struct tl_span_encoder *encoder) {
    tl_free(encoder->steps);
    encoder->steps = NULL;
    TL_RELEASE(&encoder->long_steps);
    encoder->capacity = 0;
    tl_buffer_release(&encoder->ops);
    tl_buffer_release(&encoder->operands);
    tl_buffer_release(&encoder->id_bases);
    TL_RELEASE(&encoder->tally.durations);
}

static __attribute__((noinline)) void make_room(struct tl_span_encoder *encoder, uint64_t time) {
    struct tl_span_tally *tally = &encoder->tally;
    if (encoder->count == TL_CHUNK_OPS) {
        write_chunk(encoder);
        return;
    }
    /* Leave the time that a thread spent outside any span out of the chunk's range. */
    if (!encoder->count && !tally->stack.count) tally->first = tally->now = TL_MAX(time, tally->now);
    encoder->capacity = encoder->capacity ? encoder->capacity * 2 : FIRST_CAPACITY;
    encoder->steps = tl_realloc(encoder->steps, encoder->capacity, sizeof *encoder->steps);
    tl_buffer_reserve(&encoder->ops, encoder->capacity * MAX_OP_SIZE);
}

/* The first half of every op. It may start a new chunk, so sites are numbered after it. */
TL_ALWAYS_INLINE void advance(struct tl_span_encoder *encoder, uint64_t time) {
    if (TL_UNLIKELY(encoder->count == encoder->capacity)) make_room(encoder, time);
    time = TL_MAX(time, encoder->tally.now);
    uint64_t step = time - encoder->tally.now;
    encoder->steps[encoder->count++] = (uint16_t)TL_MIN(step, (uint64_t)USUAL_STEP_LIMIT);
    if (step >= USUAL_STEP_LIMIT) TL_PUSH(&encoder->long_steps, step);
    tl_tally_advance(&encoder->tally, time);
}

/* A varint under SHORT_OP_LIMIT, with no branch between one byte and two. Returns its size. */
TL_ALWAYS_INLINE size_t store_short_op(uint8_t *to, uint32_t op) {
    uint32_t is_long = op >= 0x80;
    uint16_t bytes = (uint16_t)((op & 0x7f) | is_long << 7 | (op >> 7) << 8);
    memcpy(to, &bytes, sizeof bytes);
    return 1 + is_long;
}

TL_ALWAYS_INLINE void put_op(struct tl_span_encoder *encoder, uint32_t op) {
    if (TL_LIKELY(op < SHORT_OP_LIMIT))
        encoder->ops.size += store_short_op(encoder->ops.bytes + encoder->ops.size, op);
    else
        tl_put_varint(&encoder->ops, op);
}

struct tl_span_encoder *tl_span_encoder_new(struct tl_writer *writer, uint32_t thread) {
    struct tl_span_encoder *encoder = TL_NEW(struct tl_span_encoder);
    encoder->writer = encoder->digester.writer = writer;
    encoder->thread = encoder->digester.thread = thread;
    encoder->tally.until = UINT64_MAX;
    start_chunk(encoder);
    return encoder;
}

void tl_span_encoder_flush(struct tl_span_encoder *encoder) {
    /* A thread that has gone quiet gives its memory back. */
    bool filled_a_chunk = encoder->sequence != encoder->flushed_sequence;
    bool quiet =
        (!filled_a_chunk && encoder->count <= encoder->capacity / 8) || encoder->capacity < SUMMARY_MIN_OPS;
    if (encoder->count) write_chunk(encoder);
    encoder->flushed_sequence = encoder->sequence;
    if (quiet) release_ops(encoder);
}

void tl_span_encoder_close(struct tl_span_encoder *encoder) {
    if (!encoder) return;
    if (encoder->count) write_chunk(encoder);
    tl_digester_close(&encoder->digester);
    release_ops(encoder);
    tl_tally_release(&encoder->tally);
    tl_buffer_release(&encoder->opening);
    tl_map_release(&encoder->numbers);
    tl_free(encoder);
}

/* Makes `id` that of the span of the op with this index. */
TL_ALWAYS_INLINE void put_id(struct tl_span_encoder *encoder, size_t index, uint64_t id) {
    uint64_t base = id - index;
    if (TL_LIKELY(base == encoder->id_base)) return;
    tl_put_varint(&encoder->id_bases, index - encoder->based_at);
    tl_put_signed(&encoder->id_bases, base - encoder->id_base);
    encoder->id_base = base;
    encoder->based_at = index;
}

/* The second half of a begin. */
TL_ALWAYS_INLINE void push(struct tl_span_encoder *encoder, uint64_t id, uint32_t site) {
    uint32_t number = number_of(encoder, site);
    tl_tally_begin(&encoder->tally, number);
    TL_LAST(&encoder->tally.stack).id = id;
    put_id(encoder, encoder->count - 1, id);
    put_op(encoder, TL_OP_BEGIN + number);
}

void tl_span_begin(struct tl_span_encoder *encoder, uint32_t site, uint64_t time) {
    advance(encoder, time);
    push(encoder, encoder->own_id_base + encoder->count - 1, site);
}

void tl_span_begin_as(struct tl_span_encoder *encoder, uint64_t id, uint32_t site, uint64_t time) {
    advance(encoder, time);
    push(encoder, id, site);
}

uint64_t tl_open_span_id(const struct tl_span_encoder *encoder, size_t above) {
    size_t depth = encoder->tally.stack.count;
    return above < depth ? encoder->tally.stack.items[depth - 1 - above].id : 0;
}

TL_ALWAYS_INLINE void pop(struct tl_span_encoder *encoder, enum tl_span_op op, enum tl_piece_kind kind,
                          uint64_t time) {
    if (TL_UNLIKELY(!encoder->tally.stack.count)) return;
    advance(encoder, time);
    struct tl_span_tally *tally = &encoder->tally;
    struct tl_span span = TL_LAST(&tally->stack).span;
    tl_tally_pop(tally, kind);
    tl_digester_add(&encoder->digester, &tally->sites.items[span.site], tally->stack.count, span.start,
                    tally->now, kind);
    put_op(encoder, op);
}

void tl_span_end(struct tl_span_encoder *encoder, uint64_t time) {
    pop(encoder, TL_OP_END, TL_PIECE_FINISHED, time);
}

/* The encoder's write positions, copied so that they stay in registers: reloading them after each store is
 * most of the cost. */
struct write_head {
    uint64_t now;
    uint16_t *step;
    uint8_t *op;
    struct tl_bucket_count *duration;
    struct tl_tallied_span *above; /* the top of the stack is just before it */
    size_t depth;                  /* the depth of a span that would go at `above` */
    struct tl_span_encoder *encoder;
};

/* Returns the ticks since the last op. */
TL_ALWAYS_INLINE uint64_t head_advance(struct write_head *head, uint64_t time) {
    uint64_t step = TL_MAX(time, head->now) - head->now;
    head->now += step;
    *head->step++ = (uint16_t)step;
    if (TL_UNLIKELY(step >= USUAL_STEP_LIMIT)) {
        head->step[-1] = USUAL_STEP_LIMIT;
        head->encoder->long_steps.items[head->encoder->long_steps.count++] = step;
    }
    return step;
}

TL_ALWAYS_INLINE void head_end(struct write_head *head, struct tl_site_tally *site, struct tl_span span,
                               uint64_t self, uint64_t time) {
    self += head_advance(head, time);
    struct tl_span_piece piece = {span, TL_PIECE_FINISHED, self, head->now - span.start};
    *head->op++ = TL_OP_END;
    *head->duration++ = (struct tl_bucket_count){span.site, tl_bucket_of(piece.duration), 1};
    tl_figures_add_piece(&site->figures, &piece, 0);
    tl_digester_add_plain(&head->encoder->digester, site, head->depth, span.start, head->now);
}

/* Encodes further calls of the site that has just ended, as a loop makes them. Returns the last edge
 * taken. */
TL_ALWAYS_INLINE const struct tl_span_edge *head_repeat(struct write_head *head, struct tl_site_tally *site,
                                                        struct tl_span span, const struct tl_span_edge *edge,
                                                        const struct tl_span_edge *end, uint64_t *between) {
    for (const uint32_t id = edge[-1].site; end - edge > 2 && edge[1].site == id && !edge[2].site;
         edge += 2) {
        *between += head_advance(head, edge[1].time);
        head->op += store_short_op(head->op, TL_OP_BEGIN + span.site);
        span.start = head->now;
        head_end(head, site, span, 0, edge[2].time);
    }
    return edge;
}

/* The fast path. Takes edges for as long as their sites are known and their spans lie wholly in this chunk
 * with no pause inside. The caller has made room for all. Returns the first edge that it did not take. */
static const struct tl_span_edge *take_plain_edges(struct tl_span_encoder *encoder,
                                                   const struct tl_span_edge *edge,
                                                   const struct tl_span_edge *end) {
    struct tl_span_tally *tally = &encoder->tally;
    struct tl_site_tally *const sites = tally->sites.items;
    const uint64_t first = tally->first;
    const uint64_t earliest_start = TL_MAX(TL_MAX(first, tally->pause_end), encoder->resume_end);
    put_id(encoder, encoder->count, encoder->own_id_base + encoder->count);
    struct write_head head = {tally->now,
                              encoder->steps + encoder->count,
                              encoder->ops.bytes + encoder->ops.size,
                              tally->durations.items + tally->durations.count,
                              tally->stack.items + tally->stack.count,
                              tally->stack.count,
                              encoder};
    for (; edge != end; edge++) {
        if (!edge->site) {
            if (TL_UNLIKELY(!head.depth)) break;
            const struct tl_tallied_span top = head.above[-1];
            if (TL_UNLIKELY(top.span.start < earliest_start || top.span.outer - 1 < first)) break;
            head.depth--;
            head_end(&head, &sites[top.span.site], top.span, top.self, edge->time);
            sites[top.span.site].innermost = top.shadowed;
            head.above--;
            continue;
        }
        const struct cached_site cached = encoder->cache[edge->site % SITE_CACHE];
        if (TL_UNLIKELY(cached.id_plus_1 != edge->site + 1 || cached.number >= SHORT_OP_LIMIT - TL_OP_BEGIN))
            break;
        struct tl_site_tally *site = &sites[cached.number];
        const uint64_t outer = site->innermost;
        const uint64_t step = head_advance(&head, edge->time);
        if (head.depth) head.above[-1].self += step;
        head.op += store_short_op(head.op, TL_OP_BEGIN + cached.number);
        const struct tl_span span = {cached.number, head.now, outer};
        /* A call that calls nothing need not go on the stack. */
        if (edge + 1 != end && !edge[1].site && outer - 1 >= first) {
            head_end(&head, site, span, 0, (++edge)->time);
            uint64_t between = 0;
            edge = head_repeat(&head, site, span, edge, end, &between);
            if (head.depth) head.above[-1].self += between;
        } else {
            uint64_t id = encoder->own_id_base + (uint64_t)(head.step - 1 - encoder->steps);
            *head.above++ = (struct tl_tallied_span){span, 0, outer, id};
            head.depth++;
            site->innermost = span.start + 1;
        }
    }
    encoder->count = (size_t)(head.step - encoder->steps);
    encoder->ops.size = (size_t)(head.op - encoder->ops.bytes);
    tally->stack.count = head.depth;
    tally->durations.count = (size_t)(head.duration - tally->durations.items);
    tally->now = head.now;
    return edge;
}

void tl_span_edges(struct tl_span_encoder *encoder, const struct tl_span_edge *edges, size_t count) {
    struct tl_span_tally *tally = &encoder->tally;
    for (const struct tl_span_edge *edge = edges, *end = edges + count; edge != end; edge++) {
        size_t room = TL_MIN((size_t)(end - edge), encoder->capacity - encoder->count);
        TL_RESERVE(&tally->stack, tally->stack.count + room);
        TL_RESERVE(&tally->durations, tally->durations.count + room);
        TL_RESERVE(&encoder->long_steps, encoder->long_steps.count + room);
        if (room) edge = take_plain_edges(encoder, edge, edge + room);
        if (edge == end) return;
        if (edge->site)
            tl_span_begin(encoder, edge->site, edge->time);
        else
            tl_span_end(encoder, edge->time);
    }
}

void tl_span_abandon(struct tl_span_encoder *encoder, uint64_t time) {
    pop(encoder, TL_OP_ABANDON, TL_PIECE_UNFINISHED, time);
}

void tl_span_repeat(struct tl_span_encoder *encoder, uint32_t site) {
    advance(encoder, 0);
    uint32_t number = number_of(encoder, site);
    put_op(encoder, TL_OP_REPEAT);
    tl_put_varint(&encoder->operands, number);
    tl_tally_repeat(&encoder->tally, number);
}

uint64_t tl_span_park(struct tl_span_encoder *encoder, uint64_t time) {
    if (!encoder->tally.stack.count) return 0;
    struct tl_tallied_span top = TL_LAST(&encoder->tally.stack);
    uint32_t site = encoder->tally.sites.items[top.span.site].id;
    /* A call that is not recursive needs no entry, unless one that is can share its id. */
    if (top.span.outer || !top.id)
        tl_parked_spans_push(&encoder->writer->parked, tl_span_id(top.id, site, top.span.start),
                             top.span.outer + 1);
    pop(encoder, TL_OP_PARK, TL_PIECE_PARKED, time);
    return top.id;
}

static struct tl_span unpark(struct tl_span_encoder *encoder, uint64_t id, uint32_t site, uint64_t start) {
    uint64_t known = tl_parked_spans_pop(&encoder->writer->parked, tl_span_id(id, site, start));
    struct tl_span span = {number_of(encoder, site), start, known ? TL_MIN(known - 1, start + 1) : 0};
    tl_put_span(&encoder->operands, span, encoder->tally.now);
    put_id(encoder, encoder->count - 1, id);
    encoder->flags |= TL_CHUNK_UNPARKS;
    encoder->latest_unparked = TL_MAX(encoder->latest_unparked, start);
    return span;
}

void tl_span_resume(struct tl_span_encoder *encoder, uint64_t id, uint32_t site, uint64_t start,
                    uint64_t time) {
    advance(encoder, TL_MAX(time, start));
    put_op(encoder, TL_OP_RESUME);
    encoder->resume_end = encoder->tally.now;
    tl_digester_last_box(&encoder->digester, encoder->tally.stack.count)->entered = encoder->tally.now;
    tl_tally_resume(&encoder->tally, unpark(encoder, id, site, start));
    TL_LAST(&encoder->tally.stack).id = id;
}

void tl_span_settle(struct tl_span_encoder *encoder, uint64_t id, uint32_t site, uint64_t start, uint64_t end,
                    bool finished) {
    advance(encoder, 0);
    put_op(encoder, finished ? TL_OP_SETTLE : TL_OP_SETTLE_UNFINISHED);
    uint64_t duration = end > start ? end - start : 0;
    tl_tally_settle(&encoder->tally, unpark(encoder, id, site, start), duration, finished);
    tl_put_varint(&encoder->operands, duration);
}

void tl_span_pause(struct tl_span_encoder *encoder, enum tl_pause_reason reason, uint64_t start,
                   uint64_t end) {
    if (end <= TL_MAX(start, encoder->tally.now)) return;
    advance(encoder, start);
    put_op(encoder, TL_OP_PAUSE);
    tl_put_varint(&encoder->operands, reason);
    tl_put_varint(&encoder->operands, end - encoder->tally.now);
    tl_digester_pause(&encoder->digester, encoder->tally.stack.count, encoder->tally.now, end);
    tl_tally_pause(&encoder->tally, end - encoder->tally.now);
}
