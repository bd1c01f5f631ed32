/* The median, mean and p99 of one run's durations, and how far chance could have moved each. The bounds come
 * from ranks, which need no assumption about the distribution's shape. */
#include "reader/analysis/diff/run.h"

#include <math.h>

enum {
    INDEPENDENT_CALLS = 1000, /* neighbouring calls share the machine's state, so more add no certainty */
    FEW_CALLS = 10,
    TAIL_CALLS = 20, /* the fewest calls that give a p99 */
    STALLED_CALLS = 2,
    LEAST_GRAIN_NS = 20,
    TIME_SLICE_NS = 2000000,
    TICK_NS = 500000,     /* between the timer interrupts of a kernel and its host together */
    INTERRUPT_NS = 30000, /* on a virtual machine */
    STALL_NS = 10000000,  /* the longest unrecorded stall that any one call may suffer */
};

static const double SIGMAS = 2.5;

struct ranking {
    const struct tl_diff_run *run;
    const struct tl_capture *capture;
    const struct tl_diff_durations *durations;
    double count;
    double slack_ns; /* for the clock's steps */
};

/* The duration that only `slower` calls exceed. */
static double with_slower(const struct ranking *ranking, double slower) {
    uint64_t max_ns = ranking->durations->max_ns;
    if (slower < 1) return (double)max_ns;
    uint64_t rank = (uint64_t)fmax(ranking->count - floor(slower), 1);
    uint64_t ns = tl_capture_ns(ranking->capture, tl_histogram_at_rank(&ranking->durations->ticks, rank));
    return (double)TL_MIN(ns, max_ns);
}

static double log_ratio(double more, double less) {
    return log(fmax(more, 1) / fmax(less, 1));
}

/* Describes the duration that `percent` of the calls exceed. */
static void describe_rank(const struct ranking *ranking, double percent, struct tl_diff_figure *figure) {
    double slower = ranking->count * percent / 100, share = percent / 100;
    double deviation = ranking->count * sqrt(share * (1 - share) / fmin(ranking->count, INDEPENDENT_CALLS));
    figure->value = with_slower(ranking, slower);
    figure->grain = 2 * ranking->slack_ns;
    figure->low = with_slower(ranking, ceil(slower + SIGMAS * deviation)) - ranking->slack_ns;
    figure->high = with_slower(ranking, slower - SIGMAS * deviation) + ranking->slack_ns;
    if (ranking->count >= FEW_CALLS)
        figure->error = log_ratio(figure->value, with_slower(ranking, slower + deviation));
}

static void describe_median(const struct ranking *ranking, struct tl_diff_figure *figure) {
    describe_rank(ranking, 50, figure);
    double slow_ns = with_slower(ranking, fmax(ranking->count / 100, STALLED_CALLS));
    figure->usual_self_ns = fmin(figure->self_ns, slow_ns * ranking->count);
    /* Waiting lengthens the typical call only if that is about as long as a turn on a CPU. */
    double turns = figure->value / TIME_SLICE_NS;
    figure->waiting = tl_diff_waiting(ranking->run, figure->total_ns) * fmin(turns * turns, 1);
}

static void describe_mean(const struct ranking *ranking, struct tl_diff_figure *figure) {
    double total = (double)ranking->durations->finished_ns;
    figure->value = total / ranking->count;
    figure->waiting = tl_diff_waiting(ranking->run, total);
    /* Chance decides how many of the run's preemptions fall on this row. */
    double waited = total * -expm1(-figure->waiting);
    if (waited > 0)
        figure->error = sqrt(waited * ranking->run->preempted_ns / ranking->run->preemptions) / total;
    /* All the waiting of a run may have fallen on one row, as may a few stalls that nothing recorded. */
    double stalls = ranking->run->preempted_ns + ranking->run->paused_ns;
    for (int i = 0; i < STALLED_CALLS; i++) stalls += fmin(with_slower(ranking, i), STALL_NS);
    figure->low = (total - stalls) / ranking->count - ranking->slack_ns;
    double chance = SIGMAS / sqrt(ranking->count) * (with_slower(ranking, ranking->count / 10) / 2);
    figure->high = figure->value + chance + ranking->slack_ns;
}

static void describe_tail(const struct ranking *ranking, struct tl_diff_figure *figure) {
    const struct tl_diff_run *run = ranking->run;
    describe_rank(ranking, 1, figure);
    double slower = ranking->count / 100;
    /* Where interrupts hit about one call in a hundred, p99 jumps between a call with one and a call without.
     */
    double interrupts = figure->total_ns / TICK_NS + (run->period_ns ? figure->total_ns / run->period_ns : 0);
    double undisturbed = with_slower(ranking, slower + interrupts);
    if (figure->value - undisturbed < INTERRUPT_NS)
        figure->error = fmax(figure->error, log_ratio(figure->value, undisturbed) / 2);
    if (!run->cpu_ns) return;
    /* Each preemption can put a call in the tail, but together they add no more than they lasted. */
    double share = fmin(figure->total_ns / run->cpu_ns, 1);
    double unhindered = fmax(with_slower(ranking, slower + share * run->preemptions),
                             figure->value - share * run->preempted_ns / ceil(slower));
    figure->waiting = log_ratio(figure->value, unhindered);
    figure->low = fmin(figure->low, fmax(with_slower(ranking, 2 * slower + run->preemptions),
                                         figure->low - run->preempted_ns / ceil(slower)));
}

void tl_diff_describe_durations(const struct tl_diff_run *run, const struct tl_capture *capture,
                                const struct tl_diff_durations *durations,
                                struct tl_diff_figure figures[TL_DURATION_MEASURES]) {
    uint64_t grain = TL_MAX(tl_measuring_cost_ns(capture, 1), tl_capture_ns(capture, 1));
    struct ranking ranking = {run, capture, durations, (double)durations->ticks.count,
                              (double)TL_MAX(grain, LEAST_GRAIN_NS) / 2};
    figures[TL_MEDIAN] = durations->sums;
    figures[TL_MEAN] = figures[TL_P99] = (struct tl_diff_figure){0};
    if (!durations->ticks.count) {
        figures[TL_MEDIAN].high = INFINITY;
        return;
    }
    describe_median(&ranking, &figures[TL_MEDIAN]);
    if (ranking.count < FEW_CALLS) figures[TL_MEDIAN].low -= STALL_NS;
    figures[TL_MEAN] = durations->sums;
    describe_mean(&ranking, &figures[TL_MEAN]);
    if (ranking.count < TAIL_CALLS) return;
    figures[TL_P99] = durations->sums;
    describe_tail(&ranking, &figures[TL_P99]);
}

double tl_diff_waiting(const struct tl_diff_run *run, double ns) {
    if (!run->cpu_ns || !run->preempted_ns) return 0;
    /* A program that mostly sleeps may wait longer than it runs, and yet lose little of its time. */
    return log1p(run->preempted_ns / fmax(run->cpu_ns, ns - run->preempted_ns));
}
