/* What a capture says besides its events. docs/format.md has the bytes. Times are ticks since the start of
 * the capture. A later record with the same id replaces an earlier one. A NULL string is written as "". */
#ifndef TL_CORE_FORMAT_TICK_RECORDS_H
#define TL_CORE_FORMAT_TICK_RECORDS_H

#include "core/base/bytes.h"

#include <stddef.h>
#include <stdint.h>

enum tl_site_kind {
    TL_SITE_HOOK = 1,
    TL_SITE_ZONE,
    TL_SITE_METHOD,
    TL_SITE_MARK,
    TL_SITE_LABEL,
    TL_SITE_KINDS
};

enum tl_label_use { TL_LABEL_OTHER, TL_LABEL_INSTANT, TL_LABEL_VALUE, TL_LABEL_COUNTER, TL_LABEL_FRAME };

/* What spans are named after: one hooked function, zone or method. A label names something that is no span:
 * a value, an instant, a series of frames or a managed type. Ids are dense, from 1. */
struct tl_site {
    uint32_t id;
    enum tl_site_kind kind;
    const char *name;   /* for a function: demangled, without parameters */
    const char *symbol; /* what tells it from its namesakes, such as the signature; "" if just the name */
    uint32_t module;    /* a tl_module_record id, or 0 */
    uint64_t address;   /* in the module's own addresses */
    const char *file;
    uint32_t line;
    uint32_t colour; /* 0xAARRGGBB, or 0 */
    enum tl_label_use use;
    uint32_t status;       /* of a site in source: one more than its tickline_status; else 0 */
    uint32_t parent;       /* for a name made at run time, the site that made it; else 0 */
    uint64_t switched_off; /* when the budget gave its hook up; else 0 */
};

struct tl_module_record {
    uint32_t id;      /* dense, from 1 */
    const char *name; /* the short name that reports show */
    const char *path;
    const char *build_id; /* in hex */
};

/* One program image: an exec starts a new one with the same pid. */
struct tl_process_record {
    uint32_t id; /* dense, from 1 */
    uint32_t pid, parent_pid;
    uint64_t start;
    const char *name;
};

struct tl_thread_record {
    uint32_t id; /* dense, from 1; the kernel reuses tids, this is never reused */
    uint32_t process;
    uint32_t tid;
    const char *name;
    /* The tick after that at which the source of switches began to follow it, or 0 if it never did; and that
     * after it lost sight of the thread, or 0. */
    uint64_t followed_from, followed_until;
};

/* A function that was asked for and could not be hooked. */
struct tl_refusal_record {
    const char *name;
    uint32_t module;
    const char *reason;
};

enum tl_remark_kind {
    TL_REMARK_TWIN = 1,   /* the text names another function that shares its code, and so counts as it */
    TL_REMARK_UNFINISHED, /* the text is one reason why calls are unfinished */
};

/* Something to know about a site, or if that is 0, about a function of stack frames. */
struct tl_remark_record {
    enum tl_remark_kind kind;
    uint32_t site;
    uint32_t module; /* these three as in the stack frames; nothing for a site */
    const char *function, *symbol;
    const char *text;
};

enum tl_loss_cause {
    TL_LOSS_RING_FULL = 1,
    TL_LOSS_NO_RING,
    TL_LOSS_DAMAGED_RING,
    TL_LOSS_TOO_DEEP,
    TL_LOSS_OVERWRITTEN,
    TL_LOSS_SWITCHED_OFF, /* of no events: it just parts two frame marks */
    TL_LOSS_WRONG_TIME,
    TL_LOSS_CAUSES
};

struct tl_loss_record {
    uint32_t thread; /* 0 if unknown */
    enum tl_loss_cause cause;
    uint64_t time, events;
};

/* What feeds a capture. Each runs behind the program by an amount of its own. */
enum tl_source_kind {
    TL_SOURCE_CALLS, /* spans, and all else that the program itself reports */
    TL_SOURCE_SAMPLES,
    TL_SOURCE_SWITCHES,
    TL_SOURCE_COUNTERS, /* those that are polled */
    TL_SOURCE_HEAP,
    TL_SOURCE_KINDS
};

/* The file up to here holds each event of the source that ended before `until`. */
struct tl_progress_record {
    enum tl_source_kind source;
    uint64_t until;         /* UINT64_MAX once the source has written all */
    uint64_t resolution_ns; /* by how much its events may be misplaced */
};

/* The source saw nothing, or not all, for a while. */
struct tl_gap_record {
    enum tl_source_kind source;
    uint64_t since, until;
};

struct tl_metadata_record {
    const char *key, *value;
};

enum tl_counter_type { TL_COUNTER_INTEGER = 1, TL_COUNTER_REAL };

/* Its counter's type says which. */
union tl_number {
    uint64_t bits;
    int64_t integer;
    double real;
};

struct tl_counter_record {
    uint32_t id;      /* dense, from 1 */
    uint32_t process; /* 0 for the whole system */
    enum tl_counter_type type;
    const char *category, *name, *description;
    union tl_number initial;
    uint32_t source_id; /* its id in the file that was converted, or 0 */
};

enum { TL_STACK_FRAME_INLINED = 1, TL_STACK_FRAME_KERNEL = 2, TL_STACK_FRAME_JIT = 4 };

struct tl_stack_frame_record {
    uint32_t id; /* dense, from 1 */
    uint32_t flags;
    uint32_t module;
    uint64_t address; /* in the module's own addresses, if it has a module */
    const char *function, *file;
    uint32_t line;
    /* What tells the function from its namesakes in the module, such as its signature or where it is defined;
     * "" if just the name. The same in its clones and inlined copies. */
    const char *symbol;
};

/* Set on the outermost link of a stack whose unwinding stopped short. */
enum { TL_STACK_TRUNCATED = 1 };

/* A stack is its innermost stack frame and the stack of its caller, so common parts are stored once. */
struct tl_stack_record {
    uint32_t id;     /* dense, from 1 */
    uint32_t caller; /* a smaller id, or 0 */
    uint32_t stack_frame;
    uint32_t flags;
};

#endif
