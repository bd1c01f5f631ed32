/* The statistics of a few runs. Scatter is the variance between runs of the same side. Values are logarithms,
 * so that better and worse are symmetrical. */
#ifndef TL_READER_ANALYSIS_DIFF_SCATTER_H
#define TL_READER_ANALYSIS_DIFF_SCATTER_H

#include "core/base/array.h"

typedef TL_ARRAY(double) tl_reals;

/* Sorts the values, and returns 0 if there are none. */
double tl_median_of(tl_reals *values);
double tl_mean_of(const tl_reals *values);

struct tl_scatter {
    double variance;
    double freedom; /* its degrees of freedom: how well it is known */
};

/* Which runs are taken to be undisturbed. A sum of all time is raised by any disturbance and has no lucky
 * runs. A median or p99 can also fall by chance, from one hump of the durations to another. */
enum tl_undisturbed { TL_FASTER_HALF, TL_FASTEST_QUARTER };

/* Sorts both sides, clamps the runs that are far slower than the rest of their side, and returns the variance
 * within the sides. It does not depend on how the sides differ. `least_deviation` is what chance alone
 * gives. */
struct tl_scatter tl_scatter_within(tl_reals sides[2], double least_deviation,
                                    enum tl_undisturbed undisturbed);

/* The variance that many rows have in common. The more alike they are, the more degrees of freedom it has. */
struct tl_scatter tl_scatter_in_common(const struct tl_scatter *scatters, size_t count);
struct tl_scatter tl_scatter_pooled(struct tl_scatter one, struct tl_scatter other);

/* The value that Student's t exceeds with this chance. */
double tl_student_quantile(double chance, double freedom);

#endif
