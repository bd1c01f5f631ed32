/* Everything timed that is not a nested span. Ids refer to records.h, and 0 is none. */
#ifndef TL_CORE_FORMAT_TICK_EVENTS_H
#define TL_CORE_FORMAT_TICK_EVENTS_H

#include "core/format/tick/event_kinds.h"
#include "core/format/tick/records.h"

#include <stdbool.h>

enum tl_value_type {
    TL_VALUE_BOOL,
    TL_VALUE_CHAR,
    TL_VALUE_I8,
    TL_VALUE_U8,
    TL_VALUE_I16,
    TL_VALUE_U16,
    TL_VALUE_I32,
    TL_VALUE_U32,
    TL_VALUE_I64,
    TL_VALUE_U64,
    TL_VALUE_FLOAT,
    TL_VALUE_DOUBLE,
    TL_VALUE_STRING,
    TL_VALUE_POINTER,    /* 64 bits, shown in hex */
    TL_VALUE_UNREADABLE, /* an argument behind a bad pointer; no data */
    TL_VALUE_TYPES
};

/* The size of one element; 0 for a type that has no data. */
static inline size_t tl_value_size(uint32_t type) {
    static const uint8_t sizes[] = {1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 1, 8};
    return type < sizeof sizes ? sizes[type] : 0;
}

static inline bool tl_value_is_signed(uint32_t type) {
    return type >= TL_VALUE_I8 && type <= TL_VALUE_I64 && (type - TL_VALUE_I8) % 2 == 0;
}

enum { TL_VALUE_IS_ARRAY = 1, TL_VALUE_IS_ARGUMENT = 2, TL_VALUE_IS_RESULT = 4 };
/* A cost is a meter's reading; see meters.h. The other two flags describe the call that it measures. */
enum { TL_VALUE_IS_COST = 8, TL_VALUE_IS_RECURSIVE = 16, TL_VALUE_IS_UNFINISHED = 32 };
/* Flags of arguments and results. MISSING: the value's location is not known. CUT: the string is
 * truncated. */
enum { TL_VALUE_IS_MISSING = 64, TL_VALUE_IS_CUT = 128 };

/* An argument has the time at which its span began, and a result the time at which it ended. span_id.h says
 * how a value finds its span. */
struct tl_value_event {
    uint32_t site;  /* the site that names the value */
    uint32_t owner; /* the site of the span that it belongs to, if known */
    enum tl_value_type type;
    uint32_t flags;
    uint64_t id;          /* groups the readings of one variable */
    struct tl_bytes data; /* little endian, unaligned */
    uint64_t span;        /* the id of the span that it belongs to, or that it was placed in; or 0 */
};

/* Whether the program placed the value by itself, as opposed to a hook keeping it for a call. */
static inline bool tl_value_is_placed(const struct tl_value_event *value) {
    return !(value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT | TL_VALUE_IS_COST));
}

/* Text about a site. A span's name has the time at which the span began. */
struct tl_note_event {
    uint32_t site;
    const char *text;
};

enum tl_severity { TL_LOG_DEBUG, TL_LOG_INFO, TL_LOG_MESSAGE, TL_LOG_WARNING, TL_LOG_CRITICAL, TL_LOG_ERROR };

static inline const char *tl_severity_name(enum tl_severity severity) {
    static const char *const names[] = {"debug", "info", "message", "warning", "critical", "error"};
    return severity <= TL_LOG_ERROR ? names[severity] : "unknown";
}

struct tl_log_event {
    enum tl_severity severity;
    const char *domain, *text;
};

struct tl_counter_event {
    uint32_t id;
    union tl_number value;
};

struct tl_sample_event {
    uint32_t stack;
    uint32_t cpu;    /* counted from 1 */
    uint64_t period; /* the nanoseconds of CPU time that it stands for */
};

enum tl_switch_reason { TL_SWITCH_UNKNOWN, TL_SWITCH_BLOCKED, TL_SWITCH_PREEMPTED };

/* The `next_name` of a switch in which the host of a virtual machine took the CPU. */
#define TL_HOST_NAME "[host]"

/* The thread was off the CPU for the event's duration. */
struct tl_switch_event {
    enum tl_switch_reason reason;
    uint32_t stack;
    uint32_t next_tid; /* the thread that got the CPU */
    const char *next_name;
    /* The CPU that the thread left, and the one on which it ran next. Each is counted from 1, and 0 if it is
     * not known. */
    uint32_t left_cpu, resumed_cpu;
};

enum tl_contention_kind {
    /* A process that is not recorded ran on `cpu`, which a recorded thread wanted at about that time. The
     * event has no process or thread. */
    TL_CONTENTION_PROCESS,
    /* A cgroup had used up its quota. The event has no thread. Its process is one in that cgroup, or 0 if all
     * the program's processes are in it. */
    TL_CONTENTION_QUOTA,
    /* The event's thread ran on `cpu`, and switches do not show it: no switch ends the run, as when the
     * thread exits, or the switches are only estimates. */
    TL_CONTENTION_THREAD,
    TL_CONTENTION_KINDS
};

enum { TL_WHOLE_SHARE = 1000 };

/* Something that may have kept recorded threads from a CPU during the event. */
struct tl_contention_event {
    enum tl_contention_kind kind;
    uint32_t cpu;     /* counted from 1; 0 for a quota */
    uint32_t share;   /* the thousandths of the duration for which it ran there; 0 for a quota */
    uint32_t pid;     /* of a process that is not recorded; else 0 */
    const char *name; /* that process's name, or the cgroup's path; "" for a thread */
    /* For a quota: the throttling ended somewhere in this many last ticks of the event, and lasted no longer
     * than the rest of the event, unless the start of the capture cuts that short. */
    uint64_t slack;
};

struct tl_map_event {
    uint64_t address, size, file_offset, inode;
    uint32_t module;
};

enum { TL_MAX_JIT_CODE_SIZE = 256 << 20 };

struct tl_jit_name_event {
    uint64_t address, size;
    const char *name;
};

enum tl_allocation_action {
    TL_ALLOCATED,
    TL_FREED,
    TL_MAPPED,
    TL_UNMAPPED,
    TL_ALLOCATED_MANAGED,
    TL_REMAPPED,      /* what the thread has just unmapped is now here; it may have been a file */
    TL_FREED_IF_LIVE, /* the allocator may be emptying its own cache, so an unknown block is no error */
    TL_ALLOCATION_ACTIONS
};

struct tl_allocation_event {
    enum tl_allocation_action action;
    uint64_t address, size;
    uint32_t stack;
    uint32_t type; /* a site */
};

enum tl_gc_phase { TL_GC_COLLECTION, TL_GC_PAUSE, TL_GC_MARK, TL_GC_SWEEP };

struct tl_gc_event {
    enum tl_gc_phase phase;
    uint32_t generation;
};

struct tl_heap_size_event {
    uint64_t reserved, used;
};

enum tl_io_operation { TL_IO_READ, TL_IO_WRITE, TL_IO_SYNC };

static inline const char *tl_io_operation_name(enum tl_io_operation operation) {
    static const char *const names[] = {"read", "write", "sync"};
    return operation <= TL_IO_SYNC ? names[operation] : "unknown";
}

/* In place of an errno: the call never returned, so its bytes and its duration are not known. */
enum { TL_IO_UNFINISHED = 4096 };

struct tl_io_event {
    enum tl_io_operation operation;
    uint64_t bytes;
    uint32_t error; /* an errno */
    const char *path;
};

/* What a thread waited on. For a poll, it is the kind of the descriptor that became ready. */
enum tl_wait_kind {
    TL_WAIT_OTHER, /* a terminal, a device, or a descriptor that is not known */
    TL_WAIT_FUTEX,
    TL_WAIT_PIPE,
    TL_WAIT_EVENTFD,
    TL_WAIT_SOCKET,
    TL_WAIT_POLL, /* a poll in which nothing became ready */
    TL_WAIT_SIGNAL,
    TL_WAIT_EXIT, /* the end of a thread or a child */
    TL_WAIT_FILE_LOCK,
    TL_WAIT_SLEEP, /* also a timerfd */
    TL_WAIT_FILE,
    TL_WAIT_SYNC,
    TL_WAIT_IPC, /* a System V semaphore, or a message queue */
    TL_WAIT_KINDS
};

enum tl_wait_outcome {
    TL_WAIT_ENDED, /* by a wake, or because the call's own work was done or failed */
    TL_WAIT_TIMED_OUT,
    TL_WAIT_INTERRUPTED, /* by a signal */
    TL_WAIT_UNFINISHED,  /* the thread or the recording ended first, or the thread jumped out of the call */
    /* The wait was still going on when this was written. A later event with the same thread and time replaces
     * it. */
    TL_WAIT_ONGOING,
    TL_WAIT_OUTCOMES
};

enum {
    TL_WAIT_POLLS = 1,   /* it was a poll, select or epoll */
    TL_WAIT_WRITES = 2,  /* it waited to write or to connect, and not to read */
    TL_WAIT_ACCEPTS = 4, /* it waited for a connection */
    TL_WAIT_SHARED = 8,  /* its futex may be in memory that processes share, so its key holds for them all */
    /* It began before the recording, so its start is the recording's. */
    TL_WAIT_BEGAN_EARLIER = 16,
};

/* A system call in which the thread may have blocked. A signal handler's waits lie within the one that it
 * interrupted. */
struct tl_wait_event {
    enum tl_wait_kind kind;
    enum tl_wait_outcome outcome;
    uint32_t flags;
    uint32_t stack;
    uint64_t key;     /* tells what it waited on from others of its kind; a private futex's address; or 0 */
    const char *name; /* a file's path, or the address of a peer that is not in the capture; or "" */
    /* The thread that ended the wait. If it has not ended, the thread that holds what it waits for. */
    uint32_t waker;
    uint64_t late; /* the last ticks of the wait, from its wake or deadline until the thread ran again */
};

/* An act that ended a wait. It lasts until the woken thread ran. */
struct tl_wake_event {
    enum tl_wait_kind kind; /* this and the next two are the wait's */
    uint32_t flags;
    uint64_t key;
    uint32_t stack;
    uint32_t woken; /* a thread */
    /* The ticks before the wake for which some thread had been waiting on the key, with no other wake. For a
     * lock, the waker held it for that long. */
    uint64_t held;
};

/* One piece of an embedded file, of at most 1 MiB. */
struct tl_file_event {
    const char *path;
    uint64_t offset;
    struct tl_bytes data;
};

/* A frame of the .syscap that the capture was converted from. See reader/import/syscap/source_facts.h. */
struct tl_source_frame_event {
    uint32_t big_endian;
    struct tl_bytes frame, links;
};

struct tl_event {
    enum tl_event_kind kind;
    uint32_t process, thread;
    uint64_t time, duration; /* in ticks */
    union {
        struct tl_value_event value;
        struct tl_note_event note; /* for a span name, an instant, a frame mark or a mark */
        struct tl_log_event log;
        struct tl_counter_event counter;
        struct tl_sample_event sample;
        struct tl_switch_event off_cpu;
        struct tl_map_event map;
        struct tl_jit_name_event jit;
        struct tl_allocation_event allocation;
        struct tl_gc_event gc;
        struct tl_heap_size_event heap;
        struct tl_io_event io;
        struct tl_wait_event wait;
        struct tl_wake_event wake;
        struct tl_contention_event contention;
        struct tl_file_event file;
        struct tl_source_frame_event source;
        uint32_t exit_status; /* as wait(2) gives it; the process's if `thread` is 0 */
    };
};

/* When the event ends, saturating at UINT64_MAX. */
static inline uint64_t tl_event_end(const struct tl_event *event) {
    return event->duration > UINT64_MAX - event->time ? UINT64_MAX : event->time + event->duration;
}

#endif
