/* The machine's speed differs from run to run, and moves most spans together. Runs are only compared with
 * others of their own side, so a difference between the sides cannot be mistaken for the machine's speed. */
#include "reader/analysis/diff/diff.h"

#include <math.h>

enum { FEWEST_ROWS = 5, CLOCK_STEPS = 10 };
/* A run that is slower than the middle one by this, and by more than the runs scatter, was disturbed. */
static const double DISTURBED = 0.07;

static bool can_tell(const struct tl_diff_row *row, enum tl_side side) {
    TL_EACH (figure, &row->runs[side])
        if (figure->value <= CLOCK_STEPS * figure->grain) return false;
    return row->runs[side].count != 0;
}

/* For each run, the median of its rows' distances from their usual values. False if too few rows can tell. */
static bool find_levels(const struct tl_diff *diff, enum tl_side side, tl_reals *levels) {
    size_t runs = diff->runs[side].count;
    tl_reals *distances = tl_alloc(runs, sizeof *distances), values = {0};
    TL_EACH (row, &diff->sections[TL_MEDIAN].rows) {
        if (!can_tell(row, side)) continue;
        values.count = 0;
        TL_EACH (figure, &row->runs[side]) TL_PUSH(&values, figure->value);
        double usual = tl_median_of(&values);
        for (size_t i = 0; i < runs; i++) TL_PUSH(&distances[i], log(row->runs[side].items[i].value / usual));
    }
    bool found = distances->count >= FEWEST_ROWS;
    for (size_t i = 0; i < runs; i++) {
        TL_PUSH(levels, tl_median_of(&distances[i]));
        TL_RELEASE(&distances[i]);
    }
    tl_free(distances);
    TL_RELEASE(&values);
    return found;
}

/* `drawn_in` is sorted, and its highest is as slow as an undisturbed run can be. */
static void describe_side(struct tl_diff *diff, enum tl_side side, const tl_reals *levels,
                          tl_reals *drawn_in) {
    double threshold = fmax(TL_LAST(drawn_in), tl_median_of(drawn_in) + DISTURBED),
           mean = tl_mean_of(drawn_in);
    size_t left = levels->count;
    TL_EACH (level, levels) {
        bool is_disturbed = *level > threshold && left > TL_ENOUGH_RUNS;
        left -= is_disturbed;
        TL_PUSH(&diff->speeds.runs[side], (struct tl_run_speed){*level - mean, is_disturbed});
    }
}

void tl_diff_find_speeds(struct tl_diff *diff) {
    if (TL_MIN(diff->runs[TL_OLD].count, diff->runs[TL_NEWER].count) < TL_ENOUGH_RUNS) return;
    tl_reals levels[TL_SIDES] = {0}, drawn_in[TL_SIDES] = {0};
    if (find_levels(diff, TL_OLD, &levels[TL_OLD]) && find_levels(diff, TL_NEWER, &levels[TL_NEWER])) {
        for (enum tl_side side = 0; side < TL_SIDES; side++)
            TL_EACH (level, &levels[side]) TL_PUSH(&drawn_in[side], *level);
        diff->speeds.scatter = tl_scatter_within(drawn_in, 0, TL_FASTER_HALF);
        for (enum tl_side side = 0; side < TL_SIDES; side++)
            describe_side(diff, side, &levels[side], &drawn_in[side]);
    }
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        TL_RELEASE(&levels[side]);
        TL_RELEASE(&drawn_in[side]);
    }
}
