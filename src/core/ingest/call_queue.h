/* Queues the records of core/ring/call_records.h, as they are, for the recorder's thread that joins wakes to
 * waits and writes them. */
#ifndef TL_CORE_INGEST_CALL_QUEUE_H
#define TL_CORE_INGEST_CALL_QUEUE_H

#include "core/ingest/stack_definitions.h"
#include "core/ring/call_records.h"

/* The ingester adds these two. Each takes one slot. The stack pointer of the second holds the ticks since the
 * thread was last known to be alive. */
enum { TL_SLOT_CALLS_LOST = TL_SLOT_CALL_END + 1, TL_SLOT_THREAD_GONE };

/* Whose calls some slots are. The first two are ids in the capture. */
struct tl_caller_ids {
    uint32_t thread, process;
    uint32_t tid, pid, parent_pid;
};

/* Consecutive slots of one thread, up to the index `end`. They hold whole records. */
struct tl_call_run {
    struct tl_caller_ids ids;
    size_t end;
};

/* All zeros is an empty one. */
struct tl_call_queue {
    TL_ARRAY(struct tl_slot) slots;
    TL_ARRAY(struct tl_call_run) runs;
    struct tl_stack_definitions definitions;
};

/* Takes whole records up to the first that is not about a system call, and returns how many slots it took. */
size_t tl_ingester_take_calls(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                              const struct tl_slot *slots, size_t count);
/* Does the work of tl_ingester_take for one such record. */
bool tl_ingester_take_call(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                           struct tl_slot slot, const uint8_t *payload);
/* Some of the thread's events are missing here. */
void tl_ingester_lose_calls(struct tl_ingester *ingester, const struct tl_ingested_thread *thread);
/* Call it before tl_ingester_end_thread. */
void tl_ingester_end_calls(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                           uint64_t seen_alive, uint64_t now);

#endif
