/* Compares two sets of runs, and tells change from noise. docs/diff.md gives the reasoning. */
#ifndef TL_READER_ANALYSIS_DIFF_DIFF_H
#define TL_READER_ANALYSIS_DIFF_DIFF_H

#include "reader/analysis/diff/run.h"
#include "reader/analysis/diff/scatter.h"

enum tl_side { TL_OLD, TL_NEWER, TL_SIDES };

/* With so many runs on each side the noise is learnt from them; with fewer it is assumed. */
enum { TL_ENOUGH_RUNS = 3 };

/* In the order in which rows are shown. */
enum tl_change {
    TL_WORSE,
    TL_BETTER,
    TL_APPEARED,
    TL_GONE,
    TL_UNJUDGED, /* too few calls or runs, or a partial capture */
    TL_WITHIN_NOISE,
    TL_TOO_SMALL,
    TL_CHANGES
};

/* One thing that is compared, such as a span's median. Its strings live as long as the runs. */
struct tl_diff_row {
    struct tl_diff_identity identity;
    bool has_namesake;
    TL_ARRAY(struct tl_diff_figure) runs[TL_SIDES]; /* one for each run, seen or not */

    struct tl_diff_figure sides[TL_SIDES]; /* a typical run; `low` and `high` are unused */
    size_t counted[TL_SIDES];              /* how many runs each of `sides` is made from */
    struct tl_scatter scatter;
    bool follows_speed; /* each run's overall speed was taken out before the variance was computed */

    /* New over old. The true ratio lies between the bounds, which may be 0 and infinity. */
    double ratio, least, most;
    double net_ratio;     /* the ratio without the new runs' longer wait for a CPU */
    double fastest_ratio; /* the ratio of each side's fastest run, without waits for a CPU */
    enum tl_change change;
    double weight;   /* how much of the whole changed, in the measure's unit */
    bool is_suspect; /* the whole program was much slower, in too few or too short runs to be sure of it */
};

struct tl_diff_section {
    TL_ARRAY(struct tl_diff_row)
    rows; /* by change, then by falling weight; empty unless both sides recorded the measure */
    size_t recorded[TL_SIDES]; /* how many runs recorded the measure */
    double whole;              /* the size of the whole program on the old side, to judge changes by */
};

struct tl_run_speed {
    double slowness; /* against a typical run of its side, as the logarithm of a ratio */
    bool is_disturbed;
};

/* How fast the machine was in each run. Empty if the runs or their spans are too few to tell. */
struct tl_diff_speeds {
    TL_ARRAY(struct tl_run_speed) runs[TL_SIDES];
    struct tl_scatter scatter;
};

/* Set `runs`, which stay the caller's, and zero the rest. */
struct tl_diff {
    tl_diff_runs runs[TL_SIDES];
    struct tl_diff_speeds speeds;
    struct tl_diff_section sections[TL_MEASURES];
    struct tl_warnings warnings;
};

void tl_diff_compare(struct tl_diff *diff);
void tl_diff_release(struct tl_diff *diff);

/* Whether the row rose by more than `percent`, and is surely worse or suspect. */
bool tl_diff_is_over(const struct tl_diff_row *row, double percent);
bool tl_diff_is_any_over(const struct tl_diff *diff, double percent);
/* False if no row is on both sides with figures that could show a change. */
bool tl_diff_has_evidence(const struct tl_diff *diff);

static inline bool tl_is_of_durations(enum tl_measure measure) {
    return measure <= TL_FRAME_P99;
}

/* Whether the measure is an amount, so that a run that lacks a row counts as 0. */
static inline bool tl_is_amount(enum tl_measure measure) {
    return measure == TL_CPU_TIME || measure >= TL_BYTES;
}

/* The steps of tl_diff_compare. */
void tl_diff_match(struct tl_diff *diff);
void tl_diff_find_speeds(struct tl_diff *diff);
void tl_diff_bound(struct tl_diff *diff, enum tl_measure measure);

/* The row's size on one side, in the unit of its section's `whole`. */
double tl_diff_size(enum tl_measure measure, const struct tl_diff_row *row, enum tl_side side);

static inline bool tl_diff_is_learnt(const struct tl_diff_row *row) {
    return TL_MIN(row->counted[TL_OLD], row->counted[TL_NEWER]) >= TL_ENOUGH_RUNS;
}

/* Whether the row is suspect for its fastest runs, more than for its typical ones. */
static inline bool tl_diff_rests_on_fastest(const struct tl_diff_row *row) {
    return row->is_suspect && tl_diff_is_learnt(row) && row->fastest_ratio > row->net_ratio;
}

#endif
