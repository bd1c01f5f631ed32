#include "core/hold/cut_call.h"

#include "core/base/bare_text.h"
#include "core/base/clock.h"
#include "core/base/compiler.h"
#include "core/base/decimal.h"
#include "core/base/proc_lines.h"
#include "core/base/syscall.h"
#include "core/protocol/injection.h"
#include "core/protocol/meters.h"

#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/major.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { PROCESSOR_FIELD = 39, PATH_SIZE = 80, VECTOR_STEP = 32 };

/* `fd` follows the name unless it is negative. */
static const char *path_of(char path[PATH_SIZE], long tid, const char *name, int fd) {
    char *end = tl_spell_decimal(tl_append(path, "/proc/"), (uint64_t)tid);
    end = tl_append(tl_append(tl_spell_decimal(tl_append(end, "/task/"), (uint64_t)tid), "/"), name);
    if (fd >= 0) *tl_spell_decimal(end, (uint64_t)fd) = '\0';
    return path;
}

static void open_file(struct tl_proc_lines *lines, long tid, const char *name, int fd) {
    char path[PATH_SIZE];
    tl_proc_lines_open(lines, AT_FDCWD, path_of(path, tid, name, fd));
}

static uint64_t next_hex(const char **text) {
    while (**text && **text != 'x') ++*text;
    return tl_next_number(text, 16);
}

static void read_call(long tid, struct tl_cut_call *call) {
    struct tl_proc_lines lines;
    open_file(&lines, tid, "syscall", -1);
    const char *text = tl_proc_lines_next(&lines);
    *call = (struct tl_cut_call){.number = -1};
    if (text && *text >= '0' && *text <= '9') {
        call->number = (long)tl_next_number(&text, 10);
        for (size_t i = 0; i < TL_COUNT(call->arguments); i++) call->arguments[i] = (long)next_hex(&text);
        next_hex(&text); /* the stack pointer */
        call->pc = next_hex(&text);
    }
    tl_proc_lines_close(&lines);
}

/* When the thread last ran, by its processor's clock. 0 without CONFIG_SCHED_DEBUG, before Linux 6.15. */
static uint64_t last_run_ns(long tid) {
    struct tl_proc_lines lines;
    open_file(&lines, tid, "sched", -1);
    const char *text = tl_proc_lines_find(&lines, "se.exec_start");
    uint64_t ns = tl_next_number(&text, 10) * TL_NS_PER_MS;
    ns += tl_next_number(&text, 10);
    tl_proc_lines_close(&lines);
    return ns;
}

static uint64_t count_sleeps(long tid) {
    struct tl_proc_lines lines;
    open_file(&lines, tid, "status", -1);
    const char *text = tl_proc_lines_find(&lines, "voluntary_ctxt_switches:");
    uint64_t count = tl_next_number(&text, 10);
    tl_proc_lines_close(&lines);
    return count;
}

static uint64_t last_processor(long tid) {
    struct tl_proc_lines lines;
    uint64_t processor = UINT64_MAX;
    open_file(&lines, tid, "stat", -1);
    /* The thread's name comes before, and may hold anything. */
    for (const char *line; (line = tl_proc_lines_next(&lines));) {
        const char *text = NULL;
        for (; *line; line++)
            if (*line == ')') text = line;
        for (int field = 4; text && field <= PROCESSOR_FIELD; field++) processor = tl_next_number(&text, 10);
    }
    tl_proc_lines_close(&lines);
    return processor;
}

/* What makes a time of that processor's one of CLOCK_MONOTONIC; 0 if the caller may not run there. */
static int64_t measure_offset(uint64_t processor) {
    uint64_t allowed[16] = {0}, wanted[16] = {0};
    wanted[processor / 64] = 1ULL << processor % 64;
    if (TL_SYSCALL(sched_getaffinity, 0, sizeof allowed, (long)allowed) < 0 ||
        TL_SYSCALL(sched_setaffinity, 0, sizeof wanted, (long)wanted))
        return 0;
    tl_meter_clock(CLOCK_THREAD_CPUTIME_ID); /* which brings the scheduler's books up to date */
    uint64_t own = last_run_ns(TL_SYSCALL(gettid, 0)), now = tl_meter_clock(CLOCK_MONOTONIC);
    TL_SYSCALL(sched_setaffinity, 0, sizeof allowed, (long)allowed);
    return own ? (int64_t)(now - own) | 1 : 0;
}

static bool has_time_limit(const struct tl_call_shape *shape, const long *arguments) {
    if (shape->milliseconds_at) return (int)arguments[shape->milliseconds_at - 1] > 0;
    if (shape->data == TL_SUBMISSIONS) return arguments[3] & IORING_ENTER_EXT_ARG;
    return shape->timespec_at && arguments[shape->timespec_at - 1];
}

/* The kernel shows no call's deadline, but it does show when the thread went to sleep. */
struct tl_blocking tl_blocking_of(long tid, struct tl_scheduler_clocks *clocks, struct tl_cut_call *call) {
    struct tl_blocking blocking = {.sleeps = count_sleeps(tid)};
    read_call(tid, call);
    if (call->number < 0) return (struct tl_blocking){0};
    const struct tl_call_shape *shape = tl_call_shape(call->number);
    bool may_have_deadline = shape && (shape->readiness || has_time_limit(shape, call->arguments));
    uint64_t last_ran_ns = may_have_deadline && clocks ? last_run_ns(tid) : 0;
    uint64_t processor = last_ran_ns ? last_processor(tid) : UINT64_MAX;
    if (processor >= TL_COUNT(clocks->offsets)) return blocking;
    if (!clocks->offsets[processor]) clocks->offsets[processor] = measure_offset(processor);
    if (clocks->offsets[processor]) blocking.since_ns = last_ran_ns + (uint64_t)clocks->offsets[processor];
    return blocking;
}

/* The stop counts as a sleep. */
bool tl_is_still_blocking(long tid, struct tl_blocking blocking) {
    return blocking.sleeps && count_sleeps(tid) == blocking.sleeps + 1;
}

static bool read_memory(long tid, long address, void *to, size_t size) {
    char path[PATH_SIZE];
    long fd = TL_SYSCALL(openat, AT_FDCWD, (long)path_of(path, tid, "mem", -1), O_RDONLY | O_CLOEXEC);
    long done = TL_SYSCALL(pread64, fd, (long)to, (long)size, address);
    TL_SYSCALL(close, fd);
    return done == (long)size;
}

static bool vector_is_longer(long tid, long address, size_t count, size_t size) {
    struct iovec items[VECTOR_STEP] = {0};
    for (size_t first = 0; first < count; first += VECTOR_STEP) {
        size_t step = TL_MIN(count - first, VECTOR_STEP);
        if (!read_memory(tid, address + (long)(first * sizeof *items), items, step * sizeof *items))
            return false;
        for (size_t i = 0; i < step; size -= items[i++].iov_len)
            if (items[i].iov_len > size) return true;
    }
    return false;
}

static bool has_work_left(long tid, const struct tl_cut_call *call, const struct tl_call_shape *shape) {
    const long *data = call->arguments + (shape->data_at ? shape->data_at - 1 : 0);
    size_t done = (size_t)call->result;
    struct msghdr message = {0};
    switch ((enum tl_call_data)shape->data) {
    case TL_BYTES: return done < (size_t)data[1];
    case TL_VECTOR: return vector_is_longer(tid, data[0], (unsigned)data[1], done);
    case TL_MESSAGE:
        return read_memory(tid, data[0], &message, sizeof message) &&
               vector_is_longer(tid, (long)message.msg_iov, message.msg_iovlen, done);
    case TL_BATCH: return done < (unsigned)data[1];
    case TL_FILE: return done < (size_t)call->arguments[3];
    case TL_AIO_EVENTS: return call->result < call->arguments[1];
    case TL_SUBMISSIONS:
        return done == (unsigned)call->arguments[1] && (unsigned)call->arguments[2] &&
               call->arguments[3] & IORING_ENTER_GETEVENTS;
    default: return false;
    }
}

static struct stat status_of(long tid, int fd) {
    char path[PATH_SIZE];
    struct stat status = {0};
    TL_SYSCALL(newfstatat, AT_FDCWD, (long)path_of(path, tid, "fd/", fd), (long)&status, 0);
    return status;
}

static bool blocks(long tid, int fd) {
    struct tl_proc_lines lines;
    open_file(&lines, tid, "fdinfo/", fd);
    const char *text = tl_proc_lines_find(&lines, "flags:");
    bool is_blocking = text && !(tl_next_number(&text, 8) & O_NONBLOCK);
    tl_proc_lines_close(&lines);
    return is_blocking;
}

/* Whether the descriptor is a terminal, other than the far end of a pseudo-terminal. */
static bool is_terminal(const struct stat *status) {
    enum { ACM_MAJOR = 166, USB_MAJOR = 188, BOARD_MAJOR = 204, MULTIPLEXER = TTYAUX_MAJOR << 8 | 2 };
    unsigned major =
        S_ISCHR(status->st_mode) && status->st_rdev != MULTIPLEXER ? status->st_rdev >> 8 & 0xfff : 0;
    return major == TTY_MAJOR || major == TTYAUX_MAJOR || major == UNIX98_PTY_SLAVE_MAJOR ||
           major == ACM_MAJOR || major == USB_MAJOR || major == BOARD_MAJOR;
}

/* Whether the call would have gone on to the end of its data. */
static bool insists(long tid, const struct tl_cut_call *call, const struct tl_call_shape *shape) {
    if (!shape->readiness) return true;
    int fd = (int)call->arguments[0];
    long flags = shape->flags_at ? call->arguments[shape->flags_at - 1] : 0;
    struct stat status = status_of(tid, fd);
    if (S_ISCHR(status.st_mode) && status.st_rdev >> 8 == MEM_MAJOR)
        return (status.st_rdev & UINT8_MAX) <= 9; /* /dev/urandom */
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || flags & MSG_DONTWAIT) return false;
    bool wants_all = shape->data == TL_BATCH ? !(flags & MSG_WAITFORONE) : flags & MSG_WAITALL;
    wants_all |= call->number == SYS_read && is_terminal(&status);
    return (shape->readiness == POLLOUT || wants_all) && blocks(tid, fd);
}

static enum tl_cut_remedy remedy_for(long tid, const struct tl_cut_call *call) {
    const struct tl_call_shape *shape = tl_call_shape(call->number);
    if (call->result > 0)
        return shape && has_work_left(tid, call, shape) && insists(tid, call, shape) ? TL_CALL_NEEDS_FINISHER
                                                                                     : TL_CALL_IS_WHOLE;
    /* close has let go of its descriptor whatever it returns. */
    if (call->result != -EINTR || call->number == SYS_rt_sigreturn || call->number == SYS_close)
        return TL_CALL_IS_WHOLE;
    /* A call on a socket fails so only if that has a time-out. */
    bool is_timed = shape && (shape->readiness ? S_ISSOCK(status_of(tid, (int)call->arguments[0]).st_mode)
                                               : has_time_limit(shape, call->arguments));
    return is_timed ? TL_CALL_NEEDS_FINISHER : TL_CALL_BEGINS_AGAIN;
}

enum tl_cut_remedy tl_cut_call_judge(long tid, struct tl_cut_call *call, struct tl_blocking blocking) {
    enum tl_cut_remedy remedy = remedy_for(tid, call);
    if (remedy != TL_CALL_NEEDS_FINISHER) return remedy;
    bool is_same_call = blocking.since_ns && tl_is_still_blocking(tid, blocking);
    call->since_ns = TL_MIN(is_same_call ? blocking.since_ns : UINT64_MAX, tl_meter_clock(CLOCK_MONOTONIC));
    return remedy;
}

bool tl_cut_call_shorten(struct tl_cut_call *call) {
    unsigned place = tl_call_shape(call->number)->milliseconds_at;
    if (!place) return false;
    long passed = (long)((tl_meter_clock(CLOCK_MONOTONIC) - call->since_ns) / TL_NS_PER_MS);
    call->arguments[place - 1] = TL_MAX((int)call->arguments[place - 1] - passed, 0);
    return true;
}

void tl_cut_call_mark(struct tl_cut_call *call, uint64_t address, uint64_t finisher) {
    call->agent_mark = tl_wrap_mark(address, finisher);
    call->own_mark = tl_wrap_mark(address, TL_FINISHER_MAGIC);
}

bool tl_cut_call_lies_at(const uint64_t *words, size_t count, uint64_t address, uint64_t *pc) {
    enum { WORDS = sizeof(struct tl_cut_call) / sizeof *words };
    if (count < WORDS || words[1] != tl_wrap_mark(address, TL_FINISHER_MAGIC)) return false;
    *pc = words[WORDS - 1];
    return true;
}
