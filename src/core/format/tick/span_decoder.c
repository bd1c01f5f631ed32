#include "core/format/tick/span_decoder.h"

enum { MAX_OPERANDS = 1 << 25, MAX_SITES = 1 << 20 };

static void take_outline(struct tl_span_decoder *decoder, struct tl_cursor *in) {
    decoder->sites.count = decoder->open.count = decoder->open_ids.count = 0;
    for (uint32_t left = tl_take_below(in, MAX_SITES); left && !in->failed; left--)
        TL_PUSH(&decoder->sites, tl_take_below(in, TL_MAX_ID));
    decoder->pause_end = tl_take_varint(in);
    uint64_t previous = 0;
    for (uint32_t left = tl_take_below(in, TL_MAX_DEPTH + 1); left && !in->failed; left--) {
        TL_PUSH(&decoder->open, tl_take_span(in, decoder->sites.count, previous));
        previous = TL_LAST(&decoder->open).start;
        if (previous > decoder->first) tl_cursor_fail(in);
    }
    bool has_ids = in->left;
    for (uint64_t id = 0; decoder->open_ids.count < decoder->open.count;) {
        if (has_ids) id += tl_take_signed(in);
        TL_PUSH(&decoder->open_ids, id);
    }
}

bool tl_span_decoder_open(struct tl_span_decoder *decoder, const struct tl_chunk_entry *entry,
                          struct tl_cursor payload, struct tl_codec decompress) {
    decoder->decompress = decompress;
    decoder->first = entry->first;
    decoder->last = entry->last;
    decoder->sequence = tl_take_varint(&payload);
    decoder->depth_at_end = tl_take_below(&payload, TL_MAX_DEPTH + 1);
    struct tl_cursor outline = tl_take_block(&payload, TL_MAX_PAYLOAD, &decoder->storage[0], decompress);
    take_outline(decoder, &outline);
    decoder->summary = payload;
    tl_skip_block(&payload);
    decoder->body = payload;
    decoder->failed = outline.failed || payload.failed || entry->first > entry->last;
    return !decoder->failed;
}

void tl_span_decoder_release(struct tl_span_decoder *decoder) {
    TL_RELEASE(&decoder->sites);
    TL_RELEASE(&decoder->open);
    TL_RELEASE(&decoder->open_ids);
    for (size_t i = 0; i < TL_COUNT(decoder->storage); i++) tl_buffer_release(&decoder->storage[i]);
}

static void take_usual_steps(struct tl_span_decoder *decoder) {
    memset(decoder->usual_steps, 0, sizeof decoder->usual_steps);
    for (uint32_t code = 0, next = 0;; code++) {
        uint32_t distance = tl_take_below(&decoder->exact_steps, code < TL_UNUSUAL_STEP ? UINT16_MAX : 1);
        if (!distance) return;
        next += distance;
        decoder->usual_steps[code] = next - 1;
    }
}

static void find_next_id_base(struct tl_span_decoder *decoder) {
    struct tl_cursor *in = &decoder->id_bases;
    decoder->next_based_at =
        in->left ? decoder->next_based_at + tl_take_below(in, TL_CHUNK_OPS + 1) : UINT64_MAX;
}

void tl_span_decoder_rebase(struct tl_span_decoder *decoder, uint64_t index) {
    for (; decoder->next_based_at <= index; find_next_id_base(decoder))
        decoder->id_base += tl_take_signed(&decoder->id_bases);
    decoder->failed |= decoder->id_bases.failed;
}

void tl_span_decoder_rewind(struct tl_span_decoder *decoder) {
    struct tl_cursor in = decoder->body;
    decoder->ops = tl_take_block(&in, TL_MAX_BLOCK, &decoder->storage[0], decoder->decompress);
    decoder->operands = tl_take_block(&in, MAX_OPERANDS, &decoder->storage[1], decoder->decompress);
    decoder->codes = tl_take_block(&in, TL_MAX_BLOCK, &decoder->storage[2], decoder->decompress);
    decoder->exact_steps = tl_take_block(&in, TL_MAX_BLOCK, &decoder->storage[3], decoder->decompress);
    decoder->id_mask = in.left ? UINT64_MAX : 0;
    decoder->id_bases =
        in.left ? tl_take_block(&in, TL_MAX_BLOCK, &decoder->storage[4], decoder->decompress) : in;
    decoder->op_count = decoder->codes.left;
    decoder->next_based_at = decoder->id_base = 0;
    find_next_id_base(decoder);
    take_usual_steps(decoder);
    decoder->now = decoder->first;
    decoder->depth = decoder->open.count;
    decoder->failed |= in.failed || decoder->exact_steps.failed || decoder->codes.left > TL_CHUNK_OPS;
}

static bool pass_time(struct tl_span_decoder *decoder, uint64_t ticks) {
    if (ticks > decoder->last - decoder->now) return false;
    decoder->now += ticks;
    return true;
}

static bool take_operands(struct tl_span_decoder *decoder, struct tl_span_event *event) {
    struct tl_cursor *in = &decoder->operands;
    if (event->op == TL_OP_REPEAT) {
        event->span.site = tl_take_below(in, decoder->sites.count);
        return !in->failed;
    }
    if (event->op == TL_OP_PAUSE) {
        event->reason = tl_take_below(in, UINT32_MAX);
        event->duration = tl_take_varint(in);
        return !in->failed && pass_time(decoder, event->duration);
    }
    event->span = tl_take_span(in, decoder->sites.count, decoder->now);
    if (event->op == TL_OP_RESUME)
        return !in->failed && event->span.start <= decoder->now && decoder->depth++ < TL_MAX_DEPTH;
    event->duration = tl_take_varint(in);
    return !in->failed;
}

TL_ALWAYS_INLINE bool take_event(struct tl_span_decoder *decoder, struct tl_span_event *event) {
    uint8_t code = tl_take_u8(&decoder->codes);
    uint64_t step =
        code == TL_UNUSUAL_STEP ? tl_take_varint(&decoder->exact_steps) : decoder->usual_steps[code];
    uint64_t op = tl_take_varint(&decoder->ops);
    if (decoder->ops.failed || decoder->exact_steps.failed || !pass_time(decoder, step)) return false;
    event->time = decoder->now;
    if (op >= TL_OP_BEGIN) {
        event->op = TL_OP_BEGIN;
        event->span.site = (uint32_t)(op - TL_OP_BEGIN);
        return op - TL_OP_BEGIN < decoder->sites.count && decoder->depth++ < TL_MAX_DEPTH;
    }
    event->op = (enum tl_span_op)op;
    return op <= TL_OP_PARK ? decoder->depth-- > 0 : take_operands(decoder, event);
}

bool tl_span_decoder_next(struct tl_span_decoder *decoder, struct tl_span_event *event) {
    if (decoder->failed) return false;
    if (!decoder->codes.left) {
        decoder->failed = decoder->depth != decoder->depth_at_end;
        return false;
    }
    decoder->failed = !take_event(decoder, event);
    return !decoder->failed;
}

static void start_tally(const struct tl_span_decoder *decoder, struct tl_span_tally *tally) {
    tl_tally_reset(tally);
    TL_EACH (id, &decoder->sites) tl_tally_add_site(tally, *id);
}

bool tl_span_decoder_summary(struct tl_span_decoder *decoder, struct tl_span_tally *tally) {
    struct tl_cursor block = decoder->summary;
    struct tl_cursor in = tl_take_block(&block, TL_MAX_BLOCK, &decoder->storage[0], decoder->decompress);
    if (!in.left && !in.failed) return false;
    start_tally(decoder, tally);
    tl_take_summary(&in, tally, decoder->first);
    decoder->failed |= in.failed;
    return !decoder->failed;
}

static void replay_event(struct tl_span_tally *tally, const struct tl_span_event *event) {
    tl_tally_advance(tally, event->time);
    switch (event->op) {
    case TL_OP_BEGIN: tl_tally_begin(tally, event->span.site); break;
    case TL_OP_END: tl_tally_pop(tally, TL_PIECE_FINISHED); break;
    case TL_OP_ABANDON: tl_tally_pop(tally, TL_PIECE_UNFINISHED); break;
    case TL_OP_PARK: tl_tally_pop(tally, TL_PIECE_PARKED); break;
    case TL_OP_RESUME: tl_tally_resume(tally, event->span); break;
    case TL_OP_REPEAT: tl_tally_repeat(tally, event->span.site); break;
    case TL_OP_SETTLE:
    case TL_OP_SETTLE_UNFINISHED:
        tl_tally_settle(tally, event->span, event->duration, event->op == TL_OP_SETTLE);
        break;
    case TL_OP_PAUSE: tl_tally_pause(tally, event->duration); break;
    }
}

bool tl_span_decoder_replay(struct tl_span_decoder *decoder, struct tl_span_tally *tally) {
    start_tally(decoder, tally);
    tally->first = 0;
    tally->now = decoder->first;
    tally->pause_end = decoder->pause_end;
    TL_EACH (span, &decoder->open) tl_tally_push(tally, *span);
    tl_span_decoder_rewind(decoder);
    for (struct tl_span_event event = {0}; tl_span_decoder_next(decoder, &event);)
        replay_event(tally, &event);
    tl_tally_finish(tally);
    return !decoder->failed;
}
