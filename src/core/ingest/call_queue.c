#include "core/ingest/call_queue.h"

#include "core/base/compiler.h"

#include <string.h>

enum { PREFETCH_SLOTS = 128 }; /* the slots are in another core's cache */

static void append(struct tl_call_queue *queue, const struct tl_ingested_thread *thread, const void *slots,
                   size_t count) {
    if (!count) return;
    TL_RESERVE(&queue->slots, queue->slots.count + count);
    memcpy(queue->slots.items + queue->slots.count, slots, count * TL_SLOT_SIZE);
    queue->slots.count += count;
    const struct tl_ingested_process *process = thread->process;
    if (!queue->runs.count || TL_LAST(&queue->runs).ids.thread != thread->id)
        TL_PUSH(&queue->runs, (struct tl_call_run){.ids = {thread->id, process->id, thread->tid, process->pid,
                                                           process->entry->parent_pid}});
    TL_LAST(&queue->runs).end = queue->slots.count;
}

size_t tl_ingester_take_calls(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                              const struct tl_slot *slots, size_t count) {
    struct tl_call_queue *queue = ingester->options.listeners->call_queue;
    size_t taken = 0;
    while (queue && taken < count) {
        struct tl_slot slot = slots[taken];
        __builtin_prefetch(&slots[TL_MIN(taken + PREFETCH_SLOTS, count)]);
        uint64_t size = 1 + tl_slot_payload(slot) / TL_SLOT_SIZE;
        if (!tl_is_call_slot(tl_slot_kind(slot)) || size > count - taken ||
            tl_slot_time(slot, ingester->source.origin) > ingester->source.latest)
            break;
        taken += size;
    }
    /* The program may change the slots before they are copied, so their reader checks them again. */
    append(queue, thread, slots, taken);
    thread->has_made_calls |= taken > 0;
    return taken;
}

bool tl_ingester_take_call(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                           struct tl_slot slot, const uint8_t *payload) {
    struct tl_call_queue *queue = ingester->options.listeners->call_queue;
    if (!queue) return false;
    append(queue, thread, &slot, 1);
    append(queue, thread, payload, tl_slot_payload(slot) / TL_SLOT_SIZE);
    return thread->has_made_calls = true;
}

static void add_note(struct tl_ingester *ingester, const struct tl_ingested_thread *thread, uint32_t kind,
                     uint64_t time, uint64_t amount) {
    struct tl_call_queue *queue = ingester->options.listeners->call_queue;
    struct tl_slot slot = tl_slot_make(time + ingester->source.origin, amount, TL_TAG(kind, 0));
    if (queue && thread->has_made_calls) append(queue, thread, &slot, 1);
}

void tl_ingester_lose_calls(struct tl_ingester *ingester, const struct tl_ingested_thread *thread) {
    add_note(ingester, thread, TL_SLOT_CALLS_LOST, 0, 0);
}

void tl_ingester_end_calls(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                           uint64_t seen_alive, uint64_t now) {
    add_note(ingester, thread, TL_SLOT_THREAD_GONE, now, now - TL_MIN(seen_alive, now));
}
