/* Bounds each row's change. The noise comes from how runs of one side differ, or is assumed; it never comes
 * from how other rows changed. Ratios are handled as logarithms, so that better and worse are symmetrical. */
#include "reader/analysis/diff/diff.h"

#include <math.h>

static const struct allowance {
    double unseen;  /* the ratio by which builds or hours can differ though each side's runs agree */
    double assumed; /* the ratio by which two single runs can differ */
    double chance;  /* the chance that scatter alone makes any row of the section worse */
} allowances[TL_MEASURES] = {
    [TL_MEDIAN] = {1.05, 1.2, 0.004},     [TL_MEAN] = {1.06, 1.35, 0.002},
    [TL_P99] = {1.06, 1.6, 0.008},        [TL_FRAME_MEDIAN] = {1.05, 1.2, 0.004},
    [TL_FRAME_MEAN] = {1.06, 1.4, 0.002}, [TL_FRAME_P99] = {1.07, 1.6, 0.004},
    [TL_CPU_TIME] = {1.07, 1.3, 0.002},   [TL_WHOLE_RUN] = {1.06, 1.4, 0.004},
    [TL_BYTES] = {1.01, 1.01, 0.002},     [TL_BLOCKS] = {1.01, 1.01, 0.002},
    [TL_LEAKED] = {1.01, 1.01, 0.002},
};

/* The kernel's time depends on its caches and on other programs. */
static const struct allowance KERNEL = {1.25, 2, 0};
/* Small rows are at the mercy of caches and of a neighbour on the core. From one run to the next, any row may
 * gain this share of the whole, up to this time and this ratio. */
static const double MOVABLE_SHARE = 0.04, MOVABLE_NS = 4e7, MOVABLE_RATIO = 2;
static const double FEW_RUNS_SIGMAS = 3, SUM_CHANCE = 0.01, SPEED_CHANCE = 0.01, SHORT_INTERRUPT_NS = 4000;

/* Sums up the runs that count for a row on one side. */
struct typical {
    double middle;       /* the mean logarithm of their values */
    double below, above; /* how far a run's own bounds lie from it */
};

struct bounding {
    const struct tl_diff *diff;
    enum tl_measure measure;
    double offset; /* added to amounts, which can be 0 */

    struct tl_scatter common;
    double sizes; /* the sum of all rows' sizes */
};

static bool is_total_time(const struct bounding *bounding, const struct tl_diff_row *row) {
    return row->identity.is_sum && (bounding->measure == TL_CPU_TIME || bounding->measure == TL_WHOLE_RUN);
}

static double log_of(const struct bounding *bounding, double value) {
    return value + bounding->offset > 0 ? log(fmax(value, 0) + bounding->offset) : -INFINITY;
}

/* False if the run has nothing to say about the row. */
static bool figure_in(const struct bounding *bounding, const struct tl_diff_row *row, enum tl_side side,
                      size_t index, struct tl_diff_figure *figure) {
    enum { UNSEEN_SAMPLES = 5 };
    const struct tl_diff_run *run = &bounding->diff->runs[side].items[index];
    *figure = row->runs[side].items[index];
    if (!tl_is_amount(bounding->measure)) return figure->seen && isfinite(figure->high);
    if (!figure->seen) figure->partial = run->is_partial;
    if (!figure->count && bounding->measure == TL_CPU_TIME) {
        figure->high = UNSEEN_SAMPLES * run->period_ns;
        figure->error = 1;
    }
    return run->rows[bounding->measure].count != 0;
}

static void sum_up_counts(struct tl_diff_row *row, enum tl_side side) {
    struct tl_diff_figure *sum = &row->sides[side];
    double runs = 0;
    TL_EACH (figure, &row->runs[side]) runs += figure->seen;
    TL_EACH (figure, &row->runs[side]) {
        if (!figure->seen) continue;
        sum->seen = true;
        sum->partial |= figure->partial;
        sum->count += figure->count / runs;
        sum->total_ns += figure->total_ns / runs;
        sum->self_ns += figure->self_ns / runs;
        sum->usual_self_ns += figure->usual_self_ns / runs;
        sum->grain = fmax(sum->grain, figure->grain);
        sum->start_ns = figure->start_ns;
    }
}

/* Adds the runs' values to `values`, and without their waiting to `net`. */
static struct typical sum_up(const struct bounding *bounding, struct tl_diff_row *row, enum tl_side side,
                             tl_reals *values, tl_reals *net) {
    enum { BELOW, ABOVE, ERROR, COUNT, LISTS };
    tl_reals lists[LISTS] = {0};
    bool is_amount = tl_is_amount(bounding->measure), has_whole = false;
    struct tl_diff_figure figure, *sum = &row->sides[side];
    sum_up_counts(row, side);
    for (size_t i = 0; i < row->runs[side].count; i++)
        has_whole |= figure_in(bounding, row, side, i, &figure) && !figure.partial;
    for (size_t i = 0; i < row->runs[side].count; i++) {
        if (!figure_in(bounding, row, side, i, &figure) || (is_amount && has_whole && figure.partial))
            continue;
        double value = log_of(bounding, is_amount ? figure.value : fmax(figure.value, 1));
        TL_PUSH(values, value);
        TL_PUSH(&lists[BELOW], value - log_of(bounding, figure.low));
        TL_PUSH(&lists[ABOVE], fmax(log_of(bounding, figure.high) - value, 0));
        TL_PUSH(&lists[ERROR], figure.error);
        TL_PUSH(net, value - figure.waiting);
        TL_PUSH(&lists[COUNT], figure.count);
    }
    row->counted[side] = values->count;
    sum->error = tl_median_of(&lists[ERROR]);

    if (is_amount) {
        sum->partial = !has_whole;
        sum->count = tl_mean_of(&lists[COUNT]);
    }
    struct typical typical = {0, tl_median_of(&lists[BELOW]), tl_median_of(&lists[ABOVE])};
    for (size_t i = 0; i < LISTS; i++) TL_RELEASE(&lists[i]);
    return typical;
}

/* Takes each run's speed out of the values, if that makes them agree better. It does not for a call that
 * sleeps. */
static void follow_speed(const struct bounding *bounding, struct tl_diff_row *row, tl_reals *values,
                         double error) {
    const struct tl_diff_speeds *speeds = &bounding->diff->speeds;
    if (!speeds->scatter.freedom || !tl_is_of_durations(bounding->measure)) return;
    tl_reals evened[TL_SIDES] = {0};
    struct tl_diff_figure figure;
    for (enum tl_side side = 0; side < TL_SIDES; side++)
        for (size_t i = 0; i < speeds->runs[side].count; i++)
            if (figure_in(bounding, row, side, i, &figure) && !speeds->runs[side].items[i].is_disturbed)
                TL_PUSH(&evened[side], log(fmax(figure.value, 1)) - speeds->runs[side].items[i].slowness);
    struct tl_scatter scatter = tl_scatter_within(evened, error, TL_FASTER_HALF);
    row->follows_speed = TL_MIN(evened[TL_OLD].count, evened[TL_NEWER].count) >= TL_ENOUGH_RUNS &&
                         scatter.variance < row->scatter.variance;
    if (row->follows_speed) row->scatter = scatter;
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        TL_RELEASE(row->follows_speed ? &values[side] : &evened[side]);
        if (row->follows_speed) values[side] = evened[side];
    }
}

static void describe(const struct bounding *bounding, struct tl_diff_row *row, struct typical *typicals) {
    tl_reals values[TL_SIDES] = {0}, net[TL_SIDES] = {0};

    for (enum tl_side side = 0; side < TL_SIDES; side++)
        typicals[side] = sum_up(bounding, row, side, &values[side], &net[side]);
    double error = fmin(row->sides[TL_OLD].error, row->sides[TL_NEWER].error);
    /* A p99 that jumps by the length of an interrupt is normal, and no sign of a disturbed run. */
    if (bounding->measure == TL_P99 || bounding->measure == TL_FRAME_P99)
        error = fmax(error, log1p(SHORT_INTERRUPT_NS / exp(tl_median_of(&values[TL_OLD]))));
    enum tl_undisturbed undisturbed = is_total_time(bounding, row) ? TL_FASTEST_QUARTER : TL_FASTER_HALF;
    row->scatter = tl_scatter_within(values, error, undisturbed);
    /* Runs differ in how long they waited for a CPU, so the waiting must come from the runs that count. */
    tl_scatter_within(net, error, undisturbed);
    if (net[TL_OLD].count && net[TL_NEWER].count)
        row->fastest_ratio = exp(net[TL_NEWER].items[0] - net[TL_OLD].items[0]);
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        row->sides[side].waiting = tl_mean_of(&values[side]) - tl_mean_of(&net[side]);
        TL_RELEASE(&net[side]);
    }
    follow_speed(bounding, row, values, error);
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        typicals[side].middle = tl_mean_of(&values[side]);

        TL_EACH (value, &values[side]) *value = exp(*value) - bounding->offset;
        row->sides[side].value = fmax(round(tl_mean_of(&values[side])), 0);
        TL_RELEASE(&values[side]);
    }
}

double tl_diff_size(enum tl_measure measure, const struct tl_diff_row *row, enum tl_side side) {
    /* A change of p99 is taken to be one of this share of the calls. */
    static const double TAIL_SHARE = 0.05;
    if (!tl_is_of_durations(measure)) return row->sides[side].value;
    double calls = fmin(row->sides[TL_OLD].count, row->sides[TL_NEWER].count);
    return row->sides[side].value * calls * (measure == TL_P99 ? TAIL_SHARE : 1);
}

static double whole_of(const struct tl_diff *diff, enum tl_measure measure) {
    if (measure == TL_MEAN || measure == TL_P99) return diff->sections[TL_MEDIAN].whole;
    double whole = 0;
    TL_EACH (row, &diff->sections[measure].rows) {
        const struct tl_diff_figure *old = &row->sides[TL_OLD];
        /* A few stalls must not make every row look small. */
        if (measure == TL_MEDIAN)
            whole += old->usual_self_ns;
        else
            whole = fmax(whole, tl_diff_size(measure, row, TL_OLD));
    }
    return whole;
}

/* The rows share their section's chance of a false alarm: half of it evenly, and half by their sizes. */
static double chance_for(const struct bounding *bounding, const struct tl_diff_row *row) {
    double rows = (double)bounding->diff->sections[bounding->measure].rows.count;
    double chance = allowances[bounding->measure].chance;
    if (row->identity.is_sum) return tl_is_of_durations(bounding->measure) ? chance / rows : SUM_CHANCE;
    return chance * (1 / rows + tl_diff_size(bounding->measure, row, TL_OLD) / fmax(bounding->sizes, 1)) / 2;
}

static const struct allowance *allowance_for(const struct bounding *bounding, const struct tl_diff_row *row) {
    if (is_total_time(bounding, row)) return &allowances[TL_WHOLE_RUN];
    return row->identity.is_kernel ? &KERNEL : &allowances[bounding->measure];
}

/* The standard deviation of the difference between the sides, over that of one run. */
static double error_of_difference(const struct tl_diff_row *row) {
    return sqrt(1 / (double)row->counted[TL_OLD] + 1 / (double)row->counted[TL_NEWER]);
}

static double reach_of(struct tl_scatter scatter, double chance) {
    return tl_student_quantile(chance, scatter.freedom) * sqrt(scatter.variance);
}

/* By how much chance alone may put the side `higher` above the other. */
static double learnt_margin(const struct bounding *bounding, const struct tl_diff_row *row,
                            enum tl_side higher) {
    double chance = chance_for(bounding, row);
    double reach = reach_of(row->scatter, chance);
    /* Pooling rows that scatter alike gives a better estimate. But many noisy rows must not hide a steady
     * one. */
    if (!row->identity.is_sum)
        reach = fmin(reach, reach_of(tl_scatter_pooled(row->scatter, bounding->common), chance));
    /* A few runs can agree by luck, but each is no more exact than its own calls or samples make it. */
    double error = row->sides[higher].error;
    if (bounding->measure == TL_CPU_TIME) error = hypot(error, row->sides[!higher].error) / M_SQRT2;
    double margin = fmax(reach, tl_student_quantile(chance, INFINITY) * error);
    /* All rows share the error in the runs' speeds, so it has just one chance to mislead. */
    if (row->follows_speed) margin = hypot(margin, reach_of(bounding->diff->speeds.scatter, SPEED_CHANCE));
    double grain = log1p(row->sides[higher].grain / fmax(row->sides[!higher].value, 1));
    return hypot(hypot(margin * error_of_difference(row), log(allowance_for(bounding, row)->unseen)), grain);
}

static double assumed_margin(const struct bounding *bounding, const struct tl_diff_row *row,
                             const struct typical *typicals, enum tl_side higher) {
    double ratio = allowance_for(bounding, row)->assumed;
    if (!row->identity.is_sum && bounding->measure < TL_BYTES) {
        double movable = fmin(MOVABLE_SHARE * bounding->diff->sections[bounding->measure].whole, MOVABLE_NS);
        double size = fmax(tl_diff_size(bounding->measure, row, !higher), 1);
        ratio = fmax(ratio, fmin(1 + movable / size, MOVABLE_RATIO));
    }
    double margin = hypot(log(ratio), typicals[higher].below + typicals[!higher].above) / M_SQRT2;
    return hypot(margin, FEW_RUNS_SIGMAS * sqrt(row->scatter.variance)) * error_of_difference(row);
}

static double margin_of(const struct bounding *bounding, const struct tl_diff_row *row,
                        const struct typical *typicals, enum tl_side higher) {
    /* A partial capture's amounts are lower bounds, but its leaks may just lack their frees. */
    if (tl_is_amount(bounding->measure) &&
        (row->sides[!higher].partial || (bounding->measure == TL_LEAKED && row->sides[higher].partial)))
        return INFINITY;
    return tl_diff_is_learnt(row) ? learnt_margin(bounding, row, higher)
                                  : assumed_margin(bounding, row, typicals, higher);
}

static void bound(const struct bounding *bounding, struct tl_diff_row *row, const struct typical *typicals) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    row->ratio = row->net_ratio = new->value / old->value;
    row->least = 0;
    row->most = INFINITY;
    if (!row->counted[TL_OLD] || !row->counted[TL_NEWER]) return;
    double shift = typicals[TL_NEWER].middle - typicals[TL_OLD].middle, waiting = new->waiting - old->waiting;
    row->net_ratio /= exp(fmax(waiting, 0));
    if (new->value) row->least = exp(shift - fmax(waiting, 0) - margin_of(bounding, row, typicals, TL_NEWER));
    if (old->value) row->most = exp(shift - fmin(waiting, 0) + margin_of(bounding, row, typicals, TL_OLD));
}

void tl_diff_bound(struct tl_diff *diff, enum tl_measure measure) {
    struct tl_diff_section *section = &diff->sections[measure];
    struct bounding bounding = {diff, measure, .offset = tl_is_amount(measure)};
    if (measure == TL_CPU_TIME)
        TL_EACH (run, &diff->runs[TL_OLD]) bounding.offset = fmax(bounding.offset, run->period_ns / 2);
    TL_ARRAY(struct tl_scatter) scatters = {0};
    struct typical *typicals = tl_alloc(TL_SIDES * section->rows.count + 1, sizeof *typicals);
    TL_EACH (row, &section->rows) {
        describe(&bounding, row, &typicals[TL_SIDES * (row - section->rows.items)]);
        if (row->identity.is_sum) continue;
        bounding.sizes += tl_diff_size(measure, row, TL_OLD);
        /* Amounts differ too much in size to share their scatter. */
        if (tl_diff_is_learnt(row) && !tl_is_amount(measure)) TL_PUSH(&scatters, row->scatter);
    }
    bounding.common = tl_scatter_in_common(scatters.items, scatters.count);
    section->whole = whole_of(diff, measure);
    for (size_t i = 0; i < section->rows.count; i++)
        bound(&bounding, &section->rows.items[i], &typicals[TL_SIDES * i]);
    TL_RELEASE(&scatters);
    tl_free(typicals);
}
