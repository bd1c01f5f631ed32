/* The threads and processes that make system calls, and the calls that each has begun. Times are ticks. */
#ifndef TL_RECORDER_SOURCES_CALLS_CALLERS_H
#define TL_RECORDER_SOURCES_CALLS_CALLERS_H

#include "core/ingest/call_queue.h"
#include "recorder/sources/calls/descriptors.h"
#include "recorder/sources/calls/futexes.h"
#include "recorder/sources/calls/shared_memory.h"

enum { TL_MOST_OPEN_CALLS = 4, TL_MOST_READY = 4 };

struct tl_open_call {
    enum tl_call_op op; /* TL_CALL_IGNORED for a free one */
    uint32_t flags, frame, value;
    uint64_t key;
    struct tl_act act;
    uint64_t deadline;                         /* 0 if there is none */
    struct tl_descriptor *descriptor, *source; /* either may be NULL */
    struct tl_channel *channel;                /* what it writes to, locks or connects to; or NULL */
    char *address;                             /* that it connects to, or NULL */
    struct tl_futex_user futex;
    struct tl_act thread_end; /* of the thread that it joins */
    uint32_t holder;          /* the thread that held the lock at the last look */
    uint64_t next_look;
    bool began_earlier, is_stale, is_join;
    bool is_written; /* as ongoing */
    bool has_room;   /* it writes to a channel that was nearly empty */
};

struct tl_signal_sent {
    struct tl_act first, latest; /* the first is the first since that signal ended a wait */
    uint32_t number;
};

/* Those with the most recent numbers. */
struct tl_signals_sent {
    struct tl_signal_sent each[3];
};

struct tl_calling_process {
    uint32_t id, pid;
    size_t thread_count;
    struct tl_map futexes;
    struct tl_shared_mappings mappings;
    struct tl_signals_sent signals;
    struct tl_act child_end, end;
    bool lacks_waits; /* since a TL_CALL_END_WAITS */
};

struct tl_ready {
    struct tl_descriptor *descriptor; /* NULL if it is not known */
    uint32_t events;
};

struct tl_calling_thread {
    struct tl_caller_ids ids;
    struct tl_calling_process *process;
    struct tl_open_call calls[TL_MOST_OPEN_CALLS]; /* more than one in a signal handler */
    unsigned open_count;
    struct tl_ready ready[TL_MOST_READY]; /* what came since the latest begin or end */
    unsigned ready_count;
    /* An epoll that has ended for an unknown descriptor, which the thread's next call may show. */
    struct tl_open_call unsettled;
    struct tl_signals_sent signals;
    uint64_t time; /* of its latest slot */
    /* Its time in the run queue, as last read and as read before its latest waits. */
    uint64_t run_delay_ns, earlier_run_delay_ns, run_delay_read_at;
    TL_ARRAY(struct tl_slot) slots; /* those from `next` on are yet to be taken */
    size_t next;
    size_t place; /* in the table */
    bool has_begun;
};

/* All zeros is an empty table. */
struct tl_caller_table {
    TL_ARRAY(struct tl_calling_thread *) threads;
    struct tl_map by_id, by_tid, processes_by_id, processes_by_pid;
};

/* Finds or adds one. */
struct tl_calling_thread *tl_caller_for(struct tl_caller_table *callers, const struct tl_caller_ids *ids);
/* From now on its tid and its pid stand for it. Slots are queued ahead of their time, and by then an exec or
 * a new process may have taken those numbers. */
void tl_caller_takes_numbers(struct tl_caller_table *callers, struct tl_calling_thread *thread);
/* These three give NULL if there is none. */
struct tl_calling_thread *tl_caller_by_id(const struct tl_caller_table *callers, uint32_t id);
struct tl_calling_thread *tl_caller_by_tid(const struct tl_caller_table *callers, uint32_t tid);
struct tl_calling_process *tl_calling_process_by_pid(const struct tl_caller_table *callers, uint32_t pid);
/* Frees a thread that has no open call, and with its last thread the process. */
void tl_caller_remove(struct tl_caller_table *callers, struct tl_calling_thread *thread);
/* Call it once no thread is left. */
void tl_caller_table_release(struct tl_caller_table *callers);

#define TL_EACH_OPEN_CALL(call, thread)                                                                      \
    for (struct tl_open_call *call = (thread)->calls;                                                        \
         (thread)->open_count && call < (thread)->calls + TL_MOST_OPEN_CALLS; call++)                        \
        if (call->op)

#endif
