#include "recorder/sources/calls/wakers.h"

#include "core/base/text.h"
#include "recorder/sources/calls/holders.h"
#include "recorder/system/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

enum {
    /* No thread leaves the CPU and comes back in less. */
    SHORTEST_SLEEP_NS = 1000,
    /* A call that nothing is known to have ended is taken to have waited if it is longer than its own work.
     */
    LONGEST_READ_NS = 10000,
    LONGEST_WRITE_NS = 50000,
    /* Another process can make a descriptor block without our seeing it. */
    LONGEST_NONBLOCKING_NS = 1000000,
    LEAST_BUFFER_BYTES = 4096,
    /* A longer time from a wake until the thread runs must be borne out by the kernel's figures. */
    PLAUSIBLE_DELAY_NS = 1000000,
    /* TCP holds a small write back until the one before it is acknowledged, which can take 40 ms. */
    LEAST_HELD_BACK_NS = 5000000,
    /* A process closes its descriptors only after it has given up its memory. */
    LONGEST_TEARDOWN_NS = 20000000,
};

/* A wait, as it is being worked out. */
struct finding {
    struct tl_wait_event wait;
    struct tl_act act; /* that ended it, if any */
    uint64_t held;     /* 0 if it is all the wait */
    enum {
        EXACT,
        NEEDS_PROOF,
        MAY_BE_HELD_BACK,
        UNTIMED
    } timing;          /* how well the act's start tells the wake's */
    uint64_t least_ns; /* to count as a wait if it has no waker */
};

struct inquiry {
    struct tl_call_state *state;
    struct tl_calling_thread *thread;
    uint64_t start, end;
};

static bool is_by_another(const struct inquiry *inquiry, const struct tl_act *act) {
    return act && tl_act_reaches(act, inquiry->start) && act->start <= inquiry->end &&
           act->thread != inquiry->thread->ids.thread;
}

/* Takes the act if it is later than the one found so far. */
static bool prefer(const struct inquiry *inquiry, struct finding *finding, const struct tl_act *act,
                   int timing) {
    if (!is_by_another(inquiry, act) || (finding->act.thread && act->start < finding->act.start))
        return false;
    finding->act = *act;
    finding->timing = timing;
    return true;
}

static bool is_just_before_end(const struct inquiry *inquiry, const struct tl_act *act) {
    uint64_t reach =
        TL_MAX(tl_call_ticks(inquiry->state, LONGEST_TEARDOWN_NS), (inquiry->end - inquiry->start) / 10);
    return act->start + reach >= inquiry->end;
}

#define EACH_RECENT_END(end, state)                                                                          \
    for (const struct tl_process_end *end = (state)->ends;                                                   \
         end < (state)->ends + TL_MIN((state)->end_count, TL_RECENT_ENDS); end++)

/* A channel hangs up when its last holder closes it or ends. Children inherit what their parent has made,
 * or has closed. */
static void find_hang_up(const struct inquiry *inquiry, const struct tl_channel *channel,
                         struct finding *finding) {
    if (prefer(inquiry, finding, &channel->hang_up, NEEDS_PROOF) &&
        channel->earlier_hang_up.start > inquiry->start)
        finding->held = channel->hang_up.start - channel->earlier_hang_up.start;
    EACH_RECENT_END(end, inquiry->state) {
        bool is_heir = (channel->maker_pid && end->parent_pid == channel->maker_pid) ||
                       (channel->closer_pid && end->parent_pid == channel->closer_pid);
        bool has_held = end->pid == channel->writer_pid || is_heir;
        if (has_held && end->act.start >= inquiry->start && is_just_before_end(inquiry, &end->act) &&
            prefer(inquiry, finding, &end->act, UNTIMED))
            finding->held = 0;
    }
}

/* Other threads may lock and unlock other parts of the file meanwhile. */
static void find_unlock(const struct inquiry *inquiry, const struct tl_open_call *call,
                        struct finding *finding) {
    const struct tl_channel *range =
        tl_descriptor_locks(&inquiry->state->descriptors, call->descriptor, call->value);
    bool is_by_range =
        is_by_another(inquiry, &range->hang_up) && range->hang_up.start > call->channel->whole_release;
    find_hang_up(inquiry, is_by_range ? range : call->channel, finding);
}

static void find_child_end(const struct inquiry *inquiry, struct finding *finding) {
    const struct tl_act *end = &inquiry->thread->process->child_end;
    if (is_just_before_end(inquiry, end) && prefer(inquiry, finding, end, UNTIMED))
        finding->wait.kind = TL_WAIT_EXIT;
}

/* `number` is 0 if any signal may have done it. One that has been sent again and again without ending a wait
 * may be blocked or ignored, so it counts only if it is the only one. */
static void find_signal(const struct inquiry *inquiry, uint32_t number, struct finding *finding) {
    struct tl_signals_sent *targets[] = {&inquiry->thread->signals, &inquiry->thread->process->signals,
                                         &inquiry->state->group_signals};
    struct tl_signal_sent *chosen = NULL, *repeated = NULL;
    size_t repeated_count = 0;
    for (size_t i = 0; i < TL_COUNT(targets); i++)
        for (size_t j = 0; j < TL_COUNT(targets[i]->each); j++) {
            struct tl_signal_sent *sent = &targets[i]->each[j];
            if ((number && sent->number != number) || !is_by_another(inquiry, &sent->latest)) continue;
            if (!is_by_another(inquiry, &sent->first)) {
                repeated = sent;
                repeated_count++;
            } else if (prefer(inquiry, finding, &sent->first, NEEDS_PROOF)) {
                chosen = sent;
            }
        }
    if (!chosen && repeated_count == 1 && prefer(inquiry, finding, &repeated->latest, NEEDS_PROOF))
        chosen = repeated;
    if (chosen) {
        chosen->first = (struct tl_act){0};
        finding->wait.kind = TL_WAIT_SIGNAL;
    }
    if (!number || number == SIGCHLD) find_child_end(inquiry, finding);
}

static void find_writer(const struct inquiry *inquiry, const struct tl_channel *channel, bool is_tcp,
                        bool may_have_hung_up, struct finding *finding) {
    const struct tl_act *write = tl_channel_waking_write(channel, inquiry->start);
    int timing = !is_tcp ? EXACT : channel->unanswered_writes > 1 ? MAY_BE_HELD_BACK : NEEDS_PROOF;
    finding->wait.key = channel->key;
    /* A signal handler often passes its signal on through a pipe. */
    if (write && write->thread == inquiry->thread->ids.thread && write->start > inquiry->start)
        find_signal(inquiry, 0, finding);
    else if (!prefer(inquiry, finding, write, timing) && may_have_hung_up)
        find_hang_up(inquiry, channel, finding);
}

static void describe(const struct tl_descriptor *descriptor, bool writes, struct tl_wait_event *wait) {
    if (writes) wait->flags |= TL_WAIT_WRITES;
    if (!descriptor) return;
    const struct tl_channel *channel = writes ? descriptor->outbox : tl_descriptor_inbox(descriptor);
    wait->kind = descriptor->kind;
    wait->key = channel ? channel->key : 0;
    const char *name = descriptor->name;
    bool is_unnamed = !name || tl_starts_with(name, "pipe:") || tl_starts_with(name, "anon_inode:");
    wait->name = is_unnamed ? "" : name;
}

static void find_for_descriptor(const struct inquiry *inquiry, const struct tl_descriptor *descriptor,
                                bool writes, bool may_have_hung_up, struct finding *finding) {
    const struct tl_channel *inbox = tl_descriptor_inbox(descriptor);
    if (descriptor->kind == TL_WAIT_SIGNAL)
        find_signal(inquiry, 0, finding);
    else if (descriptor->kind == TL_WAIT_EXIT)
        find_child_end(inquiry, finding);
    else if (descriptor->kind == TL_WAIT_SLEEP)
        finding->wait.outcome = TL_WAIT_TIMED_OUT;
    else if (writes && descriptor->outbox)
        prefer(inquiry, finding, &descriptor->outbox->read, descriptor->is_tcp ? UNTIMED : NEEDS_PROOF);
    else if (!writes && inbox)
        find_writer(inquiry, inbox, descriptor->is_tcp, may_have_hung_up, finding);
}

/* Of several descriptors, the one that was ready first has ended the poll. */
static void find_for_poll(const struct inquiry *inquiry, struct finding *finding) {
    struct finding plain = *finding;
    const struct tl_calling_thread *thread = inquiry->thread;
    for (const struct tl_ready *ready = thread->ready; ready < thread->ready + thread->ready_count; ready++) {
        struct finding other = plain;
        bool writes = ready->events & POLLOUT && !(ready->events & POLLIN);
        other.wait.kind = TL_WAIT_OTHER;
        describe(ready->descriptor, writes, &other.wait);
        if (ready->descriptor) find_for_descriptor(inquiry, ready->descriptor, writes, true, &other);
        if (ready == thread->ready ||
            (other.act.thread && (!finding->act.thread || other.act.start < finding->act.start)))
            *finding = other;
    }
}

static void find_for_futex(const struct inquiry *inquiry, const struct tl_open_call *call,
                           struct finding *finding) {
    bool is_stray = false;
    struct tl_futex_wake wake = tl_futex_claim(&inquiry->state->futexes, &call->futex, &is_stray);
    if (is_stray) finding->wait.flags |= TL_WAIT_SHARED;
    finding->act = wake.act;
    finding->held = wake.held;
    if (!wake.act.thread && prefer(inquiry, finding, &call->thread_end, EXACT))
        finding->wait.kind = TL_WAIT_EXIT;
}

/* A child that is killed, or that has no agent, has no act of its own. */
static void find_child(const struct inquiry *inquiry, uint32_t pid, struct finding *finding) {
    finding->wait.key = pid;
    EACH_RECENT_END(end, inquiry->state)
    if (end->pid == pid && is_just_before_end(inquiry, &end->act))
        prefer(inquiry, finding, &end->act, UNTIMED);
    if (!finding->act.thread &&
        inquiry->end - inquiry->start >= tl_call_ticks(inquiry->state, finding->least_ns))
        finding->wait.waker = tl_main_thread_of(inquiry->state, pid, inquiry->end);
}

/* What is known of the wait before it ends. */
static struct finding first_finding(const struct tl_open_call *call) {
    static const uint8_t kinds[TL_CALL_OPS] = {
        [TL_CALL_SYNC] = TL_WAIT_SYNC,        [TL_CALL_LOCK_FILE] = TL_WAIT_FILE_LOCK,
        [TL_CALL_CHANGE_FILE] = TL_WAIT_FILE, [TL_CALL_EPOLL] = TL_WAIT_POLL,
        [TL_CALL_POLL] = TL_WAIT_POLL,        [TL_CALL_FUTEX_WAIT] = TL_WAIT_FUTEX,
        [TL_CALL_SLEEP] = TL_WAIT_SLEEP,      [TL_CALL_AWAIT_SIGNAL] = TL_WAIT_SIGNAL,
        [TL_CALL_AWAIT_CHILD] = TL_WAIT_EXIT, [TL_CALL_IPC] = TL_WAIT_IPC,
        [TL_CALL_CONNECT] = TL_WAIT_SOCKET,   [TL_CALL_ACCEPT] = TL_WAIT_SOCKET};
    bool writes = call->op == TL_CALL_WRITE || call->op == TL_CALL_COPY || call->op == TL_CALL_CONNECT ||
                  call->flags & TL_CALL_GIVES;
    struct finding finding = {.wait = {.stack = call->act.stack, .name = ""}};
    struct tl_wait_event *wait = &finding.wait;
    describe(call->op == TL_CALL_EPOLL ? NULL : call->descriptor, writes, wait);
    if (kinds[call->op]) wait->kind = kinds[call->op];
    if (call->is_join) wait->kind = TL_WAIT_EXIT;
    if (call->channel) wait->key = call->channel->key;
    if (call->address) wait->name = call->address;
    if (call->futex.futex) wait->key = tl_futex_key(&call->futex);
    if (call->futex.futex && wait->key != call->key) wait->flags |= TL_WAIT_SHARED;
    if (wait->kind == TL_WAIT_POLL) wait->flags |= TL_WAIT_POLLS;
    if (call->op == TL_CALL_ACCEPT) wait->flags |= TL_WAIT_ACCEPTS;
    if (call->began_earlier) wait->flags |= TL_WAIT_BEGAN_EARLIER;
    bool is_slow = (writes && wait->kind != TL_WAIT_FILE) || call->op == TL_CALL_AWAIT_CHILD ||
                   call->op == TL_CALL_CHANGE_FILE || call->op == TL_CALL_ACCEPT;
    finding.least_ns = is_slow ? LONGEST_WRITE_NS : LONGEST_READ_NS;
    return finding;
}

static bool is_time_out(const struct tl_open_call *call, int32_t result) {
    switch (call->op) {
    case TL_CALL_POLL:
    case TL_CALL_EPOLL:
    case TL_CALL_SLEEP: return !result;
    default: return result == -ETIMEDOUT || result == -EAGAIN;
    }
}

static void find_waker(const struct inquiry *inquiry, const struct tl_open_call *call, int32_t result,
                       struct finding *finding) {
    const struct tl_descriptor *descriptor = call->descriptor;
    switch (call->op) {
    case TL_CALL_READ:
    case TL_CALL_PEEK:
    case TL_CALL_ACCEPT:
        if (descriptor) find_for_descriptor(inquiry, descriptor, false, result <= 0, finding);
        break;
    case TL_CALL_COPY:
        if (call->source) find_for_descriptor(inquiry, call->source, false, !result, finding);
        if (finding->act.thread) describe(call->source, false, &finding->wait);
        if (descriptor && !finding->act.thread)
            find_for_descriptor(inquiry, descriptor, true, false, finding);
        break;
    case TL_CALL_WRITE:
        if (call->channel)
            prefer(inquiry, finding, &call->channel->read,
                   descriptor && descriptor->is_tcp ? UNTIMED : NEEDS_PROOF);
        break;
    case TL_CALL_IPC:
        if (call->flags & TL_CALL_GIVES)
            prefer(inquiry, finding, &call->channel->read, NEEDS_PROOF);
        else
            find_writer(inquiry, call->channel, false, false, finding);
        break;
    case TL_CALL_LOCK_FILE:
        if (call->channel && !result) find_unlock(inquiry, call, finding);
        break;
    case TL_CALL_POLL:
    case TL_CALL_EPOLL: find_for_poll(inquiry, finding); break;
    case TL_CALL_FUTEX_WAIT:
        if (!result) find_for_futex(inquiry, call, finding);
        break;
    case TL_CALL_AWAIT_SIGNAL: find_signal(inquiry, (uint32_t)TL_MAX(result, 0), finding); break;
    case TL_CALL_AWAIT_CHILD:
        if (result > 0) find_child(inquiry, (uint32_t)result, finding);
        break;
    default: break;
    }
}

/* Whether the thread may have been in the run queue for that long since this was last asked. Without a
 * figure, the answer is `otherwise`. */
static bool was_queued(const struct inquiry *inquiry, uint64_t ticks, bool otherwise) {
    struct tl_calling_thread *thread = inquiry->thread;
    struct tl_call_state *state = inquiry->state;
    char text[96];
    int64_t numbers[2];
    /* The figure runs ahead of the calls, so one reading serves a whole round. */
    if (thread->run_delay_read_at != state->clock.ticks) {
        if (!tl_proc_read(NULL, text, sizeof text, "/proc/%u/task/%u/schedstat", thread->ids.pid,
                          thread->ids.tid))
            return otherwise;
        tl_proc_numbers(text, numbers, TL_COUNT(numbers));
        if (inquiry->start > thread->run_delay_read_at) thread->earlier_run_delay_ns = thread->run_delay_ns;
        thread->run_delay_ns = (uint64_t)numbers[1];
        thread->run_delay_read_at = state->clock.ticks;
    }
    return tl_call_ticks(state, thread->run_delay_ns - thread->earlier_run_delay_ns) >= ticks / 2;
}

/* Sets how late the thread ran, or drops an act that cannot have been the wake. */
static void time_wake(const struct inquiry *inquiry, struct finding *finding) {
    uint64_t late = inquiry->end - TL_MIN(finding->act.start, inquiry->end);
    if (finding->timing == UNTIMED || finding->act.start < inquiry->start) return;
    bool is_plausible = finding->timing == EXACT || late < tl_call_ticks(inquiry->state, PLAUSIBLE_DELAY_NS);
    bool is_held_back =
        finding->timing == MAY_BE_HELD_BACK && late >= tl_call_ticks(inquiry->state, LEAST_HELD_BACK_NS);
    bool is_near_end = 2 * late <= inquiry->end - inquiry->start;
    bool is_likely = finding->wait.kind != TL_WAIT_SIGNAL || is_near_end;
    if (is_plausible || (!is_held_back && was_queued(inquiry, late, is_likely))) finding->wait.late = late;
    /* Whatever became of a write, the wait until it was made is the writer's. */
    else if (finding->timing != MAY_BE_HELD_BACK || !is_near_end)
        finding->act = (struct tl_act){0};
}

static bool is_nonblocking(const struct tl_open_call *call) {
    bool heeds_flag = call->op <= TL_CALL_CONNECT && call->op != TL_CALL_SYNC && call->descriptor;
    return call->flags & TL_CALL_NEVER_WAITS ||
           (heeds_flag && call->descriptor->description.status_flags & O_NONBLOCK);
}

static bool can_wait(const struct tl_open_call *call) {
    return call->op != TL_CALL_FUTEX_WAKE && call->op != TL_CALL_UNLOCK_FILE &&
           !(call->flags & TL_CALL_NEVER_WAITS);
}

static bool has_waited(const struct inquiry *inquiry, const struct tl_open_call *call,
                       const struct finding *finding) {
    bool was_woken = finding->act.thread && (finding->act.start >= inquiry->start || call->futex.futex);
    if (is_nonblocking(call)) return was_woken;
    return was_woken || inquiry->end - inquiry->start >= tl_call_ticks(inquiry->state, finding->least_ns);
}

static void write_wait(struct tl_call_state *state, const struct tl_open_call *call,
                       const struct tl_wait_event *wait, uint64_t end) {
    struct tl_event event = {TL_EVENT_WAIT,
                             call->act.process,
                             call->act.thread,
                             call->act.start,
                             end - TL_MIN(end, call->act.start),
                             .wait = *wait};
    tl_call_events_add(&state->events, &event);
    /* The address is freed with the call. */
    if (call->address) tl_call_events_flush(&state->events);
}

static void write_wake(const struct inquiry *inquiry, const struct finding *finding) {
    const struct tl_act *act = &finding->act;
    const struct tl_wait_event *wait = &finding->wait;
    uint64_t time = TL_MIN(TL_MAX(act->start, inquiry->start), inquiry->end);
    struct tl_event event = {TL_EVENT_WAKE,
                             act->process,
                             act->thread,
                             time,
                             inquiry->end - time,
                             .wake = {wait->kind, wait->flags, wait->key, act->stack,
                                      inquiry->thread->ids.thread,
                                      finding->held ? finding->held : time - inquiry->start}};
    tl_call_events_add(&inquiry->state->events, &event);
}

void tl_write_ended_wait(struct tl_call_state *state, struct tl_calling_thread *thread,
                         const struct tl_open_call *call, int32_t result) {
    struct inquiry inquiry = {state, thread, call->act.start, call->act.end};
    uint64_t shortest_ns = is_nonblocking(call) ? LONGEST_NONBLOCKING_NS : SHORTEST_SLEEP_NS;
    if (call->op == TL_CALL_FUTEX_WAIT && !result) shortest_ns = 0;
    if (!can_wait(call) || inquiry.end - inquiry.start < tl_call_ticks(state, shortest_ns) ||
        (!call->is_written && ((call->op == TL_CALL_FUTEX_WAIT && result == -EAGAIN) ||
                               (call->has_room && result >= 0 && result <= LEAST_BUFFER_BYTES))))
        return;
    struct finding finding = first_finding(call);
    if (is_time_out(call, result)) {
        finding.wait.outcome = TL_WAIT_TIMED_OUT;
        if (call->deadline)
            finding.wait.late = inquiry.end - TL_MIN(TL_MAX(call->deadline, inquiry.start), inquiry.end);
    } else if (result == -EINTR) {
        finding.wait.outcome = TL_WAIT_INTERRUPTED;
        /* Other calls are made again, so their wait goes on whoever sent the signal. */
        if (call->op == TL_CALL_AWAIT_SIGNAL || finding.wait.flags & TL_WAIT_POLLS)
            find_signal(&inquiry, 0, &finding);
    } else {
        find_waker(&inquiry, call, result, &finding);
    }
    /* A peer that has acted is in the capture, even if that act was not the wake. */
    if (finding.act.thread && finding.wait.kind == TL_WAIT_SOCKET) finding.wait.name = "";
    if (finding.act.thread) time_wake(&inquiry, &finding);
    if (!call->is_written && !has_waited(&inquiry, call, &finding)) return;
    if (finding.act.thread) {
        finding.wait.waker = finding.act.thread;
        write_wake(&inquiry, &finding);
    }
    write_wait(state, call, &finding.wait, inquiry.end);
}

void tl_write_open_wait(struct tl_call_state *state, const struct tl_calling_thread *thread,
                        const struct tl_open_call *call, enum tl_wait_outcome outcome, uint64_t time) {
    if (!can_wait(call) || (is_nonblocking(call) && !call->is_written && outcome != TL_WAIT_ONGOING)) return;
    struct tl_wait_event wait = first_finding(call).wait;
    wait.outcome = outcome;
    wait.waker = tl_holder_of(state, thread, call);
    write_wait(state, call, &wait, time);
}
