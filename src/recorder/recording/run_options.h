/* What the user asks of `record`, and the steps of setting it up that launching and attaching share. */
#ifndef TL_RECORDER_RECORDING_RUN_OPTIONS_H
#define TL_RECORDER_RECORDING_RUN_OPTIONS_H

#include "recorder/recording/capture_file.h"
#include "recorder/recording/recording.h"

enum { TL_EXIT_RECORDER_FAILED = 125, TL_EXIT_CANNOT_RUN = 126, TL_EXIT_NOT_FOUND = 127 };

struct tl_run_options {
    char *const *command; /* ends with NULL */
    uint32_t pid;         /* of a running process to record instead */
    const char *output;
    struct tl_filter *filter; /* what to hook; NULL for nothing */
    uint64_t duration_ns;     /* 0 for no limit */
    uint32_t wraps;  /* TL_WRAP_*; those that the user has asked for need a filter, if only an empty one */
    uint32_t meters; /* a bit for each enum tl_span_meter */
    bool drop;
    struct tl_flight_options flight;
    uint32_t sample_hz; /* 0 for no samples or switches */
    bool whole_system;
    bool is_watched; /* the file is read as it grows */
    struct tl_wanted_values *values;
    double budget_percent; /* 0 for none */
    struct tl_runtimes *runtimes;
    bool offers_sysprof; /* even to a program that shows no sign of Sysprof's collector */
    /* Shows the user a sentence. */
    void (*tell)(const char *text);
    /* The capture is complete. After a limited duration the program may still be running. */
    void (*written)(const char *output, const struct tl_recording_summary *summary);
};

/* Call it once every option is set. It draws what follows from them together, and may drop the filter. */
void tl_run_options_complete(struct tl_run_options *options);

int tl_run_open_output(const struct tl_run_options *options, struct tl_output *output,
                       struct tl_error *error);
/* Puts the file in its place, once the recording is sure to go ahead. */
int tl_run_publish(const struct tl_run_options *options, struct tl_output *output, struct tl_error *error);
/* The caller adds the clock, and what it has set up itself. */
struct tl_recording_options tl_run_recording_options(const struct tl_run_options *options,
                                                     const struct tl_arena_view *view,
                                                     const struct tl_output *output);
/* Creates the arena, and puts in it the options that the agent and the planner read. */
int tl_run_make_arena(const struct tl_run_options *options, enum tl_clock clock, struct tl_arena_view *view,
                      struct tl_error *error);
/* Opens the perf events of that process. NULL if no samples are wanted. */
struct tl_perf *tl_run_open_perf(const struct tl_run_options *options, uint32_t pid);
/* When a recording that starts now is to end; UINT64_MAX for never. */
uint64_t tl_run_deadline(const struct tl_run_options *options);
/* How long to sleep between two steps. */
long tl_run_sleep_ms(uint64_t deadline_ns);

#endif
