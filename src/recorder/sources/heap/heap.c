#include "recorder/sources/heap/heap.h"

#include "core/ingest/heap_queue.h"
#include "core/protocol/plan.h"
#include "recorder/sources/queue_worker.h"
#include "recorder/stacks/guest_stacks.h"

#include <string.h>

enum {
    BLOCKS_A_LOCK = 4096,
    LONG_BACKLOG = 1 << 20, /* blocks; beyond it the rings are drained slowly, which holds the program back */
    IDLE_MS = 50,
    PATIENCE_ROUNDS =
        8, /* how long an event waits for its stack's definition, which another thread's ring may hold */
};

struct late_event {
    struct tl_event event; /* with the agent's number for its stack */
    uint64_t round;
};

struct heap {
    struct tl_sink *sink;
    struct tl_heap_queue filling; /* under the sink's lock */
    struct tl_queue_worker worker;

    /* Only the heap's thread uses these. */
    struct tl_heap_queue taken;
    struct tl_guest_stacks names;
    TL_ARRAY(struct late_event) late;
};

static void write_blocks(struct heap *heap, uint32_t process, size_t first, size_t end) {
    struct tl_writer *writer = tl_sink_lock(heap->sink)->writer;
    struct tl_event event = {TL_EVENT_ALLOCATION, .process = process};
    for (const struct tl_heap_block *block = heap->taken.blocks.items + first; first < end;
         first++, block++) {
        uint32_t stack = tl_guest_stack_id(&heap->names, block->stack);
        event.thread = block->thread;
        event.time = block->time;
        event.allocation = (struct tl_allocation_event){block->action, block->address, block->size,
                                                        .stack = stack ? stack : block->stack};
        if (TL_LIKELY(stack || !block->stack))
            tl_write_event(writer, &event);
        else
            TL_PUSH(&heap->late, (struct late_event){event, heap->worker.rounds});
    }
    tl_sink_unlock(heap->sink);
}

static void write_late_events(struct heap *heap, bool is_last) {
    struct tl_writer *writer = tl_sink_lock(heap->sink)->writer;
    size_t kept = 0;
    TL_EACH (late, &heap->late) {
        uint32_t stack = tl_guest_stack_id(&heap->names, late->event.allocation.stack);
        if (!stack && !is_last && heap->worker.rounds - late->round < PATIENCE_ROUNDS) {
            heap->late.items[kept++] = *late;
            continue;
        }
        late->event.allocation.stack = stack;
        tl_write_event(writer, &late->event);
    }
    heap->late.count = kept;
    tl_sink_unlock(heap->sink);
}

static void write_progress(struct heap *heap, uint64_t until) {
    TL_EACH (late, &heap->late) until = TL_MIN(until, late->event.time);
    tl_sink_lock(heap->sink);
    tl_sink_progress(heap->sink, (struct tl_progress_record){TL_SOURCE_HEAP, .until = until});
    tl_sink_unlock(heap->sink);
}

static void work(void *context, bool is_last) {
    struct heap *heap = context;
    tl_sink_lock(heap->sink);
    struct tl_heap_queue emptied = heap->taken;
    heap->taken = heap->filling;
    heap->filling = emptied;
    uint64_t drained = tl_sink_progress_of(heap->sink, TL_SOURCE_CALLS);
    tl_sink_unlock(heap->sink);
    tl_queue_worker_has_taken(&heap->worker);

    bool is_overdue = heap->late.count && heap->worker.rounds - heap->late.items[0].round >= PATIENCE_ROUNDS;
    tl_guest_stacks_learn(&heap->names, &heap->taken.definitions, is_last || is_overdue);
    size_t done = 0;
    TL_EACH (run, &heap->taken.runs) {
        for (size_t end; done < run->end; done = end) {
            end = TL_MIN(run->end, done + BLOCKS_A_LOCK);
            write_blocks(heap, run->process, done, end);
        }
    }
    heap->taken.blocks.count = heap->taken.runs.count = 0;
    if (heap->late.count) write_late_events(heap, is_last);
    write_progress(heap, drained);
}

static void step(void *state) {
    struct heap *heap = state;
    uint32_t rounds = heap->worker.rounds;
    tl_sink_lock(heap->sink);
    size_t backlog = heap->filling.blocks.count;
    tl_sink_unlock(heap->sink);
    if (backlog) tl_queue_worker_urge(&heap->worker, rounds, backlog > LONG_BACKLOG);
}

static void release_queue(struct tl_heap_queue *queue) {
    TL_RELEASE(&queue->blocks);
    TL_RELEASE(&queue->runs);
    TL_RELEASE(&queue->definitions);
}

static void free_heap(struct heap *heap) {
    tl_sink_lock(heap->sink);
    tl_sink_listeners(heap->sink)->heap_queue = NULL;
    tl_sink_listeners(heap->sink)->definitions[TL_STACK_FOR_HEAP] = NULL;
    tl_sink_unlock(heap->sink);
    release_queue(&heap->filling);
    release_queue(&heap->taken);
    tl_guest_stacks_release(&heap->names);
    TL_RELEASE(&heap->late);
    tl_free(heap);
}

static void stop(void *state) {
    struct heap *heap = state;
    tl_queue_worker_stop(&heap->worker);
    free_heap(heap);
}

static void *start(struct tl_source_context *context) {
    if (!(context->options->view->arena->wraps & TL_WRAP_HEAP)) return NULL;
    struct heap *heap = TL_NEW(struct heap);
    heap->sink = context->sink;
    heap->names.files = context->options->files;
    heap->names.stack_writer = tl_stack_writer_new(heap->sink);
    tl_sink_lock(heap->sink);
    tl_sink_listeners(heap->sink)->heap_queue = &heap->filling;
    tl_sink_listeners(heap->sink)->definitions[TL_STACK_FOR_HEAP] = &heap->filling.definitions;
    tl_sink_unlock(heap->sink);
    write_progress(heap, 0);
    heap->worker = (struct tl_queue_worker){work, heap, .idle_ms = IDLE_MS};
    int code = tl_queue_worker_start(&heap->worker);
    if (!code) return heap;
    tl_describe(&context->error, "cannot start the thread that writes allocations: %s", strerror(code));
    free_heap(heap);
    return NULL;
}

const struct tl_source tl_heap_source = {.start = start, .step = step, .stop = stop};
