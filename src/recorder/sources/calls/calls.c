#include "recorder/sources/calls/calls.h"

#include "core/base/queue.h"
#include "core/protocol/plan.h"
#include "recorder/sources/calls/earlier_waits.h"
#include "recorder/sources/calls/holders.h"
#include "recorder/sources/calls/joiner.h"
#include "recorder/sources/calls/wakers.h"
#include "recorder/sources/queue_worker.h"

#include <string.h>

enum {
    IDLE_MS = 20,
    /* In slots. The thread is woken for the first; beyond the second the rings are drained slowly. */
    SOME_BACKLOG = 1 << 15,
    LONG_BACKLOG = 1 << 22,
    SMALL_QUEUE = 64, /* the slots that a thread keeps room for between rounds, unless it is busy */
    LOOKUPS_A_ROUND = 256,
    PATIENCE_ROUNDS = 8, /* how long a stack waits for its modules */
    LONG_WAIT_NS = 1000000000,
    LOOK_INTERVAL_NS = 10000000,
    SWEEP_INTERVAL_NS = 1000000000,
};

struct turn {
    uint64_t time;
    struct tl_calling_thread *thread;
};

struct calls {
    const struct tl_recording_options *options;
    struct tl_queue_worker worker;
    /* These two are under the sink's lock. */
    struct tl_call_queue filling;
    uint64_t save_wanted; /* the tick after the latest request for a save, until it is served; or 0 */

    /* Only the worker uses these. */
    struct tl_call_queue taken;
    struct tl_call_state state;
    TL_ARRAY(struct turn) turns; /* a heap of the threads that have slots */
    uint64_t looked_ns, swept_ns;
    unsigned rounds_of_waiting;
};

static bool is_earlier(const struct turn *one, const struct turn *other) {
    return one->time < other->time;
}

static uint64_t next_time(const struct tl_call_state *state, const struct tl_calling_thread *thread) {
    return tl_slot_time(thread->slots.items[thread->next], state->origin);
}

static void deal_slots(struct calls *calls) {
    size_t first = 0;
    TL_EACH (run, &calls->taken.runs) {
        struct tl_calling_thread *thread = tl_caller_for(&calls->state.callers, &run->ids);
        size_t count = run->end - first, left = thread->slots.count - thread->next;
        if (thread->next)
            memmove(thread->slots.items, thread->slots.items + thread->next, left * sizeof(struct tl_slot));
        thread->next = 0;
        TL_RESERVE(&thread->slots, left + count);
        memcpy(thread->slots.items + left, calls->taken.slots.items + first, count * sizeof(struct tl_slot));
        thread->slots.count = left + count;
        if (!left)
            TL_QUEUE_ADD(&calls->turns, ((struct turn){next_time(&calls->state, thread), thread}),
                         is_earlier);
        first = run->end;
    }
    calls->taken.slots.count = calls->taken.runs.count = 0;
}

/* Every record before the horizon has been queued, so a wake comes before the end of the wait that it ends.
 */
static void take_in_order(struct calls *calls, uint64_t horizon) {
    struct tl_call_state *state = &calls->state;
    while (calls->turns.count && calls->turns.items[0].time < horizon) {
        struct tl_calling_thread *thread = calls->turns.items[0].thread;
        TL_QUEUE_DROP_FIRST(&calls->turns, is_earlier);
        uint64_t until = calls->turns.count ? TL_MIN(calls->turns.items[0].time + 1, horizon) : horizon;
        bool lives = true;
        do lives = tl_take_next_record(state, thread);
        while (lives && thread->next < thread->slots.count && next_time(state, thread) < until);
        if (lives && thread->next < thread->slots.count)
            TL_QUEUE_ADD(&calls->turns, ((struct turn){next_time(state, thread), thread}), is_earlier);
    }
}

/* A wait is written when it ends, so a long one is also written while it goes on. */
static void look_at_open_calls(struct tl_call_state *state, uint64_t horizon, bool is_for_save) {
    uint64_t long_wait = tl_call_ticks(state, LONG_WAIT_NS), pause = tl_call_ticks(state, LOOK_INTERVAL_NS);
    TL_EACH (item, &state->callers.threads) {
        struct tl_calling_thread *thread = *item;
        if (thread->time + pause > horizon && !is_for_save) continue;
        if (thread->next == thread->slots.count && thread->slots.capacity > SMALL_QUEUE) {
            TL_RELEASE(&thread->slots);
            thread->next = 0;
        }
        if (!tl_records_waits(state, thread)) continue;
        tl_settle_poll(state, thread, NULL);
        TL_EACH_OPEN_CALL(call, thread) {
            tl_look_for_holder(state, thread, call, horizon);
            if (!is_for_save && (call->is_written || call->act.start + long_wait > horizon)) continue;
            tl_write_open_wait(state, thread, call, TL_WAIT_ONGOING, horizon);
            call->is_written = true;
        }
    }
}

static void sweep(struct tl_call_state *state) {
    TL_EACH (item, &state->callers.threads) {
        struct tl_calling_thread *thread = *item;
        tl_settle_poll(state, thread, NULL);
        thread->ready_count = 0;
        TL_EACH_OPEN_CALL(call, thread) {
            if (call->descriptor) tl_descriptor_of(&state->descriptors, call->descriptor->number);
            if (call->source) tl_descriptor_of(&state->descriptors, call->source->number);
            tl_channel_keep(call->channel);
        }
    }
    tl_call_events_flush(&state->events);
    tl_descriptors_sweep(&state->descriptors);
}

static void read_clocks(struct calls *calls) {
    struct tl_call_state *state = &calls->state;
    struct tl_clock_point start = calls->options->start, now = tl_clock_calibrate(calls->options->clock);
    struct timespec real;
    clock_gettime(CLOCK_REALTIME, &real);
    state->real_time_ns = (uint64_t)real.tv_sec * TL_NS_PER_S + (uint64_t)real.tv_nsec;
    state->clock =
        (struct tl_clock_point){.ticks = now.ticks - start.ticks, .monotonic_ns = now.monotonic_ns};
    state->ticks_per_ns =
        (double)state->clock.ticks / (double)TL_MAX(now.monotonic_ns - start.monotonic_ns, 1);
    state->places.now_ns = now.monotonic_ns;
    state->descriptors.lookups_left = LOOKUPS_A_ROUND;
}

static void write_progress(struct calls *calls, uint64_t until) {
    struct tl_sink *sink = calls->state.events.sink;
    tl_sink_lock(sink);
    if (calls->state.records_waits)
        tl_sink_progress(sink, (struct tl_progress_record){TL_SOURCE_WAITS, .until = until});
    if (calls->state.records_io)
        tl_sink_progress(sink, (struct tl_progress_record){TL_SOURCE_IO, .until = until});
    tl_sink_unlock(sink);
}

/* Returns the horizon. */
static uint64_t take_queue(struct calls *calls, bool *is_for_save) {
    struct tl_sink *sink = calls->state.events.sink;
    tl_sink_lock(sink);
    struct tl_call_queue emptied = calls->taken;
    calls->taken = calls->filling;
    calls->filling = emptied;
    uint64_t horizon = tl_sink_progress_of(sink, TL_SOURCE_CALLS);
    *is_for_save = calls->save_wanted && horizon + 1 >= calls->save_wanted;
    if (*is_for_save) calls->save_wanted = 0;
    tl_sink_unlock(sink);
    tl_queue_worker_has_taken(&calls->worker);
    return horizon;
}

static void work(void *context, bool is_last) {
    struct calls *calls = context;
    struct tl_call_state *state = &calls->state;
    bool is_for_save = false;
    uint64_t horizon = take_queue(calls, &is_for_save);
    read_clocks(calls);
    struct tl_guest_stacks *stacks = &state->events.stacks;
    calls->rounds_of_waiting = stacks->waiting.count ? calls->rounds_of_waiting + 1 : 0;
    tl_guest_stacks_learn(stacks, &calls->taken.definitions,
                          is_last || calls->rounds_of_waiting > PATIENCE_ROUNDS);
    deal_slots(calls);
    /* The last look at open calls comes before their threads are ended. */
    if (is_last) take_in_order(calls, horizon);
    if (is_last) look_at_open_calls(state, horizon, false);
    take_in_order(calls, is_last ? UINT64_MAX : horizon);
    uint64_t now_ns = state->clock.monotonic_ns;
    if (!is_last && (is_for_save || now_ns - calls->looked_ns >= LOOK_INTERVAL_NS)) {
        look_at_open_calls(state, horizon, is_for_save);
        calls->looked_ns = now_ns;
    }
    if (tl_descriptors_are_many(&state->descriptors) && now_ns - calls->swept_ns >= SWEEP_INTERVAL_NS) {
        sweep(state);
        calls->swept_ns = now_ns;
    }
    while (is_last && state->callers.threads.count)
        tl_end_caller(state, TL_LAST(&state->callers.threads), horizon);
    tl_call_events_flush(&state->events);
    write_progress(calls, horizon);
}

static void step(void *state) {
    struct calls *calls = state;
    uint32_t rounds = calls->worker.rounds;
    tl_sink_lock(calls->state.events.sink);
    size_t backlog = calls->filling.slots.count;
    tl_sink_unlock(calls->state.events.sink);
    if (backlog > SOME_BACKLOG) tl_queue_worker_urge(&calls->worker, rounds, backlog > LONG_BACKLOG);
}

static void before_saving(void *state, uint64_t time) {
    ((struct calls *)state)->save_wanted = time + 1;
}

static void listen_to_ingester(struct calls *calls, bool listens) {
    struct tl_sink *sink = calls->state.events.sink;
    tl_sink_lock(sink);
    tl_sink_listeners(sink)->call_queue = listens ? &calls->filling : NULL;
    tl_sink_listeners(sink)->definitions[TL_STACK_FOR_CALL] = listens ? &calls->filling.definitions : NULL;
    tl_sink_unlock(sink);
}

static void release_queue(struct tl_call_queue *queue) {
    TL_RELEASE(&queue->slots);
    TL_RELEASE(&queue->runs);
    TL_RELEASE(&queue->definitions);
}

/* Call it after a last round. */
static void free_calls(struct calls *calls) {
    listen_to_ingester(calls, false);
    release_queue(&calls->filling);
    release_queue(&calls->taken);
    TL_RELEASE(&calls->turns);
    tl_call_state_release(&calls->state);
    tl_free(calls);
}

static void stop(void *state) {
    tl_queue_worker_stop(&((struct calls *)state)->worker);
    free_calls(state);
}

static void *start(struct tl_source_context *context) {
    const struct tl_recording_options *options = context->options;
    struct tl_arena *arena = options->view->arena;
    if (!(arena->wraps & TL_WRAP_CALLS) || !options->filter) return NULL;
    struct calls *calls = TL_NEW(struct calls);
    struct tl_call_state *state = &calls->state;
    calls->options = options;
    state->records_waits = arena->wraps & TL_WRAP_WAITS;
    state->records_io = arena->wraps & TL_WRAP_IO;
    state->may_copy_memory = arena->may_copy_memory;
    state->origin = options->start.ticks;
    state->descriptors.epoch = &arena->descriptor_epoch;
    state->events.sink = context->sink;
    state->events.stacks =
        (struct tl_guest_stacks){tl_stack_writer_new(context->sink), options->files, .is_lazy = true};
    listen_to_ingester(calls, true);
    write_progress(calls, 0);
    read_clocks(calls);
    if (options->is_running && state->records_waits) tl_take_earlier_waits(state, options->pid);
    calls->worker = (struct tl_queue_worker){work, calls, .idle_ms = IDLE_MS};
    int code = tl_queue_worker_start(&calls->worker);
    if (!code) return calls;
    tl_describe(&context->error, "cannot start the thread that writes waits: %s", strerror(code));
    work(calls, true);
    free_calls(calls);
    return NULL;
}

const struct tl_source tl_calls_source = {
    .start = start, .step = step, .stop = stop, .before_saving = before_saving};
