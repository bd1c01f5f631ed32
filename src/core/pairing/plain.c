/* The fast path of the pairing. pairing.c handles the events that it declines, and both must give the same
 * spans. */
#include "core/base/compiler.h"
#include "core/pairing/stack.h"

enum { PREFETCH_SLOTS = 128, BATCH_SLOTS = 256, MAX_EDGES = 2 * BATCH_SLOTS };

/* The stack, and the edges for the encoder, as pointers that can stay in registers. */
struct batch {
    struct tl_open_span *bottom, *above, *ceiling;
    struct tl_span_edge *edge;
    const struct tl_span_edge *last_spare_edge; /* beyond it, there is room for just one edge for each slot */
};

/* Whether the top span has just left by a tail call to a function that is not yet open there. */
TL_ALWAYS_INLINE bool extends_chain(const struct batch *batch, uint64_t sp, uint32_t site) {
    if (batch->above[-1].sp != sp || !batch->above[-1].in_tail) return false;
    for (const struct tl_open_span *span = batch->above; span != batch->bottom && span[-1].sp == sp; span--)
        if (span[-1].site == site) return false;
    return true;
}

TL_ALWAYS_INLINE bool means_top(const struct batch *batch, uint64_t sp, uint32_t site) {
    return batch->above != batch->bottom && batch->above[-1].sp == sp && !batch->above[-1].hidden &&
           (batch->above[-1].site == site || batch->above[-1].in_tail);
}

/* Ends the top span, and those that led to it by tail calls. */
TL_ALWAYS_INLINE bool end(struct batch *batch, uint64_t sp, uint64_t time) {
    struct tl_open_span *last = batch->above - 1;
    struct tl_span_edge *edge = batch->edge;
    for (; last != batch->bottom && last[-1].sp == sp; last--) {
        if (TL_UNLIKELY(last[-1].hidden || edge >= batch->last_spare_edge)) return false;
        *edge++ = (struct tl_span_edge){time, 0};
    }
    *edge++ = (struct tl_span_edge){time, 0};
    batch->edge = edge;
    batch->above = last;
    return true;
}

TL_ALWAYS_INLINE bool take_method_edge(struct batch *batch, uint32_t kind, uint64_t sp, uint64_t time,
                                       uint32_t site) {
    const bool has_top = batch->above != batch->bottom;
    if (kind == TL_SLOT_METHOD_ENTER) {
        if (!site || batch->above >= batch->ceiling) return false;
        if (has_top && tl_sp_above(sp, batch->above[-1].sp) > 0) return false;
        *batch->above++ = (struct tl_open_span){sp, time, site, .floats = true, .is_method = true};
        *batch->edge++ = (struct tl_span_edge){time, site};
        return true;
    }
    if (kind != TL_SLOT_METHOD_LEAVE || !has_top) return false;
    if (!batch->above[-1].is_method || batch->above[-1].site != site) return false;
    batch->above--;
    *batch->edge++ = (struct tl_span_edge){time, 0};
    return true;
}

/* Whether two slots differ in nothing but their times and being a begin and an end. */
TL_ALWAYS_INLINE bool is_whole_call(struct tl_slot first, struct tl_slot second) {
    return second.high - first.high == (uint64_t)TL_TAG(TL_SLOT_END - TL_SLOT_BEGIN, 0) << 32 &&
           !((first.low ^ second.low) >> TL_TIME_BITS);
}

/* `may_unpark` is a constant, which keeps the call that it needs out of the usual loop. */
TL_ALWAYS_INLINE size_t pair_batch(struct tl_pairing_thread *thread, const struct tl_slot *slots,
                                   size_t count, bool may_unpark) {
    struct tl_span_edge edges[MAX_EDGES];
    const struct tl_event_source source = *thread->process->source;
    struct tl_open_span *open = thread->open.items;
    struct batch batch = {open, open + thread->open.count,
                          open + TL_MIN(thread->open.capacity, TL_MAX_DEPTH - 1), edges,
                          edges + MAX_EDGES - BATCH_SLOTS};
    uint64_t now = thread->time;
    const struct tl_slot *at = slots;
    for (; at < slots + count; at++) {
        __builtin_prefetch(at + PREFETCH_SLOTS);
        const struct tl_slot slot = *at;
        const uint32_t kind = tl_slot_kind(slot);
        const uint64_t sp = tl_slot_sp(slot) << TL_SP_SHIFT;
        const uint32_t site = tl_source_known_site(&source, tl_slot_site(slot));
        if (kind == TL_SLOT_TAIL) {
            if (!means_top(&batch, sp, site)) break;
            batch.above[-1].in_tail = true;
            continue;
        }
        const uint64_t time = tl_slot_time(slot, source.origin);
        if (TL_UNLIKELY(time < now || time > source.latest)) break;
        if (kind == TL_SLOT_BEGIN || kind == TL_SLOT_ENTER || kind == TL_SLOT_OPEN) {
            if (may_unpark && tl_map_get(&thread->process->parked, sp)) break;
            if (TL_UNLIKELY(!site)) break;
            const bool is_call =
                batch.above == batch.bottom || (int64_t)(sp - batch.above[-1].sp) < (kind != TL_SLOT_BEGIN);
            /* A call that calls nothing need not go on the stack. */
            if (is_call && at + 1 < slots + count && is_whole_call(slot, at[1])) {
                const uint64_t end_time = tl_slot_time(at[1], source.origin);
                if (TL_UNLIKELY(end_time < time || end_time > source.latest)) break;
                *batch.edge++ = (struct tl_span_edge){time, site};
                *batch.edge++ = (struct tl_span_edge){end_time, 0};
                now = end_time;
                at++;
                continue;
            }
            if (TL_UNLIKELY(batch.above >= batch.ceiling) || (!is_call && !extends_chain(&batch, sp, site)))
                break;
            if (!is_call) batch.above[-1].in_tail = false;
            *batch.above++ = (struct tl_open_span){sp, time, site, .floats = kind == TL_SLOT_OPEN};
            *batch.edge++ = (struct tl_span_edge){time, site};
        } else if (kind == TL_SLOT_LEAVE || kind == TL_SLOT_CLOSE) {
            if (TL_UNLIKELY(batch.above == batch.bottom ||
                            batch.above[-1].floats != (kind == TL_SLOT_CLOSE) || batch.above[-1].is_method))
                break;
            if (TL_UNLIKELY(kind == TL_SLOT_LEAVE && !means_top(&batch, sp, site))) break;
            batch.above--;
            *batch.edge++ = (struct tl_span_edge){time, 0};
        } else if (kind >= TL_SLOT_METHOD_ENTER) {
            if (may_unpark && tl_map_get(&thread->process->parked, sp)) break;
            if (TL_UNLIKELY(!take_method_edge(&batch, kind, sp, time, site))) break;
        } else {
            if (TL_UNLIKELY(kind != TL_SLOT_END && kind != TL_SLOT_RETURN)) break;
            if (TL_UNLIKELY(!means_top(&batch, sp, site) || !end(&batch, sp, time))) break;
        }
        now = time;
    }
    thread->open.count = (size_t)(batch.above - open);
    thread->time = now;
    if (batch.edge != edges) tl_span_edges(thread->encoder, edges, (size_t)(batch.edge - edges));
    return (size_t)(at - slots);
}

size_t tl_pair_plain(struct tl_pairing_thread *thread, const struct tl_slot *slots, size_t count) {
    if (thread->elsewhere_count || !thread->open.capacity) return 0;
    if (thread->held_sp || thread->arguments.values.count || thread->process->accounts.process) return 0;
    for (size_t taken = 0;;) {
        size_t offered = TL_MIN(count - taken, BATCH_SLOTS);
        size_t paired = thread->process->parked.count ? pair_batch(thread, slots + taken, offered, true)
                                                      : pair_batch(thread, slots + taken, offered, false);
        taken += paired;
        if (paired < BATCH_SLOTS) return taken;
    }
}
