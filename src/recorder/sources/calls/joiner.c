#include "recorder/sources/calls/joiner.h"

#include "core/protocol/system_calls.h"
#include "recorder/sources/calls/io.h"
#include "recorder/sources/calls/wakers.h"

#include <errno.h>
#include <poll.h>

/* The kernel lets a timer be this late, and a poll's also by a part of its length. */
enum { TIMER_SLACK_NS = 50000, POLL_SLACK_PARTS = 1000 };
/* A Unix socket is full after some 270 writes, however small. */
enum { FEW_UNREAD_BYTES = 128 };
/* In frames: the least room that a signal handler's stack frame takes, and the farthest that a stack reaches.
 */
enum { SIGNAL_FRAMES = 512 >> TL_CALL_FRAME_SHIFT, STACK_FRAMES = 1 << (TL_CALL_FRAME_BITS - 4) };

static void free_call(struct tl_call_state *state, struct tl_calling_thread *thread,
                      struct tl_open_call *call) {
    if (call->futex.may_be_shared && tl_map_get(&state->joins, call->value) == (uintptr_t)call)
        tl_map_set(&state->joins, call->value, 0);
    tl_futex_leave(&state->futexes, &call->futex);
    tl_free(call->address);
    call->op = TL_CALL_IGNORED;
    thread->open_count--;
}

static bool writes(const struct tl_open_call *call) {
    return call->op == TL_CALL_WRITE || call->op == TL_CALL_COPY || call->op == TL_CALL_CONNECT ||
           call->flags & TL_CALL_GIVES;
}

/* The channel that the call takes from, or NULL. */
static struct tl_channel *source_of(const struct tl_open_call *call) {
    if (call->op == TL_CALL_IPC) return writes(call) ? NULL : call->channel;
    const struct tl_descriptor *descriptor = call->op == TL_CALL_COPY ? call->source : call->descriptor;
    bool reads = call->op <= TL_CALL_PEEK || call->op == TL_CALL_COPY || call->op == TL_CALL_ACCEPT;
    return reads && descriptor ? tl_descriptor_inbox(descriptor) : NULL;
}

/* Ends what the call was doing to others. `result` is negative if it has done nothing. */
static void end_acts(struct tl_call_state *state, const struct tl_calling_thread *thread,
                     struct tl_open_call *call, struct tl_act act, int32_t result) {
    if (call->op == TL_CALL_FUTEX_WAKE)
        tl_futex_end_wake(&state->futexes, &call->futex, act,
                          call->flags & TL_CALL_OWNED ? !result : (uint32_t)TL_MAX(result, 0));
    if (call->channel && writes(call))
        tl_channel_end_write(call->channel, act,
                             call->op == TL_CALL_CONNECT && result == -EINPROGRESS ? 0 : result);
    if (call->channel && call->op == TL_CALL_LOCK_FILE && !result) {
        call->channel->writer = act.thread;
        call->channel->writer_pid = thread->ids.pid;
        call->descriptor->has_locked = true;
    }
    struct tl_channel *source = source_of(call);
    if (!source) return;
    if (source->read.thread == act.thread) source->read.end = act.end;
    if (result < 0) return;
    tl_channel_notice(source);
    source->has_been_read = true;
    if (call->op != TL_CALL_PEEK) source->unread_bytes -= TL_MIN(source->unread_bytes, (uint32_t)result);
}

/* For a call that will never end. */
static void abandon(struct tl_call_state *state, struct tl_calling_thread *thread, struct tl_open_call *call,
                    uint64_t time, bool is_known) {
    if (is_known && state->records_io) tl_write_io(state, call, 0);
    if (tl_records_waits(state, thread) && (is_known || call->is_written))
        tl_write_open_wait(state, thread, call, TL_WAIT_UNFINISHED, time);
    struct tl_act act = call->act;
    act.end = TL_MAX(time, act.start);
    /* A process may be killed for the very write that it makes. */
    if (tl_records_waits(state, thread))
        end_acts(state, thread, call, act, call->op == TL_CALL_FUTEX_WAKE || writes(call) ? 1 : -1);
    free_call(state, thread, call);
}

static void notice_ready(struct tl_calling_thread *thread) {
    for (const struct tl_ready *ready = thread->ready; ready < thread->ready + thread->ready_count; ready++)
        if (ready->descriptor && ready->events & POLLIN && tl_descriptor_inbox(ready->descriptor))
            tl_channel_notice(tl_descriptor_inbox(ready->descriptor));
    thread->ready_count = 0;
}

/* An epoll's interests are not known if they were set before an attach, or in another process. A program
 * reads what has become ready, so its next read shows that. */
void tl_settle_poll(struct tl_call_state *state, struct tl_calling_thread *thread,
                    struct tl_descriptor *next_read) {
    if (!thread->unsettled.op) return;
    thread->ready[0] = (struct tl_ready){next_read, POLLIN};
    thread->ready_count = 1;
    tl_write_ended_wait(state, thread, &thread->unsettled, 1);
    thread->unsettled.op = TL_CALL_IGNORED;
    notice_ready(thread);
}

static uint64_t deadline_of(const struct tl_call_state *state, const struct tl_open_call *call,
                            struct tl_bytes data) {
    bool polls = call->op == TL_CALL_POLL || call->op == TL_CALL_EPOLL;
    uint64_t ns = (uint64_t)call->value * TL_NS_PER_MS;
    if (call->flags & TL_CALL_HAS_TIME_OUT && data.size == sizeof ns)
        memcpy(&ns, data.data, sizeof ns);
    else if (!polls || call->value > INT32_MAX)
        return 0;
    uint64_t slack = tl_call_ticks(state, TL_MAX(polls ? ns / POLL_SLACK_PARTS : 0, TIMER_SLACK_NS));
    if (!(call->flags & (TL_CALL_MONOTONIC | TL_CALL_REAL_TIME)))
        return call->act.start + tl_call_ticks(state, ns) + slack;
    uint64_t now_ns = call->flags & TL_CALL_REAL_TIME ? state->real_time_ns : state->clock.monotonic_ns;
    uint64_t now = state->clock.ticks + slack;
    if (ns >= now_ns) return now + tl_call_ticks(state, ns - now_ns);
    uint64_t ago = tl_call_ticks(state, now_ns - ns);
    /* One that had passed before the call may be of another time namespace. */
    return ago < now && now - ago >= call->act.start ? now - ago : 0;
}

static void begin_futex(struct tl_call_state *state, struct tl_calling_thread *thread,
                        struct tl_open_call *call) {
    bool may_be_shared = call->flags & TL_CALL_SHARED, is_waiter = call->op == TL_CALL_FUTEX_WAIT;
    call->futex = (struct tl_futex_user){.start = call->act.start,
                                         .address = call->key,
                                         .is_waiter = is_waiter,
                                         .may_be_shared = may_be_shared};
    const struct tl_calling_thread *joined =
        may_be_shared && is_waiter ? tl_caller_by_tid(&state->callers, call->value) : NULL;
    if (may_be_shared && is_waiter && call->value) tl_map_set(&state->joins, call->value, (uintptr_t)call);
    uint64_t place =
        may_be_shared && !(joined && joined->process == thread->process && call->value > 2)
            ? tl_shared_place_of(&state->places, &thread->process->mappings, thread->ids.tid, call->key)
            : 0;
    tl_futex_begin(&state->futexes, &thread->process->futexes, place, &call->futex, call->act, call->value);
}

static void begin_write(struct tl_call_state *state, const struct tl_calling_thread *thread,
                        struct tl_open_call *call, struct tl_bytes data) {
    const struct tl_descriptor *descriptor = call->descriptor;
    if (descriptor && call->op != TL_CALL_IPC) call->channel = descriptor->outbox;
    if (descriptor && data.size && !(call->flags & TL_CALL_HAS_TIME_OUT) && !descriptor->is_tcp) {
        struct tl_address address = tl_address_read(data);
        bool sends_nothing = call->op == TL_CALL_CONNECT && descriptor->description.socket_type == SOCK_DGRAM;
        call->channel =
            sends_nothing ? NULL
                          : tl_channel_at(&state->descriptors, &address, descriptor->description.socket_type);
        if (call->op == TL_CALL_CONNECT) call->address = tl_address_text(&address);
    }
    struct tl_channel *channel = call->channel;
    if (!channel) return;
    /* What lay in a channel before an attach is not known until it is read. */
    call->has_room = call->op == TL_CALL_WRITE && (channel->has_been_read || channel->maker_pid) &&
                     channel->unread_bytes < FEW_UNREAD_BYTES;
    channel->writer_pid = thread->ids.pid;
    tl_channel_begin_write(channel, call->act);
    if (!descriptor || !descriptor->is_tcp) return;
    channel->unanswered_writes += channel->unanswered_writes < UINT8_MAX;
    descriptor->inbox->unanswered_writes = 0;
}

static void hang_up(struct tl_channel *channel, struct tl_act act) {
    channel->earlier_hang_up = channel->hang_up;
    channel->hang_up = act;
}

static void release_lock(struct tl_call_state *state, const struct tl_descriptor *descriptor, uint32_t range,
                         struct tl_act act) {
    struct tl_channel *locks = tl_descriptor_locks(&state->descriptors, descriptor, 0);
    act.end = act.start;
    hang_up(locks, act);
    if (range)
        hang_up(tl_descriptor_locks(&state->descriptors, descriptor, range), act);
    else
        locks->whole_release = act.start;
    if (locks->writer == act.thread) locks->writer = 0;
}

static void close_descriptor(struct tl_call_state *state, const struct tl_descriptor *descriptor,
                             struct tl_act act, uint32_t pid) {
    uint32_t access = descriptor->description.status_flags & O_ACCMODE;
    struct tl_channel *inbox = tl_descriptor_inbox(descriptor);
    if (descriptor->has_locked) release_lock(state, descriptor, 0, act);
    if (descriptor->kind != TL_WAIT_PIPE && !descriptor->is_tcp && !descriptor->is_unix_pair) return;
    if (access != O_RDONLY) hang_up(descriptor->outbox, act);
    if (descriptor->kind == TL_WAIT_SOCKET) descriptor->outbox->closer_pid = pid;
    if (access != O_WRONLY && inbox) inbox->read = act;
}

static void note_signal(struct tl_signals_sent *signals, uint32_t number, struct tl_act act) {
    struct tl_signal_sent *chosen = signals->each;
    for (struct tl_signal_sent *sent = chosen; sent < signals->each + TL_COUNT(signals->each); sent++)
        if (chosen->number != number && (sent->number == number || sent->latest.start < chosen->latest.start))
            chosen = sent;
    bool is_first = chosen->number != number || !chosen->first.thread;
    *chosen = (struct tl_signal_sent){is_first ? act : chosen->first, act, number};
}

static void send_signal(struct tl_call_state *state, const struct tl_open_call *call, struct tl_act act) {
    uint32_t tid = (uint32_t)(call->key >> 32);
    struct tl_calling_thread *thread = tid ? tl_caller_by_tid(&state->callers, tid) : NULL;
    struct tl_calling_process *process = tl_calling_process_by_pid(&state->callers, (uint32_t)call->key);
    if (thread) note_signal(&thread->signals, call->value, act);
    if (!tid && process) note_signal(&process->signals, call->value, act);
    if (!tid && (int32_t)call->key <= 0) note_signal(&state->group_signals, call->value, act);
}

static void end_process(struct tl_call_state *state, const struct tl_calling_thread *thread,
                        struct tl_act act) {
    struct tl_calling_process *parent = tl_calling_process_by_pid(&state->callers, thread->ids.parent_pid);
    thread->process->end = act;
    act.end = UINT64_MAX - 1; /* the kernel goes on for a while */
    if (parent) parent->child_end = act;
    state->ends[state->end_count++ % TL_RECENT_ENDS] =
        (struct tl_process_end){act, thread->ids.pid, thread->ids.parent_pid};
}

static void abandon_all(struct tl_call_state *state, struct tl_calling_thread *thread, uint64_t time,
                        bool is_known) {
    tl_settle_poll(state, thread, NULL);
    TL_EACH_OPEN_CALL(call, thread) abandon(state, thread, call, time, is_known);
}

static void end_waits(struct tl_call_state *state, struct tl_calling_process *process, uint64_t time) {
    process->lacks_waits = true;
    TL_EACH (thread, &state->callers.threads)
        if ((*thread)->process == process) abandon_all(state, *thread, time, false);
}

/* For the calls that have no end. */
static void take_instant(struct tl_call_state *state, const struct tl_calling_thread *thread,
                         const struct tl_open_call *call) {
    struct tl_act act = call->act;
    act.end = act.start;
    struct tl_open_call *join = (void *)(uintptr_t)tl_map_get(&state->joins, thread->ids.tid);
    if (call->op == TL_CALL_HANG_UP && call->descriptor)
        close_descriptor(state, call->descriptor, act, thread->ids.pid);
    if (call->op == TL_CALL_SIGNAL) send_signal(state, call, act);
    if (call->op == TL_CALL_END_THREAD && join && join->act.process == act.process) join->thread_end = act;
    if (call->op == TL_CALL_END_PROCESS) end_process(state, thread, act);
    if (call->op == TL_CALL_END_WAITS) end_waits(state, thread->process, act.start);
}

/* A signal handler's calls lie well below the one that it has interrupted, or on another stack. Any other
 * call shows that the thread has jumped out of that one. */
static bool is_left(const struct tl_open_call *open, const struct tl_open_call *next) {
    uint32_t above = (next->frame + SIGNAL_FRAMES - open->frame) % (1U << TL_CALL_FRAME_BITS);
    return above < STACK_FRAMES || next->op == TL_CALL_END_THREAD || open->began_earlier;
}

static struct tl_open_call *make_room(struct tl_call_state *state, struct tl_calling_thread *thread) {
    struct tl_open_call *oldest = thread->calls;
    for (struct tl_open_call *call = thread->calls; call < thread->calls + TL_MOST_OPEN_CALLS; call++) {
        if (!call->op) return call;
        if (call->act.start < oldest->act.start) oldest = call;
    }
    abandon(state, thread, oldest, thread->time, true);
    return oldest;
}

static void begin_acts(struct tl_call_state *state, struct tl_calling_thread *thread,
                       struct tl_open_call *call, struct tl_bytes data) {
    const struct tl_descriptor *descriptor = call->descriptor;
    call->deadline = deadline_of(state, call, data);
    if (call->op == TL_CALL_FUTEX_WAIT || call->op == TL_CALL_FUTEX_WAKE) begin_futex(state, thread, call);
    if (call->op == TL_CALL_IPC)
        call->channel =
            tl_channel_for(&state->descriptors.channels, TL_CHANNEL_IPC, call->value,
                           descriptor ? descriptor->description.inode : call->key, (struct tl_bytes){0});
    if (descriptor && (call->op == TL_CALL_LOCK_FILE || call->op == TL_CALL_UNLOCK_FILE))
        call->channel = tl_descriptor_locks(&state->descriptors, descriptor, 0);
    if (descriptor && call->op == TL_CALL_UNLOCK_FILE)
        release_lock(state, descriptor, call->value, call->act);
    if (writes(call)) begin_write(state, thread, call, data);
    struct tl_channel *source = source_of(call);
    if (!source || call->op == TL_CALL_PEEK) return;
    source->read = call->act;
    source->reader = call->act.thread;
}

void tl_take_begin(struct tl_call_state *state, struct tl_calling_thread *thread, struct tl_open_call begun,
                   struct tl_bytes data) {
    if (begun.op <= TL_CALL_LAST_ON_DESCRIPTOR ||
        (begun.op == TL_CALL_IPC && begun.value == TL_IPC_POSIX_QUEUE))
        begun.descriptor = tl_descriptor_of(&state->descriptors, begun.key);
    if (begun.op == TL_CALL_COPY) begun.source = tl_descriptor_of(&state->descriptors, begun.value);
    if (begun.op != TL_CALL_IPC) begun.flags &= ~(uint32_t)TL_CALL_GIVES;
    tl_settle_poll(state, thread,
                   begun.op <= TL_CALL_PEEK || begun.op == TL_CALL_ACCEPT ? begun.descriptor : NULL);
    thread->ready_count = 0;
    TL_EACH_OPEN_CALL(open, thread)
    if (is_left(open, &begun)) abandon(state, thread, open, begun.act.start, !open->began_earlier);
    if (!tl_call_has_end(begun.op)) {
        take_instant(state, thread, &begun);
        return;
    }
    struct tl_open_call *call = make_room(state, thread);
    *call = begun;
    thread->open_count++;
    if (tl_records_waits(state, thread)) begin_acts(state, thread, call, data);
}

static struct tl_open_call *latest_call(struct tl_calling_thread *thread) {
    struct tl_open_call *latest = NULL;
    TL_EACH_OPEN_CALL(call, thread)
    if (!latest || call->act.start >= latest->act.start) latest = call;
    return latest;
}

static void take_ready(struct tl_call_state *state, struct tl_calling_thread *thread,
                       const uint64_t words[2]) {
    struct tl_open_call *call = latest_call(thread);
    if (!call) return;
    struct tl_descriptor *descriptor =
        call->op == TL_CALL_EPOLL ? tl_descriptor_behind(&state->descriptors, call->descriptor, words[0])
                                  : tl_descriptor_of(&state->descriptors, words[0]);
    if (call->op <= TL_CALL_SYNC)
        call->is_stale = !descriptor || !call->descriptor ||
                         descriptor->description.inode != call->descriptor->description.inode ||
                         descriptor->description.device != call->descriptor->description.device;
    else if (thread->ready_count < TL_MOST_READY)
        thread->ready[thread->ready_count++] = (struct tl_ready){descriptor, (uint32_t)words[1]};
}

static void take_end(struct tl_call_state *state, struct tl_calling_thread *thread, uint32_t frame,
                     int32_t result) {
    struct tl_open_call *call = NULL;
    TL_EACH_OPEN_CALL(open, thread)
    if (open->frame == frame || open->began_earlier) call = open;
    if (!call) return;
    /* The calls of a handler that has not returned from them have been left too. */
    TL_EACH_OPEN_CALL(open, thread)
    if (open != call && open->act.start > call->act.start) abandon(state, thread, open, thread->time, true);
    call->act.end = TL_MAX(thread->time, call->act.start);
    if (state->records_io) tl_write_io(state, call, result);
    bool is_unsettled = call->op == TL_CALL_EPOLL && result > 0 && thread->ready_count &&
                        !thread->ready[0].descriptor && thread->ready[0].events & POLLIN;
    if (tl_records_waits(state, thread) && is_unsettled)
        thread->unsettled = *call;
    else if (tl_records_waits(state, thread))
        tl_write_ended_wait(state, thread, call, result);
    notice_ready(thread);
    if (tl_records_waits(state, thread)) end_acts(state, thread, call, call->act, result);
    free_call(state, thread, call);
}

void tl_end_caller(struct tl_call_state *state, struct tl_calling_thread *thread, uint64_t time) {
    abandon_all(state, thread, thread->process->end.thread ? thread->process->end.start : time, true);
    tl_caller_remove(&state->callers, thread);
}

static void take_record(struct tl_call_state *state, struct tl_calling_thread *thread, struct tl_slot slot,
                        const uint64_t words[2], struct tl_bytes data) {
    switch (tl_slot_kind(slot)) {
    case TL_SLOT_CALL_BEGIN: {
        struct tl_open_call call = {
            .op = (enum tl_call_op)(words[1] % (1U << TL_CALL_OP_BITS)),
            .flags = (uint32_t)words[1] >> TL_CALL_OP_BITS & ((1U << TL_CALL_FLAG_BITS) - 1),
            .frame = (uint32_t)words[1] >> (TL_CALL_OP_BITS + TL_CALL_FLAG_BITS),
            .value = (uint32_t)(words[1] >> 32),
            .key = words[0],
            .act = {thread->time, UINT64_MAX, thread->ids.thread, thread->ids.process, tl_slot_site(slot)}};
        if (call.op && call.op < TL_CALL_OPS) tl_take_begin(state, thread, call, data);
        break;
    }
    case TL_SLOT_TIMED_END: take_end(state, thread, tl_slot_site(slot), (int32_t)words[0]); break;
    case TL_SLOT_READY: take_ready(state, thread, words); break;
    case TL_SLOT_DESCRIPTOR:
        tl_descriptors_learn(&state->descriptors, thread->ids.pid, tl_slot_site(slot), words, data);
        break;
    case TL_SLOT_PATH: tl_descriptors_learn_path(&state->descriptors, words[0], data); break;
    case TL_SLOT_INTEREST: tl_descriptors_note_interest(&state->descriptors, words); break;
    default: break;
    }
}

bool tl_take_next_record(struct tl_call_state *state, struct tl_calling_thread *thread) {
    const struct tl_slot *slots = thread->slots.items + thread->next;
    size_t left = thread->slots.count - thread->next;
    uint64_t size = 1 + tl_slot_payload(*slots) / TL_SLOT_SIZE, time = tl_slot_time(*slots, state->origin);
    uint32_t kind = size > left ? TL_SLOT_CALLS_LOST : tl_slot_kind(*slots);
    thread->next += TL_MIN(size, left);
    if (kind == TL_SLOT_THREAD_GONE && thread->next == thread->slots.count) {
        tl_end_caller(state, thread, TL_MAX(time - TL_MIN(time, tl_slot_sp(*slots)), thread->time));
        return false;
    }
    if (kind == TL_SLOT_CALLS_LOST || kind == TL_SLOT_THREAD_GONE) {
        abandon_all(state, thread, thread->time, false);
        return true;
    }
    if (!thread->has_begun) tl_caller_takes_numbers(&state->callers, thread);
    thread->time = TL_MAX(time, thread->time);
    if (kind == TL_SLOT_CALL_END)
        take_end(state, thread, tl_slot_site(*slots), (int32_t)tl_slot_sp(*slots));
    else if (kind >= TL_SLOT_FIRST_RECORD)
        take_record(state, thread, *slots, (const uint64_t[]){slots[1].low, slots[1].high},
                    (struct tl_bytes){slots + 2, tl_slot_sp(*slots)});
    return true;
}
