/* Profiles any function of the running program, with no recorder, and finds the arguments of its worst call.
 *
 * A call's cost is what a meter reads at its exit, less what it read at the entry. It includes all that the
 * function calls; of recursive calls only the outermost is measured.
 *
 * Any thread may call these, but not a signal handler, an inspector or a meter. Errors are negative errno
 * values. */
#ifndef TICKLINE_PROFILER_H
#define TICKLINE_PROFILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Meters. Each constructor gives NULL, and sets errno, if it fails. ---- */

typedef struct tickline_meter tickline_meter;

/* `read` is ordinary C, and runs on the thread that is measured. The hooked functions that it
 * calls are not counted. It must return. */
tickline_meter *tickline_meter_new(uint64_t (*read)(void *data), void *data);
tickline_meter *tickline_meter_new_wall_clock(void); /* nanoseconds */
tickline_meter *tickline_meter_new_cycles(void);     /* the cycle counter, which also runs during sleep */
/* Cycles that the thread has run for. ENOTSUP where the machine has no such counter or does not allow its
 * use. */
tickline_meter *tickline_meter_new_busy_cycles(void);
tickline_meter *tickline_meter_new_cpu_time(void);  /* the thread's, in nanoseconds */
tickline_meter *tickline_meter_new_user_time(void); /* the part of that outside the kernel */
tickline_meter *
tickline_meter_new_allocations(void); /* calls of malloc, calloc, realloc and their aligned kin */
/* Counts the thread's calls of these functions, except the calls that they make themselves. */
tickline_meter *tickline_meter_new_calls(void *const *functions, size_t count);
/* Adds a function to a meter of calls. Returns as tickline_profiler_instrument does. */
int tickline_meter_add_function(tickline_meter *meter, void *function);
/* Free the profilers that use the meter first. Accepts NULL. */
void tickline_meter_free(tickline_meter *meter);

/* The reading for the calling thread. */
uint64_t tickline_meter_read(tickline_meter *meter);
/* For a meter of calls or allocations, the sum over all threads; else 0. */
uint64_t tickline_meter_total(tickline_meter *meter);
/* Such as "ns"; "" for the user's own. */
const char *tickline_meter_unit(const tickline_meter *meter);

/* ---- What an inspector sees. Valid while it runs. ---- */

typedef struct tickline_invocation tickline_invocation;

/* Integers and pointers, counted from 0, and floating-point arguments, counted apart. Those past the
 * registers are read from the stack, which is right unless both kinds are there; then use the stack's words.
 * At the exit, all are 0. */
uintptr_t tickline_invocation_argument(const tickline_invocation *invocation, unsigned index);
double tickline_invocation_double_argument(const tickline_invocation *invocation, unsigned index);
float tickline_invocation_float_argument(const tickline_invocation *invocation, unsigned index);
uint64_t tickline_invocation_stack_word(const tickline_invocation *invocation, unsigned index);
/* The result, when called at the exit; else 0. */
uintptr_t tickline_invocation_result(const tickline_invocation *invocation);
double tickline_invocation_double_result(const tickline_invocation *invocation);
float tickline_invocation_float_result(const tickline_invocation *invocation);
void *tickline_invocation_function(const tickline_invocation *invocation);
void *tickline_invocation_return_address(const tickline_invocation *invocation);
uint32_t tickline_invocation_thread_id(const tickline_invocation *invocation); /* the kernel's */

/* Describes a call in `out`. It runs outside the call's measurement, under the same terms as a meter's
 * `read`. */
typedef void (*tickline_inspector)(const tickline_invocation *invocation, char *out, size_t size, void *data);

/* The `size` that an inspector is given. */
enum { TICKLINE_INFO_SIZE = 256 };

/* ---- Profilers ---- */

typedef struct tickline_profiler tickline_profiler;

/* NULL if 256 profilers and meters of calls exist already, or memory is short. */
tickline_profiler *tickline_profiler_new(void);
/* Unhooks, and waits for its inspectors and meters to return. Accepts NULL. */
void tickline_profiler_free(tickline_profiler *profiler);

/* Returns 0; -EEXIST if this profiler has instrumented it already; -ENOTSUP if it cannot be hooked, for the
 * reason that tickline_profiler_refusal gives; -EINVAL for a null argument; or -ENOMEM, after which it may be
 * tried again. The hook goes when its library is unloaded, and its figures stay. */
int tickline_profiler_instrument(tickline_profiler *profiler, void *function, tickline_meter *meter);
int tickline_profiler_instrument_with_inspector(tickline_profiler *profiler, void *function,
                                                tickline_meter *meter, tickline_inspector inspect,
                                                void *data);
/* Either may be NULL. `at_exit` finds the text of `at_entry` in its buffer, and is not run for a call that an
 * exception or longjmp ends. */
int tickline_profiler_instrument_with_inspectors(tickline_profiler *profiler, void *function,
                                                 tickline_meter *meter, tickline_inspector at_entry,
                                                 tickline_inspector at_exit, void *data);
/* `pattern` is as for `tickline record -f`. `accept` may be NULL. Returns how many were hooked, -EINVAL or
 * -ENOMEM.
 */
int tickline_profiler_instrument_matching(tickline_profiler *profiler, const char *pattern,
                                          tickline_meter *meter, bool (*accept)(const char *name, void *data),
                                          void *data);
/* Why this profiler last gave -ENOTSUP, or "". The text lasts for ever. */
const char *tickline_profiler_refusal(tickline_profiler *profiler);

/* Unhooks one function and keeps its figures. Returns 0 or -ENOENT. */
int tickline_profiler_remove(tickline_profiler *profiler, void *function);
/* Forgets all figures and threads, and the calls that are under way. */
void tickline_profiler_reset(tickline_profiler *profiler);

/* Threads are numbered from 0, in the order of their first entry to any of the profiler's functions. For a
 * thread or function that is not known, each query gives 0 or "". */
unsigned tickline_profiler_thread_count(tickline_profiler *profiler);
uint32_t tickline_profiler_thread_id(tickline_profiler *profiler, unsigned thread);
uint64_t tickline_profiler_call_count(tickline_profiler *profiler, unsigned thread, void *function);
/* Calls that count, but whose end could not be seen, and whose cost is missing. */
uint64_t tickline_profiler_unmeasured_count(tickline_profiler *profiler, unsigned thread, void *function);
uint64_t tickline_profiler_total_duration(tickline_profiler *profiler, unsigned thread, void *function);
uint64_t tickline_profiler_worst_duration(tickline_profiler *profiler, unsigned thread, void *function);
/* As snprintf: writes what fits, with a NUL, and returns the whole length. Of equal calls, the first is the
 * worst. */
int tickline_profiler_worst_info(tickline_profiler *profiler, unsigned thread, void *function, char *out,
                                 size_t size);

/* ---- Reports. A report never changes, and may outlive its profiler. ---- */

typedef struct tickline_report tickline_report;

/* One function on one path of calls. Recursive calls count in the node of the outermost, and a call that is
 * under way counts in `calls` alone. The report lends it; new fields go last. */
typedef struct tickline_node {
    const struct tickline_node *parent, *first_child, *next_sibling; /* siblings go by falling total */
    unsigned depth;                                                  /* 0 for a root */
    void *function;
    const char *name;
    const char *unit; /* of its meter */
    uint64_t calls, total, worst;
    /* The inspector's text, if the function has had no costlier call on this thread; else "". */
    const char *worst_info;
} tickline_node;

/* A snapshot, for which other threads need not stop. NULL for a null profiler, or if memory is short. */
tickline_report *tickline_profiler_report(tickline_profiler *profiler);
/* Accepts NULL. */
void tickline_report_free(tickline_report *report);

/* Threads have the profiler's numbers. For one that is not known, these give 0 and NULL. */
unsigned tickline_report_thread_count(const tickline_report *report);
uint32_t tickline_report_thread_id(const tickline_report *report, unsigned thread);
const tickline_node *tickline_report_first_root(const tickline_report *report, unsigned thread);
/* Steps through all of a thread's trees, each node before its children. NULL after the last. */
const tickline_node *tickline_node_next(const tickline_node *node);

typedef enum tickline_report_format {
    TICKLINE_REPORT_TEXT,
    TICKLINE_REPORT_JSON,
    TICKLINE_REPORT_XML /* Frida Gum's: each root with its chain of most expensive children */
} tickline_report_format;

/* Writes UTF-8, in which other bytes are spelled \xNN, and flushes. Returns 0, -EINVAL, -ENOMEM, or the
 * stream's error. */
int tickline_report_print(const tickline_report *report, tickline_report_format format, FILE *out);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
