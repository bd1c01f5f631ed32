/* The records of libtickline-capture. Include <tickline/capture.h>, which adds the functions.
 * Later versions may add kinds, values of enums, and fields at the end of any struct that is not in an array.
 */
#ifndef TICKLINE_RECORDS_H
#define TICKLINE_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each is named after its member of tickline_record. */
typedef enum tickline_record_kind {
    /* Untimed: `time_ns` is 0, and every range has them. */
    TICKLINE_RECORD_METADATA = 1,
    TICKLINE_RECORD_PROCESS,
    TICKLINE_RECORD_THREAD,
    TICKLINE_RECORD_COUNTER_DEFINITION,
    TICKLINE_RECORD_WARNING,
    TICKLINE_RECORD_REFUSAL,
    TICKLINE_RECORD_LOSS,
    /* Timed. */
    TICKLINE_RECORD_SPAN,
    TICKLINE_RECORD_SAMPLE,
    TICKLINE_RECORD_OFF_CPU,
    TICKLINE_RECORD_MAP,
    TICKLINE_RECORD_JIT_MAP,
    TICKLINE_RECORD_COUNTER_SET,
    TICKLINE_RECORD_ALLOCATION,
    TICKLINE_RECORD_LOG,
    TICKLINE_RECORD_FILE,
    TICKLINE_RECORD_VALUE,
    TICKLINE_RECORD_INSTANT,
    TICKLINE_RECORD_FRAME_MARK,
    TICKLINE_RECORD_SPAN_NAME,
    TICKLINE_RECORD_GC_PHASE,
    TICKLINE_RECORD_HEAP_SIZE,
    TICKLINE_RECORD_IO,
    TICKLINE_RECORD_EXIT,
    /* Timed, and only read, from Sysprof's files. */
    TICKLINE_RECORD_FORK,
    TICKLINE_RECORD_OVERLAY,
    TICKLINE_RECORD_TRACE,
    TICKLINE_RECORD_DBUS,
    /* Timed. */
    TICKLINE_RECORD_WAIT,
    TICKLINE_RECORD_WAKE,
    TICKLINE_RECORD_CONTENTION
} tickline_record_kind;

/* ---- Stacks ---- */

enum {
    TICKLINE_STACK_INLINED = 1, /* into its caller */
    TICKLINE_STACK_KERNEL = 2,
    TICKLINE_STACK_JIT = 4,
    TICKLINE_STACK_TRUNCATED = 256 /* on the outermost: unwinding stopped short, so it has unknown callers */
};

/* A stack is a pointer to its innermost stack frame, or NULL. */
typedef struct tickline_stack_frame {
    const struct tickline_stack_frame *caller; /* NULL for the outermost */
    const char *function;
    const char *symbol; /* what tells the function from its namesakes, such as its signature */
    const char *file;
    uint32_t line;
    uint32_t flags;
    const char *module, *module_path, *build_id;
    uint64_t address; /* in the module's own addresses if it has one; from a .syscap, as it is there */
} tickline_stack_frame;

/* ---- Counters and JIT names ---- */

typedef enum tickline_number_type {
    TICKLINE_NUMBER_UNKNOWN, /* for a value whose counter is not defined */
    TICKLINE_NUMBER_INTEGER,
    TICKLINE_NUMBER_REAL
} tickline_number_type;

/* In the host's byte order. */
typedef union tickline_number {
    int64_t integer;
    double real;
} tickline_number;

typedef struct tickline_counter_definition {
    uint32_t id;  /* not 0. As in the file, and a .syscap may define one id twice */
    uint32_t pid; /* the same as its record's; 0 for the whole system */
    tickline_number_type type;
    const char *category, *name, *description;
    tickline_number initial;
} tickline_counter_definition;

/* The writer needs just `id` and `value`. */
typedef struct tickline_counter_value {
    uint32_t id;
    tickline_number_type type;
    tickline_number value;
    uint8_t raw[8]; /* in the file's byte order: see tickline_reader_is_big_endian */
    /* NULL if the file has none. Given NULL, the writer uses the last definition of `id`, from the same
     * process if there is one. */
    const tickline_counter_definition *definition;
} tickline_counter_value;

typedef struct tickline_jit_entry {
    uint64_t address, size; /* a .syscap names single addresses, of size 1 */
    const char *name;
} tickline_jit_entry;

/* ---- The other records ---- */

typedef enum tickline_span_kind {
    TICKLINE_SPAN_ZONE,
    TICKLINE_SPAN_HOOK,
    TICKLINE_SPAN_METHOD,
    TICKLINE_SPAN_MARK /* need not nest, nor have a thread */
} tickline_span_kind;

/* One call. A coroutine's is on the thread where it ends, and includes the time for which it was suspended.
 */
typedef struct tickline_span {
    const char *name;
    tickline_span_kind kind;
    bool unfinished; /* its end was not seen, so its duration is a lower bound. Never a mark */
    uint32_t depth;  /* 0 for the outermost. The writer needs it only for an empty span at its parent's end */
    const char *symbol, *module, *file;
    uint32_t line, colour; /* 0xAARRGGBB, or 0 */
    const char *text;      /* a mark's message */
} tickline_span;

/* With a period and no stack, it is CPU time that no sample covers, such as the kernel's. */
typedef struct tickline_sample {
    const tickline_stack_frame *stack;
    uint64_t period_ns; /* the CPU time that it stands for; 0 if unknown */
    uint32_t cpu;       /* counted from 1; 0 if unknown */
} tickline_sample;

typedef enum tickline_off_cpu_reason {
    TICKLINE_OFF_CPU_UNKNOWN,
    TICKLINE_OFF_CPU_BLOCKED,
    TICKLINE_OFF_CPU_PREEMPTED
} tickline_off_cpu_reason;

/* The time between two context switches. Blocked time includes the wait for a CPU after a wake. */
typedef struct tickline_off_cpu {
    tickline_off_cpu_reason reason;
    const tickline_stack_frame *stack;
    uint32_t next_tid; /* the thread that got the CPU, if known */
    const char *next_name;
    /* The CPU that it left, and the one on which it ran next. Each is counted from 1, and 0 if unknown. */
    uint32_t left_cpu, resumed_cpu;
} tickline_off_cpu;

/* What a thread waited on. For a poll, it is the kind of the descriptor that became ready. */
typedef enum tickline_wait_kind {
    TICKLINE_WAIT_OTHER, /* a terminal, a device, or a descriptor that is not known */
    TICKLINE_WAIT_FUTEX, /* a mutex, a condition variable and their like; the stack tells which */
    TICKLINE_WAIT_PIPE,
    TICKLINE_WAIT_EVENTFD,
    TICKLINE_WAIT_SOCKET,
    TICKLINE_WAIT_POLL, /* a poll in which nothing became ready */
    TICKLINE_WAIT_SIGNAL,
    TICKLINE_WAIT_EXIT, /* the end of a thread or a child */
    TICKLINE_WAIT_FILE_LOCK,
    TICKLINE_WAIT_SLEEP, /* also a timerfd */
    TICKLINE_WAIT_FILE,
    TICKLINE_WAIT_SYNC,
    TICKLINE_WAIT_IPC /* a System V semaphore, or a message queue */
} tickline_wait_kind;

typedef enum tickline_wait_outcome {
    TICKLINE_WAIT_ENDED, /* by a wake, or because the call's own work was done or failed */
    TICKLINE_WAIT_TIMED_OUT,
    TICKLINE_WAIT_INTERRUPTED, /* by a signal */
    TICKLINE_WAIT_UNFINISHED, /* the thread or the recording ended first, or the thread jumped out of the call
                               */
    /* A snapshot of a wait that went on. A later record with the same thread and time replaces it, so leave
     * it out of sums. */
    TICKLINE_WAIT_ONGOING
} tickline_wait_outcome;

enum {
    TICKLINE_WAIT_POLLS = 1,         /* it was a poll, select or epoll */
    TICKLINE_WAIT_WRITES = 2,        /* it waited to write or to connect, and not to read */
    TICKLINE_WAIT_ACCEPTS = 4,       /* it waited for a connection */
    TICKLINE_WAIT_SHARED = 8,        /* processes may share its futex, so its key holds for them all */
    TICKLINE_WAIT_BEGAN_EARLIER = 16 /* it began before the capture, so its start is the capture's */
};

/* A system call in which the thread may have blocked. A signal handler's waits lie within the one that it
 * interrupted. */
typedef struct tickline_wait {
    tickline_wait_kind kind;
    tickline_wait_outcome outcome;
    uint32_t flags;
    const tickline_stack_frame *stack;
    uint64_t key;     /* tells what it waited on from others of its kind; a private futex's address; or 0 */
    const char *name; /* a file's path, or the address of a peer that is not in the capture */
    /* The thread that ended the wait. If it has not ended, the thread that is presumed to hold what it waits
     * for. 0 for none. */
    uint32_t waker_pid, waker_tid;
    uint64_t late_ns; /* the end of the duration, from its wake or deadline until the thread ran again */
} tickline_wait;

/* An act that ended a wait. It lasts until the woken thread ran. */
typedef struct tickline_wake {
    tickline_wait_kind kind; /* this and the next two are the wait's */
    uint32_t flags;
    uint64_t key;
    const tickline_stack_frame *stack;
    uint32_t woken_pid, woken_tid;
    /* The time before the wake for which some thread had been waiting on the key, with no other wake. For a
     * lock, the waker held it for that long. */
    uint64_t held_ns;
} tickline_wake;

typedef enum tickline_contention_kind {
    TICKLINE_CONTENTION_PROCESS, /* a process that is not recorded ran on `cpu` */
    TICKLINE_CONTENTION_QUOTA,   /* the cgroup of the record's process, or of all, had used up its quota */
    TICKLINE_CONTENTION_THREAD   /* the record's thread ran on `cpu`, and switches do not show it */
} tickline_contention_kind;

/* Something that may have kept recorded threads from a CPU. */
typedef struct tickline_contention {
    tickline_contention_kind kind;
    uint32_t cpu;      /* counted from 1; 0 for a quota */
    uint32_t share;    /* the thousandths of the duration for which it ran there; 0 for a quota */
    uint32_t pid;      /* of a process that is not recorded; else 0 */
    const char *name;  /* that process's name, or the cgroup's path */
    uint64_t slack_ns; /* for a quota: the throttling ended somewhere in this last part of the duration */
} tickline_contention;

typedef struct tickline_map {
    uint64_t address, size, file_offset, inode;
    const char *path, *build_id;
} tickline_map;

typedef enum tickline_allocation_action {
    TICKLINE_ALLOCATED,
    TICKLINE_FREED,
    TICKLINE_MAPPED,
    TICKLINE_UNMAPPED,
    TICKLINE_ALLOCATED_MANAGED,
    TICKLINE_REMAPPED,     /* what the thread has just unmapped is now here */
    TICKLINE_FREED_IF_LIVE /* the allocator may be emptying its own cache, so an unknown block is no error */
} tickline_allocation_action;

typedef struct tickline_allocation {
    tickline_allocation_action action;
    uint64_t address, size;
    const tickline_stack_frame *stack;
    const char *type; /* of a managed object */
} tickline_allocation;

typedef enum tickline_severity {
    TICKLINE_LOG_DEBUG,
    TICKLINE_LOG_INFO,
    TICKLINE_LOG_MESSAGE,
    TICKLINE_LOG_WARNING,
    TICKLINE_LOG_CRITICAL,
    TICKLINE_LOG_ERROR
} tickline_severity;

/* A piece of an embedded file, as it is stored. The writer takes any size, and cuts it into pieces. */
typedef struct tickline_file_piece {
    const char *path;
    uint64_t offset;
    const void *data;
    size_t size;
} tickline_file_piece;

typedef enum tickline_value_type {
    TICKLINE_VALUE_BOOL,
    TICKLINE_VALUE_CHAR,
    TICKLINE_VALUE_I8,
    TICKLINE_VALUE_U8,
    TICKLINE_VALUE_I16,
    TICKLINE_VALUE_U16,
    TICKLINE_VALUE_I32,
    TICKLINE_VALUE_U32,
    TICKLINE_VALUE_I64,
    TICKLINE_VALUE_U64,
    TICKLINE_VALUE_FLOAT,
    TICKLINE_VALUE_DOUBLE,
    TICKLINE_VALUE_STRING,    /* bytes, perhaps without a NUL */
    TICKLINE_VALUE_POINTER,   /* 64 bits */
    TICKLINE_VALUE_UNREADABLE /* an argument behind a bad pointer; no data */
} tickline_value_type;

enum {
    TICKLINE_VALUE_IS_ARRAY = 1,
    TICKLINE_VALUE_IS_ARGUMENT = 2,
    TICKLINE_VALUE_IS_RESULT = 4,
    TICKLINE_VALUE_IS_COST = 8,       /* a U64 from `record --meter`, with the time at which its span began */
    TICKLINE_VALUE_IS_RECURSIVE = 16, /* the cost of a call within another of the same function */
    TICKLINE_VALUE_IS_UNFINISHED = 32, /* the cost of an unfinished call, so a lower bound */
    TICKLINE_VALUE_IS_MISSING = 64,    /* an unreadable argument or result whose place is not known */
    TICKLINE_VALUE_IS_CUT = 128        /* a string argument or result that goes on beyond its data */
};

/* A value. An argument has the time at which its span began, and a result the time at which it ended. */
typedef struct tickline_typed_value {
    const char *name;
    const char *span; /* the name of the span that it belongs to, if known */
    tickline_value_type type;
    uint32_t flags;
    uint64_t id;      /* groups the readings of one variable */
    const void *data; /* little endian, and not aligned */
    size_t size;      /* in bytes */
} tickline_typed_value;

typedef struct tickline_note {
    const char *name, *text;
} tickline_note;

typedef enum tickline_gc_phase {
    TICKLINE_GC_COLLECTION,
    TICKLINE_GC_PAUSE,
    TICKLINE_GC_MARK,
    TICKLINE_GC_SWEEP
} tickline_gc_phase;

typedef enum tickline_io_operation {
    TICKLINE_IO_READ,
    TICKLINE_IO_WRITE,
    TICKLINE_IO_SYNC
} tickline_io_operation;

typedef enum tickline_loss_cause {
    TICKLINE_LOSS_UNKNOWN,
    TICKLINE_LOSS_RING_FULL,
    TICKLINE_LOSS_NO_RING,
    TICKLINE_LOSS_DAMAGED_RING,
    TICKLINE_LOSS_TOO_DEEP,
    TICKLINE_LOSS_OVERWRITTEN,
    TICKLINE_LOSS_SWITCHED_OFF, /* no events were lost; it only keeps two frame marks from making a frame */
    TICKLINE_LOSS_WRONG_TIME
} tickline_loss_cause;

// clang-format off
typedef struct tickline_metadata { const char *key, *value; } tickline_metadata;
/* One program image: an exec makes another with the same pid. Written again, it is renamed. */
typedef struct tickline_process { const char *name; uint32_t parent_pid; uint64_t start_ns; } tickline_process;
typedef struct tickline_thread { const char *name; } tickline_thread;
/* A sentence that every report on the capture repeats. */
typedef struct tickline_warning { const char *text; } tickline_warning;
/* A function that could not be hooked. */
typedef struct tickline_refusal { const char *name, *module, *reason; } tickline_refusal;
/* Events that are missing. */
typedef struct tickline_loss { uint64_t events, at_ns; tickline_loss_cause cause; } tickline_loss;
/* From a .syscap, a JIT map or counter set is one frame of the file. Otherwise it is all the entries with one
 * time and thread. */
typedef struct tickline_jit_map { size_t count; const tickline_jit_entry *entries; } tickline_jit_map;
typedef struct tickline_counter_set { size_t count; const tickline_counter_value *values; } tickline_counter_set;
typedef struct tickline_log { tickline_severity severity; const char *domain, *text; } tickline_log;
typedef struct tickline_gc { tickline_gc_phase phase; uint32_t generation; } tickline_gc;
typedef struct tickline_heap_size { uint64_t reserved_bytes, used_bytes; } tickline_heap_size;
/* `error` is an errno, or 0. */
typedef struct tickline_io { tickline_io_operation operation; uint64_t bytes; uint32_t error; const char *path; } tickline_io;
/* The exit of the thread, or of the process if there is no tid. `status` is as wait(2) gives it. */
typedef struct tickline_exit { uint32_t status; } tickline_exit;
typedef struct tickline_fork { uint32_t child_pid; } tickline_fork;
/* A directory of the host, and where a container sees it. */
typedef struct tickline_overlay { const char *source, *destination; uint32_t layer; } tickline_overlay;
typedef struct tickline_trace { const tickline_stack_frame *stack; bool entering; } tickline_trace;
/* `bus` is 0 for the system's, 1 for the session's and 2 for accessibility's. */
typedef struct tickline_dbus { uint32_t bus, flags; const void *message; size_t size; } tickline_dbus;
// clang-format on

typedef struct tickline_record {
    /* sizeof(tickline_record). It grows whenever a field is added anywhere, and so tells which fields there
     * are. */
    size_t size;
    tickline_record_kind kind;
    uint32_t pid, tid; /* 0 for none */
    uint64_t time_ns, duration_ns;
    union {
        tickline_metadata metadata;
        tickline_process process;
        tickline_thread thread;
        tickline_counter_definition counter_definition;
        tickline_warning warning;
        tickline_refusal refusal;
        tickline_loss loss;
        tickline_span span;
        tickline_sample sample;
        tickline_off_cpu off_cpu;
        tickline_map map;
        tickline_jit_map jit_map;
        tickline_counter_set counter_set;
        tickline_allocation allocation;
        tickline_log log;
        tickline_file_piece file;
        tickline_typed_value value;
        tickline_note instant;
        tickline_note frame_mark; /* with a duration a frame; else it ends one and begins the next */
        tickline_note span_name;  /* `text` renames the span `name` that began at this time */
        tickline_gc gc_phase;
        tickline_heap_size heap_size;
        tickline_io io;
        tickline_exit exit;
        tickline_fork fork;
        tickline_overlay overlay;
        tickline_trace trace;
        tickline_dbus dbus;
        tickline_wait wait;
        tickline_wake wake;
        tickline_contention contention;
        uint64_t room_[9]; /* makes `size` grow when only a smaller member does */
    };
} tickline_record;

#endif
