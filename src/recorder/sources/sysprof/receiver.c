/* Each of the program's threads asks for a ring and waits for the answer, which a thread of ours gives at
 * once. If we stop or die, the socket's end answers instead. */
#include "recorder/sources/sysprof/receiver.h"

#include "core/base/array.h"
#include "core/base/syscall.h"
#include "core/ingest/sysprof_notes.h"
#include "recorder/sources/sysprof/ring.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    REQUEST_SIZE = sizeof "CreatRing",
    MAX_SENDERS = 1024,
    FRAMES_PER_LOCK = 256,
    BUSY_POLL_MS = 1,
    POLL_MS = 5,
};

struct sender {
    struct tl_sysprof_ring ring;
    struct tl_buffer frames; /* copied out, and not yet written */
    size_t foreseen, ready;  /* how many of those bytes were looked at by this round, and by the last */
    uint32_t serial;
    int32_t pid; /* as its first frame says */
    bool has_ended;
};

struct receiver {
    struct tl_sink *sink;
    int socket;
    size_t request_bytes;
    bool has_thread, is_hung_up;
    atomic_bool stopping;
    pthread_t thread;
    struct tl_syscap_notes notes;
    TL_ARRAY(struct sender) senders;
    uint32_t serials;
};

static void warn(struct receiver *receiver, const char *text) {
    tl_sink_lock(receiver->sink);
    tl_sink_warn(receiver->sink, text);
    tl_sink_unlock(receiver->sink);
}

static void answer(struct receiver *receiver) {
    struct sender sender = {.serial = ++receiver->serials};
    int fd = receiver->senders.count < MAX_SENDERS ? tl_sysprof_ring_open(&sender.ring) : -1;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.bytes = {0}};
    control.header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    bool is_sent = fd >= 0 && sendmsg(receiver->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
    if (fd >= 0) close(fd);
    if (is_sent) {
        TL_PUSH(&receiver->senders, sender);
        return;
    }
    if (fd >= 0) tl_sysprof_ring_close(&sender.ring);
    warn(receiver,
         "some threads got no ring for Sysprof's collector, so their marks, counters and logs are missing");
    /* A bare byte is a refusal. If not even that can be sent, the end of the stream refuses all. */
    if (send(receiver->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) shutdown(receiver->socket, SHUT_RDWR);
}

static void take_requests(struct receiver *receiver) {
    char bytes[64 * REQUEST_SIZE];
    ssize_t size = recv(receiver->socket, bytes, sizeof bytes, MSG_DONTWAIT);
    receiver->is_hung_up = size == 0 || (size < 0 && errno != EAGAIN);
    receiver->request_bytes += (size_t)TL_MAX(size, 0);
    for (; receiver->request_bytes >= REQUEST_SIZE; receiver->request_bytes -= REQUEST_SIZE) answer(receiver);
}

static bool take_frame(const struct sender *sender, size_t *offset, struct tl_syscap_frame *frame) {
    size_t left = sender->frames.size - *offset;
    const uint8_t *bytes = sender->frames.bytes + *offset;
    size_t size = left >= TL_SYSCAP_MIN_FRAME ? tl_syscap_frame_size(bytes, false) : 0;
    if (!size || size > left || !tl_syscap_decode((struct tl_bytes){bytes, size}, false, frame)) return false;
    *offset += size;
    return true;
}

static struct tl_syscap_scope scope_of(const struct sender *sender) {
    return (struct tl_syscap_scope){sender->serial, (uint32_t)sender->pid};
}

/* Times are held to the past, so that a wrong one cannot stretch the capture. Needs the lock. */
static struct tl_event event_of(struct receiver *receiver, const struct sender *sender,
                                const struct tl_syscap_frame *frame, uint64_t now) {
    uint64_t start = TL_MIN((uint64_t)TL_MAX(frame->time, 0), now);
    uint64_t duration = frame->type == TL_SYSCAP_MARK ? (uint64_t)TL_MAX(frame->mark.duration, 0) : 0;
    uint64_t end = TL_MIN(start + duration, now);
    struct tl_event event = {.process = tl_sink_process(receiver->sink, (uint32_t)sender->pid, end),
                             .time = tl_sink_ticks(receiver->sink, start)};
    if (end > start) event.duration = TL_MAX(tl_sink_ticks(receiver->sink, end), event.time) - event.time;
    return event;
}

/* Checks the new frames, and defines their counters, which another thread's frames may set. */
static void fetch(struct receiver *receiver, struct sender *sender) {
    sender->ready = sender->foreseen;
    if (sender->has_ended) return;
    bool is_sound = tl_sysprof_ring_drain(&sender->ring, &sender->frames);
    for (struct tl_syscap_frame frame; is_sound && sender->foreseen < sender->frames.size;) {
        is_sound = take_frame(sender, &sender->foreseen, &frame);
        if (!is_sound) break;
        sender->has_ended |= frame.type == TL_SYSCAP_THREAD_ENDED;
        if (sender->pid <= 0) sender->pid = TL_MAX(frame.pid, 0);
        if (frame.type != TL_SYSCAP_COUNTERS) continue;
        tl_sink_lock(receiver->sink);
        uint32_t process = event_of(receiver, sender, &frame, tl_monotonic_ns()).process;
        tl_syscap_foresee_counters(&receiver->notes, &frame, scope_of(sender), process);
        tl_sink_unlock(receiver->sink);
    }
    if (is_sound) return;
    sender->frames.size = sender->foreseen;
    sender->has_ended = true;
    warn(receiver, "the program damaged a ring of Sysprof's collector, so that thread's later marks, "
                   "counters and logs are missing");
}

static void write_ready(struct receiver *receiver, struct sender *sender) {
    if (!sender->ready) return;
    uint64_t now = tl_monotonic_ns();
    struct tl_syscap_frame frame;
    for (size_t offset = 0; offset < sender->ready;) {
        tl_sink_lock(receiver->sink);
        for (int i = 0; i < FRAMES_PER_LOCK && offset < sender->ready && take_frame(sender, &offset, &frame);
             i++)
            if (frame.type != TL_SYSCAP_THREAD_ENDED &&
                !tl_syscap_write_note(&receiver->notes, &frame, scope_of(sender),
                                      event_of(receiver, sender, &frame, now)))
                tl_sink_warn(
                    receiver->sink,
                    "Sysprof's collector sent more than marks, counters and logs; the rest is left out");
        tl_sink_unlock(receiver->sink);
    }
    sender->frames.size = sender->foreseen -= sender->ready;
    memmove(sender->frames.bytes, sender->frames.bytes + sender->ready, sender->frames.size);
}

static void drop(struct receiver *receiver, struct sender *sender) {
    if (sender->ring.was_full)
        warn(receiver, "a ring of Sysprof's collector filled up, so marks, counters and logs may be missing");
    tl_sysprof_ring_close(&sender->ring);
    tl_buffer_release(&sender->frames);
    *sender = receiver->senders.items[--receiver->senders.count];
}

/* A main thread never says that it has ended. A forked child may still use its ring, so that is only taken
 * away when rings run short. */
static bool is_abandoned(const struct receiver *receiver, const struct sender *sender) {
    return receiver->senders.count > MAX_SENDERS / 2 && sender->pid > 0 && kill(sender->pid, 0) &&
           errno == ESRCH;
}

/* A frame is written a round after it was fetched. Returns whether any is waiting. */
static bool run_round(struct receiver *receiver) {
    bool is_busy = false;
    TL_EACH (sender, &receiver->senders) {
        bool is_gone = is_abandoned(receiver, sender);
        fetch(receiver, sender);
        sender->has_ended |= is_gone;
    }
    for (size_t i = receiver->senders.count; i--;) {
        struct sender *sender = &receiver->senders.items[i];
        write_ready(receiver, sender);
        is_busy |= sender->frames.size > 0;
        if (sender->has_ended && !sender->frames.size) drop(receiver, sender);
    }
    return is_busy;
}

static void *serve(void *state) {
    struct receiver *receiver = state;
    for (bool is_busy = false; !atomic_load(&receiver->stopping); is_busy = run_round(receiver)) {
        struct pollfd request = {.fd = receiver->is_hung_up ? -1 : receiver->socket, .events = POLLIN};
        if (poll(&request, 1, is_busy ? BUSY_POLL_MS : POLL_MS) > 0) take_requests(receiver);
    }
    return NULL;
}

static void *start(struct tl_source_context *context) {
    if (!context->options->sysprof_socket) return NULL;
    struct receiver *receiver = TL_NEW(struct receiver);
    receiver->sink = context->sink;
    receiver->socket = context->options->sysprof_socket;
    receiver->notes.catalog = tl_sink_lock(receiver->sink);
    tl_sink_unlock(receiver->sink);
    uint64_t signals = tl_signals_block();
    int code = pthread_create(&receiver->thread, NULL, serve, receiver);
    tl_signals_restore(signals);
    receiver->has_thread = !code;
    if (code)
        tl_describe(&context->error, "cannot start a thread for Sysprof's collector: %s", strerror(code));
    return receiver;
}

static void stop(void *state) {
    struct receiver *receiver = state;
    atomic_store(&receiver->stopping, true);
    if (receiver->has_thread) pthread_join(receiver->thread, NULL);
    shutdown(receiver->socket, SHUT_RDWR);
    run_round(receiver);
    TL_EACH (sender, &receiver->senders) sender->has_ended = true;
    run_round(receiver);
    if (receiver->notes.is_crowded) warn(receiver, TL_SYSCAP_CROWDED);
    if (receiver->notes.undefined_readings)
        warn(receiver,
             "Sysprof's collector sent values of counters that were never defined; they are left out");
    tl_syscap_notes_release(&receiver->notes);
    TL_RELEASE(&receiver->senders);
    tl_free(receiver);
}

const struct tl_source tl_sysprof_source = {.start = start, .stop = stop};
