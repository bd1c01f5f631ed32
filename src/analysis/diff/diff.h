/* Compares two captures, and tells change from noise. docs/diff.md gives the reasoning. */
#ifndef TL_ANALYSIS_DIFF_DIFF_H
#define TL_ANALYSIS_DIFF_DIFF_H

#include "analysis/warnings.h"
#include "base/histogram.h"
#include "capture/selection.h"

enum tl_side { TL_OLD, TL_NEWER, TL_SIDES };

/* Of spans the median, of functions the CPU time in themselves, and then three of allocation sites. */
enum tl_measure { TL_MEDIAN, TL_CPU_TIME, TL_BYTES, TL_BLOCKS, TL_LEAKED, TL_MEASURES };

/* In the order in which rows are shown. */
enum tl_change {
    TL_WORSE,
    TL_BETTER,
    TL_APPEARED,
    TL_GONE,
    TL_UNJUDGED, /* too few calls, or a partial capture */
    TL_WITHIN_NOISE,
    TL_TOO_SMALL,
    TL_CHANGES
};

/* One row in one capture. */
struct tl_diff_figure {
    bool seen, partial;
    uint64_t value;
    uint64_t count;    /* of calls, samples or blocks */
    uint64_t total_ns; /* this and the next two are of spans */
    uint64_t self_ns;
    struct tl_histogram durations;
};

/* Its strings live as long as the captures. */
struct tl_diff_row {
    const char *name, *symbol, *module, *file;
    uint32_t kind; /* of site or memory */
    bool is_sum;   /* of all the other rows */
    bool is_kernel, has_namesake;
    struct tl_diff_figure sides[TL_SIDES];

    enum tl_change change;
    double weight; /* how much of the whole changed, in the measure's unit */
    /* New over old. The true ratio lies between the bounds, which may be 0 and infinity. */
    double ratio, least, most;
};

struct tl_diff_section {
    TL_ARRAY(struct tl_diff_row)
    rows; /* by change, and then the weightiest first; none unless both have it */
    bool recorded[TL_SIDES];
    uint64_t whole[TL_SIDES];
    double periods[TL_SIDES]; /* the nanoseconds that a sample stands for */
    double drift;             /* the ratio that independent rows have in common; 0 if too few can tell */
};

/* Set `captures` and `selections`, and zero the rest. */
struct tl_diff {
    const struct tl_capture *captures[TL_SIDES];
    struct tl_selection selections[TL_SIDES];
    struct tl_diff_section sections[TL_MEASURES];
    double preempted[TL_SIDES]; /* time spent waiting for a CPU, over time on one */
    struct tl_warnings warnings;
};

void tl_diff_compare(struct tl_diff *diff);
void tl_diff_release(struct tl_diff *diff);

/* Whether even the least that the row can have changed is a rise of more than `percent`. */
bool tl_diff_is_over(const struct tl_diff_row *row, double percent);
/* False if no row is in both captures with figures that could show a change. */
bool tl_diff_has_evidence(const struct tl_diff *diff);

/* The steps of tl_diff_compare. */
void tl_diff_gather(struct tl_diff *diff);
void tl_diff_judge(struct tl_diff *diff);

#endif
