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

/* A site is what spans are named after: one hooked function, zone or method. A label is a site that names
 * something other than a span: a value, an instant, a series of frames or a managed type. Ids are dense, from
 * 1. */
struct tl_site {
    uint32_t id;
    enum tl_site_kind kind;
    const char *name;   /* for a function: demangled, without parameters */
    const char *symbol; /* tells apart sites of one name, as a signature does; may be "" */
    uint32_t module;    /* a tl_module_record id, or 0 */
    uint64_t address;   /* in the module's own addresses */
    const char *file;
    uint32_t line;
    uint32_t colour; /* 0xAARRGGBB, or 0 */
    enum tl_label_use use;
    uint32_t status;       /* for a site in source code, its tickline_status + 1; else 0 */
    uint32_t parent;       /* for a name made at run time, the site that made it; else 0 */
    uint64_t switched_off; /* when its hook was removed to meet the overhead budget; else 0 */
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
    /* When the thread's context switches began and ceased to be recorded, each as a tick + 1, or 0 for
     * never. */
    uint64_t followed_from, followed_until;
};

/* A function that was asked for and could not be hooked. */
struct tl_refusal_record {
    const char *name;
    uint32_t module;
    const char *reason;
};

enum tl_remark_kind {
    TL_REMARK_TWIN = 1,   /* the text names a function with the same code, whose calls count as this one's */
    TL_REMARK_UNFINISHED, /* the text is one reason why calls are unfinished */
};

/* A note about a site, or if `site` is 0, about a function that appears in stacks. */
struct tl_remark_record {
    enum tl_remark_kind kind;
    uint32_t site;
    uint32_t module; /* this and the next two identify the function; unused for a site */
    const char *function, *symbol;
    const char *text;
};

enum tl_loss_cause {
    TL_LOSS_RING_FULL = 1,
    TL_LOSS_NO_RING,
    TL_LOSS_DAMAGED_RING,
    TL_LOSS_TOO_DEEP,
    TL_LOSS_OVERWRITTEN,
    TL_LOSS_SWITCHED_OFF, /* no events were lost; it only keeps two frame marks from making a frame */
    TL_LOSS_WRONG_TIME,
    TL_LOSS_CAUSES
};

struct tl_loss_record {
    uint32_t thread; /* 0 if unknown */
    enum tl_loss_cause cause;
    uint64_t time, events;
};

/* The sources of a capture's events. Each lags behind the program by its own amount. */
enum tl_source_kind {
    TL_SOURCE_CALLS, /* spans, and all else that the program itself reports */
    TL_SOURCE_SAMPLES,
    TL_SOURCE_SWITCHES,
    TL_SOURCE_COUNTERS, /* polled counters */
    TL_SOURCE_HEAP,
    TL_SOURCE_WAITS, /* and wakes */
    TL_SOURCE_IO,
    TL_SOURCE_KINDS
};

/* The file up to here holds each event of the source that ended before `until`. */
struct tl_progress_record {
    enum tl_source_kind source;
    uint64_t until;         /* UINT64_MAX once the source has written all */
    uint64_t resolution_ns; /* how far off the times of its events may be */
};

/* A period in which some or all of a source's events are missing. */
struct tl_gap_record {
    enum tl_source_kind source;
    uint64_t since, until;
};

struct tl_metadata_record {
    const char *key, *value;
};

enum tl_counter_type { TL_COUNTER_INTEGER = 1, TL_COUNTER_REAL };

/* The counter's type says which member is valid. */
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
    /* Tells the function from others of its name in the module, such as its signature or where it is defined;
     * "" if the name is all that is known. It is the same in its clones and inlined copies. */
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
