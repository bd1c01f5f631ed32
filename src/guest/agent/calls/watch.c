#include "guest/agent/calls/watch.h"

#include "core/base/syscall.h"
#include "core/protocol/system_calls.h"
#include "core/ring/fixed_state.h"
#include "guest/agent/calls/descriptors.h"
#include "guest/agent/calls/open_call.h"
#include "guest/agent/calls/pid_namespace.h"
#include "guest/agent/calls/polls.h"
#include "guest/agent/calls/registers.h"
#include "guest/agent/calls/thread_pointers.h"
#include "guest/agent/stacks/numbers.h"

#include <linux/close_range.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/sem.h>

/* A call on a file that takes this long may have waited, and so deserves the file's path. */
enum { SLOW_FILE_MICROSECONDS = 5 };

/* The thread's latest call. A signal handler's calls replace it, and then only its end is recorded. */
static __thread struct tl_packed_call latest __attribute__((tls_model("initial-exec")));

static bool records_io;
static uint32_t slow_file_ticks;

void tl_watch_start(const struct tl_arena_view *view, bool is_cramped) {
    records_io = view->arena->wraps & TL_WRAP_IO;
    uint64_t ticks_per_ms = view->clock == TL_CLOCK_CYCLES ? tl_cycles_per_ms() : TL_NS_PER_MS;
    slow_file_ticks = (uint32_t)(ticks_per_ms * SLOW_FILE_MICROSECONDS / 1000);
    if (tl_descriptors_start(is_cramped)) tl_thread_pointers_start(view->arena);
}

/* A child of vfork writes to its parent's ring, and must not be the one to open it. The kernel gives such a
 * child no robust list. */
static bool is_child_of_vfork(void) {
    void *list = NULL;
    size_t size = 0;
    if (!tl_ring_begin_asking()) return false;
    bool is_child = tl_ring_current() ? TL_SYSCALL(getpid, 0) != tl_ring_fixed_state.process.pid
                                      : !TL_SYSCALL(get_robust_list, 0, (long)&list, (long)&size) && !list;
    tl_ring_end_asking();
    return is_child;
}

/* Such a child opens, closes and ends. */
static bool is_to_be_told(enum tl_call_op op) {
    bool is_seldom = op == TL_CALL_HANG_UP || op == TL_CALL_CHANGE_FILE;
    return !((op == TL_CALL_END_PROCESS || (is_seldom && !tl_ring_current())) && is_child_of_vfork());
}

static bool is_changing(enum tl_call_effect effect) {
    return effect >= TL_EFFECT_CLOSES && effect <= TL_EFFECT_CLOSES_RANGE;
}

static enum tl_call_effect effect_of(uint32_t number, const long *arguments) {
    enum tl_call_effect effect = tl_call_traits_of(number).effect;
    int command = (int)arguments[1];
    switch (number) {
    case SYS_fcntl:
        if (command == F_SETFL) return TL_EFFECT_ALTERS;
        return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? effect : TL_EFFECT_NONE;
    case SYS_ioctl: return command == FIONBIO ? effect : TL_EFFECT_NONE;
    case SYS_close: return (int)arguments[0] >= 0 ? effect : TL_EFFECT_NONE;
    case SYS_dup2:
    case SYS_dup3: return command >= 0 ? effect : TL_EFFECT_NONE;
    case SYS_unshare: return arguments[0] & CLONE_FILES ? effect : TL_EFFECT_NONE;
    case SYS_close_range: return arguments[2] & CLOSE_RANGE_UNSHARE ? TL_EFFECT_UNSHARES : effect;
    default: return effect;
    }
}

/* Does what must precede the call, and keeps the arguments that are needed after it. */
__attribute__((noinline)) static struct tl_watched_call
prepare_effect(struct tl_arena *arena, uint32_t number, const long *arguments, struct tl_watched_call open) {
    enum tl_call_effect effect = effect_of(number, arguments);
    open.effect = effect;
    open.pointer = (uint64_t)arguments[0];
    switch (effect) {
    case TL_EFFECT_CLOSES_RANGE: open.pointer = (uint64_t)TL_EVERY_DESCRIPTOR; break;
    /* From here on, one number may mean different things to two threads. */
    case TL_EFFECT_UNSHARES: tl_descriptor_begin_change(TL_EVERY_DESCRIPTOR); break;
    case TL_EFFECT_OPENS_SOCKETS: open.pointer = (uint64_t)arguments[3]; break;
    case TL_EFFECT_SETS_INTEREST: tl_tell_interest(arena, arguments); break;
    case TL_EFFECT_FILLS_POLL: open.number = (uint32_t)arguments[1]; break;
    case TL_EFFECT_FILLS_SELECT:
        open.number = (uint32_t)arguments[0];
        open.pointer = (uint64_t)arguments[1];
        open.second_pointer = (uint64_t)arguments[2];
        break;
    case TL_EFFECT_REPLACES:
    case TL_EFFECT_FILLS_EPOLL:
    case TL_EFFECT_FILLS_MESSAGES: open.pointer = (uint64_t)arguments[1]; break;
    case TL_EFFECT_FILLS_CHILD: open.pointer = (uint64_t)arguments[2]; break;
    default: break;
    }
    if (is_changing(effect)) tl_descriptor_begin_change((int)open.pointer);
    return open;
}

/* What a begin carries besides its two words. */
struct extra {
    uint32_t size;
    union {
        uint64_t ns;
        uint8_t address[TL_LONGEST_ADDRESS];
    };
};

static void read_time_out(uint32_t number, struct tl_system_call *call, struct extra *extra) {
    struct timespec time;
    if (!tl_stack_peek(&time, call->time_out, sizeof time) ||
        (uint64_t)time.tv_sec >= UINT64_MAX / TL_NS_PER_S / 2)
        return;
    extra->ns =
        (uint64_t)time.tv_sec * TL_NS_PER_S + (uint64_t)time.tv_nsec * (number == SYS_select ? 1000 : 1);
    extra->size = sizeof extra->ns;
    call->flags |= TL_CALL_HAS_TIME_OUT;
    if (!extra->ns && (call->op == TL_CALL_POLL || call->op == TL_CALL_EPOLL)) call->op = TL_CALL_IGNORED;
}

static void read_destination(uint32_t number, const long *arguments, struct extra *extra) {
    struct {
        uint64_t address;
        socklen_t size;
    } name = {(uint64_t)arguments[4], (socklen_t)arguments[5]};
    if (number == SYS_connect) name.address = (uint64_t)arguments[1], name.size = (socklen_t)arguments[2];
    /* A struct msghdr begins with those two. */
    if ((number == SYS_sendmsg || number == SYS_sendmmsg) &&
        !tl_stack_peek(&name, (uint64_t)arguments[1], sizeof name))
        return;
    size_t size = TL_MIN(name.size, sizeof extra->address);
    if (name.address && size && tl_stack_peek(extra->address, name.address, size))
        extra->size = (uint32_t)size;
}

/* Adds what only the program's memory says of the call. */
__attribute__((noinline)) static void read_memory(uint32_t number, const long *arguments,
                                                  struct tl_system_call *call, struct extra *extra) {
    struct flock lock;
    struct sembuf change;
    if (call->time_out) read_time_out(number, call, extra);
    if (call->op == TL_CALL_WRITE || call->op == TL_CALL_CONNECT) read_destination(number, arguments, extra);
    if (number == SYS_fcntl && tl_stack_peek(&lock, (uint64_t)arguments[2], sizeof lock)) {
        if (lock.l_type == F_UNLCK) call->op = TL_CALL_UNLOCK_FILE;
        if (lock.l_whence == SEEK_SET && lock.l_len > 0) call->value = (uint32_t)lock.l_start + 1;
    }
    if (call->op != TL_CALL_IPC || call->value != TL_IPC_SEMAPHORES ||
        !tl_stack_peek(&change, (uint64_t)arguments[1], sizeof change))
        return;
    call->key |= (uint64_t)change.sem_num << 32;
    if (change.sem_op > 0) call->flags |= TL_CALL_GIVES;
}

TL_ALWAYS_INLINE bool needs_memory(uint32_t number, const long *arguments,
                                   const struct tl_system_call *call) {
    return call->time_out || (number == SYS_sendto && arguments[4]) || number == SYS_sendmsg ||
           number == SYS_sendmmsg || number == SYS_connect || number == SYS_fcntl || call->op == TL_CALL_IPC;
}

static enum tl_curiosity curiosity_for(enum tl_call_op op) {
    if (op == TL_CALL_HANG_UP) return TL_WANT_STREAM;
    return records_io || op == TL_CALL_SYNC || op == TL_CALL_LOCK_FILE ? TL_WANT_PATH : TL_WANT_IDENTITY;
}

TL_ALWAYS_INLINE void find_descriptors(struct tl_arena *arena, struct tl_system_call *call,
                                       struct tl_watched_call *open) {
    open->fd = call->fd;
    open->checks_descriptor = records_io && call->op <= TL_CALL_SYNC;
    if (open->checks_descriptor) open->mark = tl_descriptor_stamp(call->fd);
    struct tl_described described = tl_descriptor_find(arena, call->fd, curiosity_for(call->op));
    call->key = described.number;
    open->number = described.number;
    open->lacks_path = described.lacks_path;
    if (call->op == TL_CALL_COPY)
        call->value = tl_descriptor_find(arena, call->source_fd, curiosity_for(call->op)).number;
}

TL_ALWAYS_INLINE void tell_begin(struct tl_arena *arena, struct tl_tap *tap, uint32_t number,
                                 const long *arguments, struct tl_watched_call *open) {
    struct tl_system_call call = tl_call_read(number, arguments);
    struct extra extra;
    extra.size = 0;
    /* The slow paths work on copies, so that the originals can stay in registers. */
    if (call.op && TL_UNLIKELY(needs_memory(number, arguments, &call))) {
        struct tl_system_call copy = call;
        read_memory(number, arguments, &copy, &extra);
        call.op = copy.op, call.flags = copy.flags, call.value = copy.value, call.key = copy.key;
    }
    if (!call.op || !is_to_be_told(call.op)) return;
    if (call.fd != TL_NO_DESCRIPTOR) find_descriptors(arena, &call, open);
    if (call.op == TL_CALL_HANG_UP && !call.key) return;
    tap->target++; /* a walk starts just before a return address */
    struct tl_walk_start start = tl_tap_walk_start(tap);
    uint32_t stack = call.op == TL_CALL_END_THREAD ? 0 : tl_stack_of_system_call(&start);
    struct tl_raw_event event = {
        TL_TAG((uint32_t)TL_SLOT_CALL_BEGIN, stack), extra.size,
        .words = {call.key, tl_call_word(call.op, call.flags, open->frame, call.value)}, .data = &extra.ns};
    struct tl_port port = tl_ring_port();
    uint64_t time = tl_port_put_record(&port, &event);
    if (TL_UNLIKELY(!time)) {
        tl_ring_write_event(&event);
        time = tl_ring_now();
    }
    if (open->lacks_path) open->mark = (uint32_t)time;
    open->has_end = tl_call_has_end(call.op);
}

/* NULL if this process's calls are not recorded. */
TL_ALWAYS_INLINE const struct tl_arena_view *arena_for_calls(void) {
    const struct tl_arena_view *view = tl_ring_writes_inline() ? &tl_ring_fixed_state.view : tl_ring_arena();
    return view && tl_pid_namespace_allows_watching(view) ? view : NULL;
}

TL_ALWAYS_INLINE void begin_call(struct tl_tap *tap, uint32_t number) {
    long arguments[6];
    tl_tap_arguments(tap, arguments);
    struct tl_watched_call open = {.frame = tl_call_frame(tl_tap_sp(tap))};
    const struct tl_arena_view *view = tl_call_is_watched(number) ? arena_for_calls() : NULL;
    if (view) {
        if (tl_call_traits_of(number).op) tell_begin(view->arena, tap, number, arguments, &open);
        if (tl_call_traits_of(number).effect) open = prepare_effect(view->arena, number, arguments, open);
    }
    /* The call that this one replaces was interrupted or left, and will not end its change. */
    struct tl_watched_call replaced = tl_call_unpack(latest);
    struct tl_packed_call packed = tl_call_pack(&open);
    /* The summary goes first: if a signal handler comes now, it clears that, and the rest is not believed. */
    latest.summary = packed.summary;
    atomic_signal_fence(memory_order_seq_cst);
    latest.words[0] = packed.words[0];
    latest.words[1] = packed.words[1];
    if (TL_UNLIKELY(is_changing(replaced.effect))) tl_descriptor_end_change((int)replaced.pointer);
}

__attribute__((noinline)) static void before_any_call(struct tl_tap *tap, uint32_t number) {
    begin_call(tap, number);
}

/* The commonest calls each get a copy, from which the compiler drops all that is for others. */
__attribute__((noinline)) static void before_call(struct tl_tap *tap) {
    uint32_t number = tl_tap_call_number(tap);
    if (number == SYS_read)
        begin_call(tap, SYS_read);
    else if (number == SYS_write)
        begin_call(tap, SYS_write);
    else if (number == SYS_futex)
        begin_call(tap, SYS_futex);
    else
        before_any_call(tap, number);
}

static void introduce_two(struct tl_arena *arena, const int *fds, bool are_peers) {
    uint32_t first = tl_descriptor_introduce(arena, fds[0], 0);
    tl_descriptor_introduce(arena, fds[1], are_peers ? first : 0);
}

static long bytes_of_messages(const struct mmsghdr *messages, long count) {
    long bytes = 0;
    for (long i = 0; i < count; i++) bytes += messages[i].msg_len;
    return TL_MIN(bytes, INT32_MAX);
}

/* For a call that has succeeded. Returns the result as the recorder wants it. */
static long finish_effect(struct tl_arena *arena, const struct tl_watched_call *open, long result) {
    const void *pointer = (const void *)open->pointer;
    bool has_ready = result && open->has_end;
    switch ((enum tl_call_effect)open->effect) {
    /* The new descriptor's number may last have been closed by an inline system call, which we do not see. */
    case TL_EFFECT_OPENS: tl_descriptor_forget((int)result); break;
    case TL_EFFECT_DUPLICATES: tl_descriptor_duplicate(arena, (int)open->pointer, (int)result); break;
    case TL_EFFECT_OPENS_EVENTFD: tl_descriptor_introduce(arena, (int)result, 0); break;
    case TL_EFFECT_OPENS_PIPE: introduce_two(arena, pointer, false); break;
    case TL_EFFECT_OPENS_SOCKETS: introduce_two(arena, pointer, true); break;
    case TL_EFFECT_FILLS_POLL:
        if (has_ready) tl_tell_ready_of_poll(arena, pointer, open->number, result);
        break;
    case TL_EFFECT_FILLS_SELECT:
        if (has_ready)
            tl_tell_ready_of_select(arena, pointer, (const void *)open->second_pointer, open->number, result);
        break;
    case TL_EFFECT_FILLS_EPOLL:
        if (has_ready) tl_tell_ready_of_epoll(pointer);
        break;
    case TL_EFFECT_FILLS_MESSAGES: return bytes_of_messages(pointer, result);
    case TL_EFFECT_FILLS_CHILD: return pointer ? ((const siginfo_t *)pointer)->si_pid : 0;
    default: break;
    }
    return result;
}

__attribute__((noinline)) static long finish(const struct tl_watched_call *open, long result) {
    enum tl_call_effect effect = open->effect;
    if (is_changing(effect)) tl_descriptor_end_change((int)open->pointer);
    /* A connect that fails may still go on. */
    if (effect == TL_EFFECT_ALTERS && (int)open->pointer >= 0) tl_descriptor_forget((int)open->pointer);
    const struct tl_arena_view *view = tl_ring_arena();
    if (!view) return result;
    if (open->checks_descriptor && (!open->mark || open->mark != tl_descriptor_stamp(open->fd)))
        tl_tell_ready(tl_descriptor_find(view->arena, open->fd, TL_WANT_PATH).number, 0);
    return effect && result >= 0 ? finish_effect(view->arena, open, result) : result;
}

/* The end is a record, so that one reading of the clock serves it and the question of the path. */
static void end_file_call(const struct tl_watched_call *open, long result) {
    struct tl_raw_event event = {TL_TAG((uint32_t)TL_SLOT_TIMED_END, (uint32_t)open->frame),
                                 .time = tl_ring_now(), .words = {(uint32_t)result}};
    const struct tl_arena_view *view =
        (uint32_t)event.time - open->mark >= slow_file_ticks ? tl_ring_arena() : NULL;
    if (view) {
        tl_descriptor_add_path(view->arena, open->fd, open->number);
        event.time = 0;
    }
    tl_ring_send_record(&event);
}

TL_ALWAYS_INLINE void tell_end(uint32_t frame, long result) {
    uint32_t tag = TL_TAG((uint32_t)TL_SLOT_CALL_END, frame);
    struct tl_port port = tl_ring_port();
    if (TL_UNLIKELY(!tl_port_put(&port, tag, (uint32_t)result))) tl_ring_write(tag, (uint32_t)result);
}

__attribute__((noinline)) static void after_any_call(uint32_t frame, long result) {
    struct tl_packed_call packed = {.words = {latest.words[0], latest.words[1]}};
    atomic_signal_fence(memory_order_seq_cst);
    /* A handler that has come meanwhile has cleared the summary. */
    packed.summary = latest.summary;
    latest.summary = 0;
    struct tl_watched_call open = tl_call_unpack(packed);
    if (open.frame != frame) {
        if (arena_for_calls()) tell_end(frame, result);
        return;
    }
    if (open.effect || open.checks_descriptor) result = finish(&open, result);
    if (open.has_end && open.lacks_path)
        end_file_call(&open, result);
    else if (open.has_end)
        tell_end(frame, result);
}

TL_ALWAYS_INLINE void after_call(const struct tl_tap *tap) {
    uint32_t frame = tl_call_frame(tl_tap_sp(tap));
    if (TL_UNLIKELY(!tl_call_needs_only_end(latest.summary, frame))) {
        after_any_call(frame, (long)tl_tap_result(tap));
        return;
    }
    latest.summary = 0;
    tell_end(frame, (long)tl_tap_result(tap));
}

void tl_watch_system_call(struct tl_tap *tap) {
    if (TL_UNLIKELY(!tl_thread_pointer_is_trusted())) return;
    if (tap->tag & TL_PROBE_AFTER)
        after_call(tap);
    else
        before_call(tap);
}
