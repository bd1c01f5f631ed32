/* The functions of libtickline. Include <tickline/tickline.h>, which adds the macros. */
#ifndef TICKLINE_API_H
#define TICKLINE_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(TL_DISABLE)
#pragma GCC system_header /* for the unused parameters */
#define TL_API_(declaration, nothing)                                                                        \
    static inline __attribute__((always_inline)) declaration {                                               \
        return nothing;                                                                                      \
    }
#elif defined(__cplusplus)
#define TL_API_(declaration, nothing) extern "C" TL_EXPORTED_ declaration;
#else
#define TL_API_(declaration, nothing) TL_EXPORTED_ declaration;
#endif

#if __has_attribute(noplt) /* saves a jump at each end of a zone */
#define TL_EXPORTED_ __attribute__((visibility("default"), noplt))
#else
#define TL_EXPORTED_ __attribute__((visibility("default")))
#endif

/* Longer names and data are cut, and the capture says so. */
enum { TICKLINE_MAX_NAME = 1024, TICKLINE_MAX_DATA = 32000 };

/* Whether a site records, and whether the events within its zone do. A forced site records even within a zone
 * that is without children. */
typedef enum tickline_status {
    TICKLINE_OFF = 0,
    TICKLINE_ON = 1,
    TICKLINE_FORCED = 3,
    TICKLINE_OFF_WITHOUT_CHILDREN = 4,
    TICKLINE_ON_WITHOUT_CHILDREN = 5,
    TICKLINE_FORCED_WITHOUT_CHILDREN = 7
} tickline_status;

typedef enum tickline_site_kind {
    TICKLINE_SITE_ZONE,
    TICKLINE_SITE_MARK, /* a zone with both times given */
    TICKLINE_SITE_INSTANT,
    TICKLINE_SITE_VALUE,
    TICKLINE_SITE_COUNTER,
    TICKLINE_SITE_FRAME,
    TICKLINE_SITE_METHOD, /* these two come from <tickline/runtime.h> */
    TICKLINE_SITE_TYPE
} tickline_site_kind;

typedef enum tickline_type {
    TICKLINE_BOOL,
    TICKLINE_CHAR,
    TICKLINE_I8,
    TICKLINE_U8,
    TICKLINE_I16,
    TICKLINE_U16,
    TICKLINE_I32,
    TICKLINE_U32,
    TICKLINE_I64,
    TICKLINE_U64,
    TICKLINE_FLOAT,
    TICKLINE_DOUBLE,
    TICKLINE_STRING /* its elements are bytes */
} tickline_type;

/* One place in the source. The library copies what it needs on first use.
 *
 * A function that takes a site may take a `name` too: NULL or the site's own name stands for the site. Any
 * other is a name made at run time, which is counted apart and shares the site's status.
 *
 * Programs hold sites and tasks themselves, so neither struct will ever change. */
typedef struct tickline_site {
    const char *name; /* NULL stands for FILE:LINE */
    const char *file;
    uint32_t line;
    uint32_t colour; /* 0xAARRGGBB, or 0 */
    uint8_t kind;    /* a tickline_site_kind */
    uint8_t status;  /* a tickline_status: the one that it starts with */
    void *state;     /* private to the library; starts as NULL */
} tickline_site;

typedef struct tickline_task {
    uint64_t start, id, token; /* private to the library */
} tickline_task;

// clang-format off

/* ---- The switch, and the program's own recording ---- */

/* Starts or stops keeping events in memory. It has no effect on `tickline record`. Zones under way still end. */
TL_API_(void tickline_set_enabled(bool enabled), )
/* Whether events go anywhere: to memory or to `tickline record`. */
TL_API_(bool tickline_is_enabled(void), false)
/* Whether events go to memory. */
TL_API_(bool tickline_is_keeping(void), false)
/* The most memory for events: unless set, 256 MB or an eighth of `ulimit -v`. Past it the oldest are dropped,
 * and counted. Returns 0, -EINVAL below 1 MB, or -EBUSY once recording has been enabled. */
TL_API_(int tickline_set_memory_limit(size_t bytes), 0)
/* Writes what is in memory as a capture, while other threads go on recording. Zones that are open are marked as
 * unfinished. Returns 0 or a negative errno, and on failure leaves an earlier file whole. Not for signal handlers. */
TL_API_(int tickline_dump(const char *path), 0)
/* The same, to a descriptor that stays open. */
TL_API_(int tickline_dump_fd(int fd), 0)
/* Asks `tickline record --keep` to save what led up to now, and returns at once. Returns 0, or -ENOTCONN if no
 * recorder is listening. A recorder without --keep has everything already. */
TL_API_(int tickline_save(void), 0)
/* Later dumps leave out all that has happened so far. */
TL_API_(void tickline_clear(void), )

/* ---- Events ---- */

/* Returns what tickline_scope_leave takes, or 0 if that need not be called. */
TL_API_(uint64_t tickline_scope_enter(tickline_site *site, const char *name, const void *frame_address), 0)
TL_API_(void tickline_scope_leave(uint64_t scope), )
/* The same for a function that may be a C++ coroutine. `variable` is the address of what holds the scope, or 0 if that is
 * known not to be in a coroutine. */
TL_API_(uint64_t tickline_scope_enter_at(tickline_site *site, const char *name, const void *frame_address, uintptr_t variable), 0)
TL_API_(void tickline_scope_leave_at(uint64_t scope, const void *frame_address, uintptr_t variable), )
TL_API_(void tickline_zone_begin(tickline_site *site, const char *name), )
TL_API_(void tickline_zone_end(void), )
TL_API_(void tickline_zone_between(tickline_site *site, const char *name, uint64_t start, uint64_t end), )
TL_API_(void tickline_task_begin(tickline_task *task, tickline_site *site, const char *name), )
TL_API_(void tickline_task_end(tickline_task *task), )
TL_API_(void tickline_instant(tickline_site *site, const char *name), )
TL_API_(void tickline_message(const char *text), )
/* Names generated code in samples, from now until the address is named again. Call it before the code runs. Returns
 * 0, or -EINVAL for a null pointer or a size of 0 or over 256 MiB. */
TL_API_(int tickline_jit_name(const void *code, size_t size, const char *name), 0)
/* Names the calling thread in captures; the kernel's name for it stays. Up to 63 bytes. */
TL_API_(void tickline_thread_name(const char *name), )
TL_API_(void tickline_counter(tickline_site *site, const char *name, int64_t number), )
TL_API_(void tickline_counter_real(tickline_site *site, const char *name, double number), )
TL_API_(void tickline_value(tickline_site *site, const char *name, tickline_type type, const void *value, uint64_t id), )
TL_API_(void tickline_values(tickline_site *site, const char *name, tickline_type type, const void *values, size_t count,
                             uint64_t id), )
TL_API_(void tickline_text(tickline_site *site, const char *name, const char *text, uint64_t id), )

/* ---- Frames ---- */

/* Frame marks with no `name` also update the thread's frame times, even when nothing is recorded. */
TL_API_(void tickline_frame_mark(tickline_site *site, const char *name), )
/* One whole frame, between two readings of tickline_now. */
TL_API_(void tickline_frame_between(tickline_site *site, uint64_t start, uint64_t end), )
/* Gives the calling thread a frame time without a mark. */
TL_API_(void tickline_add_frame_time(uint64_t ticks), )
/* Makes the calling thread the main one. Until then, that is the process's first thread. */
TL_API_(void tickline_set_main_thread(void), )

typedef enum tickline_frame_figure {
    TICKLINE_FRAME_LAST,
    /* Reading one of these starts it afresh with the next frame. */
    TICKLINE_FRAME_MAX,
    TICKLINE_FRAME_MEAN
} tickline_frame_figure;

/* In ticks; 0 before the first frame has ended. */
TL_API_(uint64_t tickline_frame_time(tickline_frame_figure figure), 0)
TL_API_(uint64_t tickline_main_frame_time(tickline_frame_figure figure), 0)

/* ---- Statuses ---- */

/* Sets the status of every site of that name, also those not yet reached. Zones under way are not affected.
 * Returns 0, -EINVAL, or -ENOSPC if the table of sites is full. */
TL_API_(int tickline_set_status(const char *name, tickline_status status), 0)

/* Sites are numbered from 0 in the order of their first use. Site N of a dump has the id N + 1. */
typedef struct tickline_site_info {
    size_t size;             /* the caller sets it to sizeof(tickline_site_info); new fields go last */
    const char *name, *file; /* valid for ever */
    uint32_t line, colour;
    uint8_t kind, status;
    int32_t parent; /* for a name made at run time, the number of its site; else -1 */
} tickline_site_info;

/* Returns the site's number, or -ENOSPC. */
TL_API_(int tickline_site_register(tickline_site *site), 0)
/* Fills the fields that both `info` and this library have. False past the last site, or if `info` has no size. */
TL_API_(bool tickline_site_describe(uint32_t number, tickline_site_info *info), false)
/* Returns 0 or -EINVAL. */
TL_API_(int tickline_site_set_status(uint32_t number, tickline_status status), 0)

/* ---- The clock and the version ---- */

TL_API_(uint64_t tickline_now(void), 0)
/* These convert lengths of time. The first call may take 2 ms, to measure the clock. */
TL_API_(uint64_t tickline_ticks_to_ns(uint64_t ticks), 0)
TL_API_(uint64_t tickline_ns_to_ticks(uint64_t ns), 0)
/* Such as "1.2.3". */
TL_API_(const char *tickline_version(void), "")

// clang-format on

#ifndef TL_DISABLE
/* For AArch64, clang's __builtin_dwarf_cfa gives the frame record, which lies below the saved registers. */
#if defined(__aarch64__) && defined(__clang__)
#define TL_FRAME_ADDRESS_() __builtin_sponentry()
#else
#define TL_FRAME_ADDRESS_() __builtin_dwarf_cfa()
#endif

#ifdef __cplusplus
extern "C" {
#endif
/* Points to 0 while events go nowhere. */
extern __attribute__((visibility("default"))) const volatile uint32_t *tickline_active_;
#ifdef __cplusplus
}
#endif
#endif

#endif
