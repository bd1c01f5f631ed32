/* What a recording is asked to hold. Every part of the recorder may read this, and none changes it. */
#ifndef TL_RECORDER_INGEST_OPTIONS_H
#define TL_RECORDER_INGEST_OPTIONS_H

#include "core/base/clock.h"
#include "core/ring/arena.h"

#include <stdbool.h>

struct tl_recording_options {
    const struct tl_arena_view *view;
    int fd; /* borrowed */
    /* With a flight recorder, saves go to `path` and `fd` is not used. Else this is NULL. */
    const struct tl_flight_options *flight;
    const char *path;
    enum tl_clock clock;
    struct tl_clock_point start; /* time 0; the recording sets it */
    bool refuses_agent;          /* the program is of a kind that the agent cannot enter */
    bool only_waits;             /* the agent is there for nothing else, bar samples */
    struct tl_filter *filter;    /* what to hook; NULL for nothing */
    struct tl_hooks *hooks;      /* that filter's plan server, which the recording takes over */
    char *const *command;        /* ends with NULL */
    /* Shows the user a sentence. */
    void (*tell)(const char *text);
    uint32_t pid;               /* of the program */
    struct tl_lineage *lineage; /* finds the program's orphans; borrowed */
    bool is_running;            /* the program runs already, and is not held before its exec */
    bool is_static;             /* so its agent is injected, as into a running program */
    struct tl_perf *perf;       /* which the recording takes over; NULL if `sample_hz` is 0 */
    uint32_t sample_hz;         /* 0 for no samples or switches */
    bool whole_system;
    bool is_watched; /* the file is read as it grows */
    struct tl_wanted_values *values;
    double budget_percent;            /* 0 for none */
    struct tl_event_cost *event_cost; /* where the budget wants samples; the recording sets it */
    struct tl_mapped_files *files;    /* for all sources; the recording sets it */
    struct tl_runtimes *runtimes;
    int sysprof_socket; /* borrowed; 0 if Sysprof's collector was offered none */
};

#endif
