/* Bounds each row's change. Ratios are handled as logarithms, so that better and worse are symmetrical. */
#include "analysis/diff/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The chance that counting noise alone changes any row of a section. */
static const double FALSE_ALARMS = 0.02;
/* What differs between runs unseen by either, such as the layout of memory and the clock's frequency. */
static const double RUN_NOISE[TL_MEASURES] = {0.05, 0.10, 0.01, 0.01, 0.01};
/* The kernel's time depends on its caches and on other programs. */
static const double KERNEL_NOISE = 0.7;
/* A busy neighbour on the same core can halve a program's speed; more than that is the program's doing. */
static const double MOST_DRIFT = M_LN2, SAME_WORK = 2.2, MOST_UNREST = 0.55;
/* The spread of a normal distribution over its median deviation. */
static const double NORMAL_SPREAD = 1.4826;
static const double WITNESS_ERROR = 0.25, MEAN_ERROR = 0.05, LEAF_SHARE = 0.9, MATERIAL_SHARE = 0.01;
/* Under the first no change matters; over the second any does, however large the whole. */
static const double MATERIAL[TL_MEASURES][2] = {
    {0, 1e7}, {0, INFINITY}, {4096, INFINITY}, {16, INFINITY}, {4096, INFINITY}};

enum {
    INDEPENDENT_CALLS = 1000, /* neighbouring calls share the machine's mood, so more add no certainty */
    WITNESS_CALLS = 20,
    LEAST_GRAIN_NS = 20,
    TIME_SLICE_NS = 2000000,
    CROWD = 5,
    FEW = 30
};

struct bounds {
    double low, high;
};

/* A row that is precise and independent enough to tell how the machine differed between the runs. */
struct witness {
    const struct tl_diff_row *row;
    double shift, error;
};

struct judging {
    const struct tl_diff *diff;
    const struct tl_diff_section *section;
    enum tl_measure measure;
    TL_ARRAY(struct witness) witnesses; /* by shift */
    double sigmas, scatter;
};

/* How many standard deviations chance exceeds so rarely that all the rows together seldom do. */
static double sigmas_for(size_t rows) {
    double sigmas = 2;
    while (erfc(sigmas / M_SQRT2) * (double)rows > FALSE_ALARMS) sigmas += 0.05;
    return sigmas;
}

/* The ranks between which the true median lies need no assumption about the distribution's shape. */
static struct bounds median_bounds(const struct tl_capture *capture, const struct tl_histogram *durations,
                                   double sigmas) {
    double reach = ceil(50 * sigmas / sqrt((double)TL_MIN(durations->count, INDEPENDENT_CALLS)));
    if (reach >= 50) return (struct bounds){0, INFINITY};
    uint64_t grain = TL_MAX(tl_measuring_cost_ns(capture, 1), tl_capture_ns(capture, 1));
    double slack = (double)TL_MAX(grain, LEAST_GRAIN_NS) / 2;
    uint64_t low = tl_capture_ns(capture, tl_histogram_percentile(durations, 50 - (unsigned)reach));
    uint64_t high = tl_capture_ns(capture, tl_histogram_percentile(durations, 50 + (unsigned)reach));
    return (struct bounds){fmax((double)low - slack, 0), (double)high + slack};
}

/* The root of a count of random events has a standard deviation of a half. */
static struct bounds sample_bounds(const struct tl_diff_figure *figure, double period, double sigmas) {
    double count = (double)figure->count;
    if (figure->count) period = (double)figure->value / count;
    return (struct bounds){period * pow(fmax(sqrt(count) - sigmas / 2, 0), 2),
                           period * pow(sqrt(count + 1) + sigmas / 2, 2)};
}

static struct bounds bounds_of(const struct judging *judging, const struct tl_diff_row *row,
                               enum tl_side side, double sigmas) {
    const struct tl_diff_figure *figure = &row->sides[side];
    if (judging->measure == TL_MEDIAN)
        return median_bounds(judging->diff->captures[side], &figure->durations, sigmas);
    struct bounds bounds = {(double)figure->value, (double)figure->value};
    if (judging->measure == TL_CPU_TIME)
        bounds = sample_bounds(figure, judging->section->periods[side], sigmas);
    if (figure->partial) bounds.high = INFINITY;
    if (figure->partial && judging->measure == TL_LEAKED) bounds.low = 0; /* the frees may be missing */
    return bounds;
}

/* Of the shift, from what each run shows of its own noise. Two like errors add up to root 2 times one. */
static struct bounds shift_bounds(const struct judging *judging, const struct tl_diff_row *row,
                                  double sigmas) {
    struct bounds old = bounds_of(judging, row, TL_OLD, sigmas / M_SQRT2);
    struct bounds new = bounds_of(judging, row, TL_NEWER, sigmas / M_SQRT2);
    return (struct bounds){new.low > 0 ? log(new.low / old.high) : -INFINITY,
                           old.low > 0 ? log(new.high / old.low) : INFINITY};
}

static int by_shift(const void *left, const void *right) {
    return TL_COMPARE(((const struct witness *)left)->shift, ((const struct witness *)right)->shift);
}

/* A span with children would repeat what they say. */
static bool is_independent(const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD];
    return !row->is_sum && !row->is_kernel && (double)old->self_ns >= LEAF_SHARE * (double)old->total_ns;
}

/* Self time is independent even of children, and its mean is finer than the clock. */
static void hear_self_time(struct judging *judging, const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    if (TL_MIN(old->count, new->count) < INDEPENDENT_CALLS || !old->self_ns || !new->self_ns) return;
    double shift =
        log((double)new->self_ns / (double)new->count / ((double)old->self_ns / (double)old->count));
    TL_PUSH(&judging->witnesses, (struct witness){row, shift, MEAN_ERROR});
}

static void find_witnesses(struct judging *judging) {
    TL_EACH (row, &judging->section->rows) {
        if (row->sides[TL_OLD].count < WITNESS_CALLS) continue;
        struct bounds shift = shift_bounds(judging, row, 1);
        double error = (shift.high - shift.low) / 2;
        if (is_independent(row) && error <= WITNESS_ERROR)
            TL_PUSH(&judging->witnesses, (struct witness){row, log(row->ratio), error});
        else if (judging->measure == TL_MEDIAN)
            hear_self_time(judging, row);
    }
    TL_SORT(&judging->witnesses, by_shift);
}

/* The middle shift of the witnesses but the one at `left_out`, or 0. */
static double middle_shift(const struct witness *witnesses, size_t count, size_t left_out) {
    count -= left_out < count;
    if (!count) return 0;
    size_t low = (count - 1) / 2, high = count / 2;
    return (witnesses[low + (low >= left_out)].shift + witnesses[high + (high >= left_out)].shift) / 2;
}

static double drift_for(const struct judging *judging, const struct tl_diff_row *row) {
    size_t place = 0;
    while (place < judging->witnesses.count && judging->witnesses.items[place].row != row) place++;
    return middle_shift(judging->witnesses.items, judging->witnesses.count, place);
}

/* How much the witnesses but `row` disagree beyond their own errors, as a standard deviation. */
static double scatter_of(const struct judging *judging, const struct tl_diff_row *row) {
    if (judging->witnesses.count < CROWD) return 0;
    double drift = drift_for(judging, row);
    TL_ARRAY(struct witness) excesses = {0};
    TL_EACH (witness, &judging->witnesses) {
        if (witness->row == row) continue;
        double variance = pow(NORMAL_SPREAD * (witness->shift - drift), 2) - pow(witness->error, 2);
        TL_PUSH(&excesses, (struct witness){.shift = sqrt(fmax(variance, 0))});
    }
    TL_SORT(&excesses, by_shift);
    double scatter = excesses.count ? excesses.items[(excesses.count - 1) / 2].shift : 0;
    TL_RELEASE(&excesses);
    return scatter;
}

/* Waiting for a CPU lengthens the typical call only if that is about as long as a turn on one. */
static double waiting_in(const struct judging *judging, const struct tl_diff_row *row, enum tl_side side) {
    if (judging->measure != TL_MEDIAN) return 0;
    double turns = (double)row->sides[side].value / TIME_SLICE_NS;
    return log1p(judging->diff->preempted[side]) * fmin(turns * turns, 1);
}

/* A neighbour on the core slows some loops and not others, but seldom all the time. So this is the
 * fastest call that is near enough to the median to be the same work, undisturbed. */
static double undisturbed_ns(const struct judging *judging, const struct tl_diff_row *row,
                             enum tl_side side) {
    const struct tl_histogram *durations = &row->sides[side].durations;
    uint32_t bucket = tl_bucket_of((uint64_t)((double)tl_histogram_percentile(durations, 50) / SAME_WORK));
    while (!tl_map_get(&durations->counts, bucket)) bucket++;
    return (double)tl_capture_ns(judging->diff->captures[side], tl_bucket_middle(bucket));
}

static struct bounds allow_for_neighbours(const struct judging *judging, const struct tl_diff_row *row,
                                          struct bounds shift) {
    if (judging->measure != TL_MEDIAN || (shift.low <= 0 && shift.high >= 0)) return shift;
    double undisturbed = log(undisturbed_ns(judging, row, TL_NEWER) / undisturbed_ns(judging, row, TL_OLD));
    return (struct bounds){fmin(shift.low, undisturbed), fmax(shift.high, undisturbed)};
}

/* A loop that ran at several speeds within one run may keep to the slowest for all of another. A row that is
 * spread more widely than a neighbour explains just does different work. */
static double unrest_of(const struct judging *judging, const struct tl_diff_row *row) {
    double most = 0;
    for (enum tl_side side = TL_OLD; judging->measure == TL_MEDIAN && side <= TL_NEWER; side++)
        if (row->sides[side].durations.count)
            most = fmax(most, log((double)row->sides[side].value / undisturbed_ns(judging, row, side)));
    return most < MOST_UNREST ? most / 2 : 0;
}

/* A drift may excuse a change but never makes one: the other rows may be those that really changed. */
static struct bounds widen(const struct judging *judging, const struct tl_diff_row *row,
                           struct bounds shift) {
    double drift = fmax(-MOST_DRIFT, fmin(drift_for(judging, row), MOST_DRIFT));
    /* Among many, one row makes no difference. */
    double scatter = judging->witnesses.count > FEW ? judging->scatter : scatter_of(judging, row);
    bool is_kernel = row->is_kernel && judging->measure == TL_CPU_TIME;
    double noise = hypot(is_kernel ? KERNEL_NOISE : RUN_NOISE[judging->measure], judging->sigmas * scatter);
    /* A slower machine does not slow all code alike. */
    noise = hypot(hypot(noise, drift / 2), unrest_of(judging, row));
    return (struct bounds){shift.low - noise - fmax(drift, 0) - waiting_in(judging, row, TL_NEWER),
                           shift.high + noise - fmin(drift, 0) + waiting_in(judging, row, TL_OLD)};
}

static double weight_of(enum tl_measure measure, const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    double difference = fabs((double)new->value - (double)old->value);
    if (measure != TL_MEDIAN) return difference;
    if (!old->seen || !new->seen) return (double)(old->total_ns + new->total_ns);
    return difference * (double)TL_MAX(old->count, new->count);
}

static bool matters(const struct judging *judging, double weight) {
    const double *limits = MATERIAL[judging->measure];
    return weight >=
           fmax(limits[0], fmin(MATERIAL_SHARE * (double)judging->section->whole[TL_OLD], limits[1]));
}

static enum tl_change change_of(const struct judging *judging, const struct tl_diff_row *row) {
    bool is_sure = row->least > 1 || row->most < 1;
    /* A function without samples may just have been missed. */
    if (!row->sides[TL_OLD].seen || !row->sides[TL_NEWER].seen) {
        if (judging->measure == TL_CPU_TIME && !is_sure) return TL_WITHIN_NOISE;
        return row->sides[TL_OLD].seen ? TL_GONE : TL_APPEARED;
    }
    if (is_sure) return !matters(judging, row->weight) ? TL_TOO_SMALL : row->least > 1 ? TL_WORSE : TL_BETTER;
    if (judging->measure == TL_MEDIAN)
        return row->least == 0 && isinf(row->most) ? TL_UNJUDGED : TL_WITHIN_NOISE;
    return row->sides[TL_OLD].partial || row->sides[TL_NEWER].partial ? TL_UNJUDGED : TL_WITHIN_NOISE;
}

static int by_change(const void *left, const void *right) {
    const struct tl_diff_row *a = left, *b = right;
    int order = TL_COMPARE(a->change, b->change);
    if (!order) order = TL_COMPARE(b->weight, a->weight);
    if (!order) order = TL_COMPARE(a->is_sum, b->is_sum);
    return order ? order : strcmp(a->name, b->name);
}

static void judge_section(struct tl_diff *diff, enum tl_measure measure) {
    struct tl_diff_section *section = &diff->sections[measure];
    struct judging judging = {diff, section, measure, .sigmas = sigmas_for(section->rows.count)};
    TL_EACH (row, &section->rows) {
        row->ratio = (double)row->sides[TL_NEWER].value / (double)row->sides[TL_OLD].value;
        row->weight = weight_of(measure, row);
    }
    if (measure <= TL_CPU_TIME) find_witnesses(&judging);
    judging.scatter = scatter_of(&judging, NULL);
    if (judging.witnesses.count > 1)
        section->drift = exp(middle_shift(judging.witnesses.items, judging.witnesses.count, SIZE_MAX));
    TL_EACH (row, &section->rows) {
        struct bounds shift = shift_bounds(&judging, row, judging.sigmas);
        shift = widen(&judging, row, allow_for_neighbours(&judging, row, shift));
        row->least = exp(shift.low);
        row->most = exp(shift.high);
        row->change = change_of(&judging, row);
    }
    TL_RELEASE(&judging.witnesses);
    TL_SORT(&section->rows, by_change);
}

void tl_diff_judge(struct tl_diff *diff) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) judge_section(diff, measure);
}
