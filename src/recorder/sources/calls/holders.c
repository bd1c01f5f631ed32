#include "recorder/sources/calls/holders.h"

#include "recorder/system/proc.h"

#include <linux/futex.h>

enum { FIRST_LOOK_NS = 10000000, LONGEST_PAUSE_NS = 2000000000, MOST_MUTEX_KIND = 1023, CONTENDED = 2 };

/* glibc's, as words from the one that is waited on. */
enum {
    MUTEX_OWNER = 2,
    MUTEX_USERS,
    MUTEX_KIND,
    WRITER_FROM_ODD_WORD = 3,
    WRITER_FROM_EVEN_WORD,
    LOCK_WORDS
};

static uint32_t owner_in(const uint32_t words[LOCK_WORDS], const struct tl_open_call *call) {
    if (call->flags & TL_CALL_OWNED || call->value & FUTEX_WAITERS) return words[0] & FUTEX_TID_MASK;
    if (words[0] == CONTENDED && words[MUTEX_USERS] && words[MUTEX_KIND] <= MOST_MUTEX_KIND)
        return words[MUTEX_OWNER];
    /* A read-write lock has two futexes, and is waited on with a clock. */
    if (!(call->flags & (TL_CALL_MONOTONIC | TL_CALL_REAL_TIME))) return 0;
    return words[call->key % sizeof(uint64_t) ? WRITER_FROM_ODD_WORD : WRITER_FROM_EVEN_WORD];
}

/* The thread may never have made a watched call. Only a futex that may be shared has an owner in another
 * process, and a word that holds 1 is far likelier to be a count. */
static uint32_t thread_with(struct tl_call_state *state, const struct tl_calling_thread *waiter, uint32_t tid,
                            bool may_be_shared) {
    const struct tl_calling_thread *known = tl_caller_by_tid(&state->callers, tid);
    if (known) return known->process == waiter->process || (may_be_shared && tid > 1) ? known->ids.thread : 0;
    struct tl_task task = {.pid = waiter->ids.pid, .tid = tid};
    if (!tid || !tl_proc_read_task(&task)) return 0;
    tl_sink_lock(state->events.sink);
    uint32_t id = tl_sink_thread(state->events.sink, task.pid, tid, state->clock.monotonic_ns);
    tl_sink_unlock(state->events.sink);
    return id;
}

void tl_look_for_holder(struct tl_call_state *state, const struct tl_calling_thread *thread,
                        struct tl_open_call *call, uint64_t now) {
    /* Condition variables and semaphores wait for a word to stop being 0. */
    bool may_be_lock = call->op == TL_CALL_FUTEX_WAIT && (call->value || call->flags & TL_CALL_OWNED);
    uint64_t age = now - TL_MIN(now, call->act.start);
    if (!may_be_lock || now < call->next_look ||
        (age < tl_call_ticks(state, FIRST_LOOK_NS) && !call->began_earlier))
        return;
    call->next_look = now + TL_MIN(age, tl_call_ticks(state, LONGEST_PAUSE_NS));
    uint32_t words[LOCK_WORDS] = {0};
    if (!state->may_copy_memory || tl_proc_copy(thread->ids.tid, call->key, words, sizeof words) <= 0) return;
    /* A join waits on the word that holds the thread's tid. */
    bool may_be_join = call->flags & TL_CALL_SHARED && words[0] == call->value &&
                       call->value > CONTENDED + 1 && !(call->value & FUTEX_WAITERS) &&
                       !(call->flags & TL_CALL_OWNED);
    call->holder = thread_with(state, thread, may_be_join ? call->value : owner_in(words, call),
                               call->flags & TL_CALL_SHARED);
    call->is_join = may_be_join && call->holder;
}

uint32_t tl_main_thread_of(struct tl_call_state *state, uint32_t pid, uint64_t time) {
    tl_sink_lock(state->events.sink);
    struct tl_thread_table *table = tl_sink_thread_table(state->events.sink);
    struct tl_thread_table_entry *process = tl_thread_table_process(table, pid, time);
    struct tl_thread_table_entry *thread = process ? tl_thread_table_thread(process, pid, time) : NULL;
    uint32_t id = thread ? tl_thread_table_id(table, thread) : 0;
    tl_sink_unlock(state->events.sink);
    return id;
}

static uint32_t child_of(struct tl_call_state *state, const struct tl_calling_thread *parent, uint32_t pid) {
    tl_task_ids children = {0};
    if (!pid) tl_proc_children(parent->ids.pid, parent->ids.tid, &children);
    if (children.count == 1) pid = children.items[0];
    TL_RELEASE(&children);
    return pid ? tl_main_thread_of(state, pid, state->clock.ticks) : 0;
}

uint32_t tl_holder_of(struct tl_call_state *state, const struct tl_calling_thread *thread,
                      const struct tl_open_call *call) {
    if (call->op == TL_CALL_FUTEX_WAIT) return call->holder;
    if (call->op == TL_CALL_AWAIT_CHILD) return child_of(state, thread, (uint32_t)call->key);
    const struct tl_channel *inbox = call->descriptor ? tl_descriptor_inbox(call->descriptor) : NULL;
    uint32_t id = 0;
    if (call->op == TL_CALL_LOCK_FILE && call->channel) id = call->channel->writer;
    if (call->op <= TL_CALL_PEEK && inbox) id = inbox->writer;
    if (call->op == TL_CALL_WRITE && call->channel) id = call->channel->reader;
    /* A flight recorder forgets threads that have ended. */
    return id != thread->ids.thread && tl_caller_by_id(&state->callers, id) ? id : 0;
}
