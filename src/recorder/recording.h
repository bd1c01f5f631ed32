/* One capture in the making: the writer, and every source that feeds it. One thread at a time. */
#ifndef TL_RECORDER_RECORDING_H
#define TL_RECORDER_RECORDING_H

#include "base/clock.h"
#include "base/error.h"
#include "recorder/arguments/wanted.h"
#include "recorder/flight/options.h"
#include "recorder/hooks.h"
#include "recorder/lineage.h"
#include "recorder/runtimes.h"
#include "ring/arena.h"
#include "symbols/pattern.h"

struct tl_recording_options {
    const struct tl_arena_view *view;
    int fd; /* borrowed */
    /* Unless it is NULL, saves go to `path`, and `fd` is not used. */
    const struct tl_flight_options *flight;
    const char *path;
    enum tl_clock clock;
    struct tl_filter *filter; /* what to hook; NULL for nothing */
    struct tl_hooks *hooks;   /* that filter's plan server, which the recording takes over */
    char *const *command;     /* ends with NULL */
    /* Shows the user a sentence. */
    void (*tell)(const char *text);
    uint32_t pid;               /* of the program */
    struct tl_lineage *lineage; /* its; borrowed */
    bool is_running;            /* already, rather than held before its exec */
    bool is_static;             /* and so gets its agent as a running one does */
    struct tl_perf *perf;       /* which the recording takes over; NULL if `sample_hz` is 0 */
    uint32_t sample_hz;         /* 0 for no samples or switches */
    bool whole_system;
    bool is_watched; /* the file is read as it grows */
    struct tl_wanted_values *values;
    double budget_percent;            /* 0 for none */
    struct tl_event_cost *event_cost; /* where the budget wants samples; the recording sets it */
    struct tl_runtimes *runtimes;
    int sysprof_socket; /* borrowed; 0 if Sysprof's collector was offered none */
};

struct tl_recording_summary {
    int error; /* 0, or the first negative errno from writing */
    uint64_t bytes, duration_ns, lost_events;
};

struct tl_recording;

/* Time 0 is now. Writes the start of the capture at once. */
struct tl_recording *tl_recording_start(const struct tl_recording_options *options);
/* Why a source could not start, or NULL. */
const char *tl_recording_refusal(const struct tl_recording *recording);
/* Takes what the sources hold, and about once a second brings the file up to date. */
void tl_recording_step(struct tl_recording *recording);
/* Has a flight recorder keep and save what led up to now. */
void tl_recording_request_save(struct tl_recording *recording);
/* Puts it in the capture, and tells it at the end. */
void tl_recording_warn(struct tl_recording *recording, const char *text);
/* A child of ours has ended, and can still be read in /proc. */
void tl_recording_before_reaping(struct tl_recording *recording, uint32_t pid);
/* 0, or the first negative errno from writing. */
int tl_recording_error(const struct tl_recording *recording);
/* Stops the arena, gives the warnings, completes the capture and frees the recording. */
struct tl_recording_summary tl_recording_finish(struct tl_recording *recording);
/* The same with no warnings, for a program that never started. */
void tl_recording_cancel(struct tl_recording *recording);

#endif
