#include "pairing/heap_inbox.h"

#include "base/compiler.h"

#include <string.h>

enum { PREFETCH_SLOTS = 128 }; /* they are in another core's cache */

size_t tl_scribe_take_blocks(struct tl_scribe *scribe, const struct tl_scribed_thread *thread,
                             const struct tl_slot *slots, size_t count) {
    struct tl_heap_inbox *inbox = scribe->options.ids->heap_inbox;
    if (!inbox || count < 2) return 0;
    TL_RESERVE(&inbox->blocks, inbox->blocks.count + count / 2);
    struct tl_heap_block *blocks = inbox->blocks.items + inbox->blocks.count;
    uint64_t origin = scribe->source.origin, latest = scribe->source.latest;
    size_t taken = 0;
    for (; taken < count / 2; taken++) {
        struct tl_slot slot = slots[2 * taken], words = slots[2 * taken + 1];
        __builtin_prefetch(&slots[TL_MIN(2 * taken + PREFETCH_SLOTS, count)]);
        uint32_t action = tl_slot_kind(slot) - TL_RECORD_BLOCK;
        uint64_t time = tl_slot_time(slot, origin);
        if (action >= TL_ALLOCATION_ACTIONS || tl_slot_sp(slot) || time > latest) break;
        blocks[taken] = (struct tl_heap_block){
            time, words.low, words.high, thread->id, tl_slot_site(slot) & (TL_MAX_SITES - 1), action & 0xff};
    }
    if (!taken) return 0;
    inbox->blocks.count += taken;
    if (!inbox->runs.count || TL_LAST(&inbox->runs).process != thread->process->id)
        TL_PUSH(&inbox->runs, (struct tl_heap_run){.process = thread->process->id});
    TL_LAST(&inbox->runs).end = inbox->blocks.count;
    return 2 * taken;
}

bool tl_scribe_take_heap_record(struct tl_scribe *scribe, const struct tl_scribed_thread *thread,
                                struct tl_slot slot, const uint8_t *payload) {
    struct tl_heap_inbox *inbox = scribe->options.ids->heap_inbox;
    struct tl_slot slots[2] = {slot};
    memcpy(&slots[1], payload, sizeof slots[1]);
    if (!inbox || tl_slot_kind(slot) < TL_RECORD_HEAP_STACK)
        return tl_scribe_take_blocks(scribe, thread, slots, 2);
    size_t size = tl_slot_sp(slot);
    TL_PUSH(&inbox->definitions,
            (struct tl_heap_definition){tl_slot_kind(slot),
                                        tl_slot_site(slot),
                                        thread->process->pid,
                                        {slots[1].low, slots[1].high},
                                        memcpy(tl_alloc(size + 1, 1), payload + sizeof slot, size),
                                        size});
    return true;
}
