/* A machine that a test scripts, for the recorder's sources: the clock, /proc and the stacks of blocked
 * threads are whatever the test sets. What the sources write comes out as text, a line for each event.
 * Times are milliseconds since the recording began. */
#ifndef TEST_SCRIPT_H
#define TEST_SCRIPT_H

#include "recorder/sources/perf/timeline.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PID = 5000000 }; /* above the kernel's limit, so that no real process is looked at */

struct script {
    struct tl_sink *sink;
    uint64_t now_ns;
    double stolen_ms; /* from each CPU, of which /proc/stat shows whole hundredths of a second */

    /* What /proc says of the one thread that it lists. */
    double running_ms, queued_ms;
    unsigned turns;
    char state;

    /* A stack's number is its pc. */
    uint32_t blocked_pc; /* of every blocked thread */
    int copy_error;      /* an errno for each copy of a stack, or 0 */
    bool wakes_during_copy;
    unsigned copies, files_read;
    tl_perf_records intake; /* what was given to tl_intake_add */
};

extern struct script script;

int begin_script(void **state);
int end_script(void **state);
#define SCRIPTED(name) cmocka_unit_test_setup_teardown(name, begin_script, end_script)

uint64_t ns_at(double ms);
/* Sets the clock. */
void at(double ms);
/* Sets the clock, and gives a record of that time. Threads of PID are numbered from 0, its main thread. */
struct tl_perf_record record_at(double ms, enum tl_perf_record_kind kind, unsigned thread);
/* A timeline with a sample for each millisecond. */
struct tl_timeline *new_timeline(bool sees_kernel);

/* The lines since the last call, such as "t1 blocked 2..5 stack 7". Threads are numbered in the order of
 * their first lines.
 */
const char *written(void);
/* The same for what tells who had a CPU, such as "t1 off 2..5 from 1 to 2". CPUs are counted from 1. */
const char *written_of_cpus(void);
/* All warnings, a line each. */
const char *warnings(void);

#endif
