/* The figures of one run. They outlive its capture, so a comparison of many runs opens one at a time. */
#ifndef TL_READER_ANALYSIS_DIFF_RUN_H
#define TL_READER_ANALYSIS_DIFF_RUN_H

#include "core/base/histogram.h"
#include "core/base/intern.h"
#include "core/capture/selection.h"
#include "reader/analysis/common/warnings.h"

/* In the order in which sections are shown. */
enum tl_measure {
    TL_MEDIAN, /* of a span's calls, as are the next two */
    TL_MEAN,
    TL_P99,
    TL_FRAME_MEDIAN,
    TL_FRAME_MEAN,
    TL_FRAME_P99,
    TL_CPU_TIME, /* in a sampled function itself */
    TL_WHOLE_RUN,
    TL_BYTES, /* of an allocation site, as are the next two */
    TL_BLOCKS,
    TL_LEAKED,
    TL_MEASURES
};

/* Identifies a row by what stays the same from build to build. */
struct tl_diff_identity {
    const char *name, *symbol, *module, *file;
    uint32_t kind; /* the kind of site, or of memory */
    bool is_sum;   /* it stands for the whole program */
    bool is_kernel;
};

enum { TL_WITH_SYMBOL = 1, TL_WITH_MODULE = 2, TL_WITH_FILE = 4, TL_WITH_ALL = 7 };

/* A key made of the identity's name and of the TL_WITH_ `parts`. */
struct tl_key tl_diff_key(const struct tl_diff_identity *identity, unsigned parts);

struct tl_diff_figure {
    bool seen, partial;
    double value;
    double count;             /* of calls, frames, samples or blocks */
    double total_ns, self_ns; /* of spans and frames */
    double usual_self_ns;     /* without the few slowest calls */
    double low, high;         /* the bounds within which chance could have moved the value */
    double grain;             /* the least difference that the clock can show */
    double start_ns;          /* how much it varies just from the process's start and exit */
                              /* The rest are logarithms of ratios. */
    double error;             /* the value's standard deviation from chance, downwards */
    double waiting;           /* how much of the value may be waiting for a CPU */
};

struct tl_run_row {
    struct tl_diff_identity identity;
    struct tl_diff_figure figure;
};

struct tl_diff_run {
    TL_ARRAY(struct tl_run_row) rows[TL_MEASURES];
    char *command; /* or NULL */
    bool is_damaged, is_partial;
    double period_ns; /* the CPU time that one sample stands for */
    double cpu_ns, preempted_ns, preemptions;
    bool is_timed;    /* it has samples, waits, spans or frames */
    double paused_ns; /* how long the profiler held threads up */
    struct tl_warnings warnings;
    TL_ARRAY(char *) texts; /* owns the strings of the identities */
};

typedef TL_ARRAY(struct tl_diff_run) tl_diff_runs;

struct tl_diff_run tl_diff_run_of(const struct tl_capture *capture, const struct tl_selection *selection);
void tl_diff_run_release(struct tl_diff_run *run);

/* How much waiting for a CPU added to a stretch of `ns`, as the logarithm of a ratio. */
double tl_diff_waiting(const struct tl_diff_run *run, double ns);

/* The calls of a span, or the frames of a name. */
struct tl_diff_durations {
    struct tl_histogram ticks; /* the durations of the finished calls */
    uint64_t max_ns, finished_ns;
    struct tl_diff_figure sums;
};

enum { TL_DURATION_MEASURES = 3 };

/* Fills in the median, mean and p99. A figure for which there are too few calls keeps `seen` false. */
void tl_diff_describe_durations(const struct tl_diff_run *run, const struct tl_capture *capture,
                                const struct tl_diff_durations *durations,
                                struct tl_diff_figure figures[TL_DURATION_MEASURES]);

#endif
