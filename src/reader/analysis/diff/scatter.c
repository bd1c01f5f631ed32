#include "reader/analysis/diff/scatter.h"

#include "core/base/compiler.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* A disturbance only ever slows a run, so the faster runs show the undisturbed scatter. */
static const double REACHES[] = {[TL_FASTER_HALF] = 1.25, [TL_FASTEST_QUARTER] = 2.5}, LEAST_REACH = 0.03;
/* Histograms keep durations to within this ratio. */
static const double LEAST_DEVIATION = 0.005;
static const double MOST_FREEDOM = 24;

static int by_value(const void *left, const void *right) {
    return TL_COMPARE(*(const double *)left, *(const double *)right);
}

double tl_median_of(tl_reals *values) {
    if (!values->count) return 0;
    TL_SORT(values, by_value);
    return (values->items[(values->count - 1) / 2] + values->items[values->count / 2]) / 2;
}

double tl_mean_of(const tl_reals *values) {
    double sum = 0;
    TL_EACH (value, values) sum += *value;
    return values->count ? sum / (double)values->count : 0;
}

struct tl_scatter tl_scatter_within(tl_reals sides[2], double least_deviation,
                                    enum tl_undisturbed undisturbed) {
    double edges[2], squares = 0, faster = 0;
    for (int side = 0; side < 2; side++) {
        edges[side] = tl_median_of(&sides[side]);
        size_t under = sides[side].count / 2;
        if (undisturbed == TL_FASTEST_QUARTER && sides[side].count > 2) {
            under = (sides[side].count + 1) / 4;
            edges[side] = sides[side].items[under];
        }
        for (size_t i = 0; i < under; i++) squares += pow(edges[side] - sides[side].items[i], 2);
        faster += (double)under;
    }
    double deviation = fmax(sqrt(squares / fmax(faster, 1)), least_deviation);
    double reach = fmax(REACHES[undisturbed] * deviation, LEAST_REACH);
    struct tl_scatter scatter = {0};
    for (int side = 0; side < 2; side++) {
        TL_EACH (value, &sides[side]) *value = fmin(*value, edges[side] + reach);
        double mean = tl_mean_of(&sides[side]);
        TL_EACH (value, &sides[side]) scatter.variance += pow(*value - mean, 2);
        scatter.freedom += fmax((double)sides[side].count - 1, 0);
    }
    if (scatter.freedom) scatter.variance = fmax(scatter.variance / scatter.freedom, pow(LEAST_DEVIATION, 2));
    return scatter;
}

/* The logarithm of a variance with f degrees of freedom is too low by about 1/f, and itself varies by about
 * 2/(f-1). What the rows vary beyond that is real, and gives the freedom of the common value the same way. */
struct tl_scatter tl_scatter_in_common(const struct tl_scatter *scatters, size_t count) {
    if (count < 2) return (struct tl_scatter){0};
    double mean = 0, spread = 0, rows = (double)count;
    for (size_t i = 0; i < count; i++) mean += (log(scatters[i].variance) + 1 / scatters[i].freedom) / rows;
    for (size_t i = 0; i < count; i++)
        spread += pow(log(scatters[i].variance) + 1 / scatters[i].freedom - mean, 2) / (rows - 1) -
                  2 / fmax(scatters[i].freedom - 1, 1) / rows;
    double freedom = fmin(1 + 2 / fmax(spread, 2 / MOST_FREEDOM), rows - 1);
    return (struct tl_scatter){exp(mean - 1 / freedom), freedom};
}

struct tl_scatter tl_scatter_pooled(struct tl_scatter one, struct tl_scatter other) {
    double freedom = one.freedom + other.freedom;
    return (struct tl_scatter){(one.variance * one.freedom + other.variance * other.freedom) / freedom,
                               freedom};
}

/* The chance that t exceeds the root of `freedom` times the tangent of `angle`. In that angle the density is
 * a power of the cosine, whose integral falls by two powers a step. */
static double student_tail(double angle, unsigned freedom) {
    double sine = sin(angle), cosine = cos(angle);
    bool is_odd = freedom % 2;
    double within = is_odd ? angle * M_2_PI : 0, term = is_odd ? sine * cosine * M_2_PI : sine;
    for (unsigned power = is_odd; power + 2 <= freedom; power += 2) {
        within += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return (1 - within) / 2;
}

double tl_student_quantile(double chance, double freedom) {
    enum { STEPS = 22, AS_GOOD_AS_NORMAL = 100 };
    unsigned whole = (unsigned)fmax(fmin(freedom, AS_GOOD_AS_NORMAL), 1);
    double low = 0, high = M_PI_2;
    for (int step = 0; step < STEPS; step++) {
        double middle = (low + high) / 2;
        double tail = whole == AS_GOOD_AS_NORMAL ? erfc(sqrt(whole / 2.0) * tan(middle)) / 2
                                                 : student_tail(middle, whole);
        *(tail > chance ? &low : &high) = middle;
    }
    return sqrt(whole) * tan(low);
}
