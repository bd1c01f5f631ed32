#include "analysis/diff/diff.h"

#include "analysis/run_totals.h"

#include <math.h>
#include <string.h>

static const char *const side_names[] = {"OLD", "NEW"};
static const double NOTABLE_DRIFT = 1.1, NOTABLE_WAITING = 0.25;

/* Sums over such a capture are only lower bounds. Spans know for themselves. */
static void mark_partial(struct tl_diff *diff, enum tl_side side) {
    const struct tl_capture *capture = diff->captures[side];
    struct tl_run_totals totals;
    bool is_excerpt = tl_run_totals_read(capture, &totals);
    if (is_excerpt) tl_run_totals_release(&totals);
    if (!is_excerpt && tl_capture_is_complete(capture) && !tl_lost_events(capture)) return;
    tl_warn(&diff->warnings, "%s holds only part of its run, so its samples and allocations are lower bounds",
            side_names[side]);
    for (enum tl_measure measure = TL_CPU_TIME; measure < TL_MEASURES; measure++)
        TL_EACH (row, &diff->sections[measure].rows) row->sides[side].partial = true;
}

static void warn_about_side(struct tl_diff *diff, enum tl_side side) {
    static const char *const contents[] = {"spans", "samples", "allocations"};
    struct tl_warnings own = {0};
    tl_warn_about_capture(&own, diff->captures[side]);
    tl_warn_about_flight(&own, diff->captures[side]);
    TL_EACH (text, &own.texts) tl_warn(&diff->warnings, "%s: %s", side_names[side], *text);
    tl_warnings_release(&own);
    for (size_t i = 0; i < TL_COUNT(contents); i++)
        if (diff->sections[i].recorded[side] && !diff->sections[i].recorded[!side])
            tl_warn(&diff->warnings, "only %s has %s, so they are not compared; record both alike",
                    side_names[side], contents[i]);
    if (diff->preempted[side] > NOTABLE_WAITING && diff->sections[TL_MEDIAN].rows.count)
        tl_warn(&diff->warnings, "%s waited for a CPU %.0f%% as long as it ran, which blurs long calls",
                side_names[side], 100 * diff->preempted[side]);
}

static void warn_about_commands(struct tl_diff *diff) {
    const char *old = tl_capture_metadata(diff->captures[TL_OLD], "command");
    const char *new = tl_capture_metadata(diff->captures[TL_NEWER], "command");
    if (old && new &&strcmp(old, new) != 0)
        tl_warn(&diff->warnings, "the commands differ, so the work may too: OLD ran %s and NEW ran %s", old,
                new);
}

static void warn_about_drift(struct tl_diff *diff, enum tl_measure measure, const char *rows) {
    double drift = diff->sections[measure].drift;
    if (drift > 0 && fabs(log(drift)) > log(NOTABLE_DRIFT))
        tl_warn(&diff->warnings,
                "most %s take %.2f times as long in NEW; that may be the machine or a change to all of them, "
                "so up to twice or half is excused; record both again to tell",
                rows, drift);
}

void tl_diff_compare(struct tl_diff *diff) {
    tl_diff_gather(diff);
    warn_about_commands(diff);
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        warn_about_side(diff, side);
        mark_partial(diff, side);
    }
    tl_diff_judge(diff);
    warn_about_drift(diff, TL_MEDIAN, "spans");
    warn_about_drift(diff, TL_CPU_TIME, "sampled functions");
}

void tl_diff_release(struct tl_diff *diff) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        TL_EACH (row, &diff->sections[measure].rows)
            for (enum tl_side side = 0; side < TL_SIDES; side++)
                tl_histogram_release(&row->sides[side].durations);
        TL_RELEASE(&diff->sections[measure].rows);
    }
    tl_warnings_release(&diff->warnings);
}

bool tl_diff_is_over(const struct tl_diff_row *row, double percent) {
    return row->change == TL_WORSE && row->least > 1 + percent / 100;
}

bool tl_diff_has_evidence(const struct tl_diff *diff) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++)
        TL_EACH (row, &diff->sections[measure].rows)
            if (row->change == TL_WORSE ||
                (row->sides[TL_OLD].seen && row->sides[TL_NEWER].seen && row->change != TL_UNJUDGED))
                return true;
    return false;
}
