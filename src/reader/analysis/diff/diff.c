/* Gives each row a verdict from its bounds, and warns of what spoils a comparison. */
#include "reader/analysis/diff/diff.h"

#include <math.h>
#include <stdlib.h>

static const char *const side_names[] = {"OLD", "NEW"};
static const double NOTABLE_WAITING = 0.25;
/* A change matters if it is this share of the whole, or for spans this many nanoseconds. With enough runs to
 * learn the noise from, smaller changes count. */
static const double MATERIAL_SHARE = 0.01, MATERIAL_NS = 1e7, LEARNT_FINENESS = 25;
static const double LEAST_AMOUNTS[TL_MEASURES] = {[TL_BYTES] = 4096, [TL_BLOCKS] = 16, [TL_LEAKED] = 4096};
/* A program that is 50% slower still seems this much slower if a neighbour on the core slowed the old run. */
static const double SUSPECT_RATIO = 1.15, SUSPECT_SHARE = 0.5;
/* Such a neighbour may slow most of several runs, but seldom all. So the fastest run is the best evidence. */
static const double SUSPECT_FASTEST_RATIO = 1.12, SUSPECT_TYPICAL_RATIO = 1.4;

static double weight_of(enum tl_measure measure, const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    if (tl_is_of_durations(measure) && (!old->seen || !new->seen)) return old->total_ns + new->total_ns;
    return fabs(tl_diff_size(measure, row, TL_NEWER) - tl_diff_size(measure, row, TL_OLD));
}

static bool matters(const struct tl_diff_section *section, enum tl_measure measure,
                    const struct tl_diff_row *row) {
    double least = MATERIAL_SHARE * section->whole;
    if (tl_is_of_durations(measure))
        least = fmin(least, MATERIAL_NS) / (tl_diff_is_learnt(row) ? LEARNT_FINENESS : 1);
    return row->weight >= fmax(least, LEAST_AMOUNTS[measure]);
}

static enum tl_change change_of(const struct tl_diff_section *section, enum tl_measure measure,
                                const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    bool is_sure = row->least > 1 || row->most < 1;
    if (!old->seen || !new->seen) {
        /* A function without samples may just have been missed. */
        if (measure == TL_CPU_TIME && !is_sure) return TL_WITHIN_NOISE;
        return old->seen ? TL_GONE : TL_APPEARED;
    }
    if (is_sure)
        return !matters(section, measure, row) ? TL_TOO_SMALL : row->least > 1 ? TL_WORSE : TL_BETTER;
    if (tl_is_amount(measure)) return old->partial || new->partial ? TL_UNJUDGED : TL_WITHIN_NOISE;
    return row->least == 0 && isinf(row->most) ? TL_UNJUDGED : TL_WITHIN_NOISE;
}

/* Whether the row is a time that stands for the whole program. */
static bool is_overall(enum tl_measure measure, const struct tl_diff_row *row) {
    return row->identity.is_sum && measure < TL_BYTES && measure != TL_FRAME_P99 && row->counted[TL_OLD] &&
           row->counted[TL_NEWER] && !row->sides[TL_OLD].partial;
}

static bool seems_slower(const struct tl_diff_row *row) {
    if (!tl_diff_is_learnt(row)) return row->net_ratio > SUSPECT_RATIO;
    return row->fastest_ratio > SUSPECT_FASTEST_RATIO || row->net_ratio > SUSPECT_TYPICAL_RATIO;
}

/* Noise is no reason to pass a program that was much slower as a whole. */
static void mark_suspects(struct tl_diff *diff) {
    double longest = 0;
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++)
        TL_EACH (row, &diff->sections[measure].rows)
            if (is_overall(measure, row)) longest = fmax(longest, tl_diff_size(measure, row, TL_OLD));
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        TL_EACH (row, &diff->sections[measure].rows) {
            row->is_suspect = is_overall(measure, row) && row->change != TL_WORSE && seems_slower(row) &&
                              row->weight > row->sides[TL_NEWER].start_ns &&
                              tl_diff_size(measure, row, TL_OLD) >= SUSPECT_SHARE * longest;
            if (row->is_suspect) row->change = TL_UNJUDGED;
        }
    }
}

static int by_change(const void *left, const void *right) {
    const struct tl_diff_row *a = left, *b = right;
    int order = TL_COMPARE(a->change, b->change);
    if (!order) order = TL_COMPARE(b->weight, a->weight);
    if (!order) order = TL_COMPARE(a->identity.is_sum, b->identity.is_sum);
    return order ? order : strcmp(a->identity.name, b->identity.name);
}

static void judge(struct tl_diff *diff) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        struct tl_diff_section *section = &diff->sections[measure];
        tl_diff_bound(diff, measure);
        TL_EACH (row, &section->rows) {
            row->weight = weight_of(measure, row);
            row->change = change_of(section, measure, row);
        }
    }
    mark_suspects(diff);
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++)
        TL_SORT(&diff->sections[measure].rows, by_change);
}

static void warn_about_contents(struct tl_diff *diff, enum tl_side side) {
    static const char *const contents[TL_MEASURES] = {[TL_MEDIAN] = "spans",
                                                      [TL_FRAME_MEDIAN] = "frames",
                                                      [TL_CPU_TIME] = "samples",
                                                      [TL_BYTES] = "allocations"};
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        const size_t *recorded = diff->sections[measure].recorded;
        if (!contents[measure] || !recorded[side]) continue;
        if (!recorded[!side])
            tl_warn(&diff->warnings, "only %s has %s, so they are not compared; record both alike",
                    side_names[side], contents[measure]);
        else if (recorded[side] < diff->runs[side].count)
            tl_warn(&diff->warnings, "only %zu of the %zu runs of %s have %s; record all alike",
                    recorded[side], diff->runs[side].count, side_names[side], contents[measure]);
    }
}

static bool is_much_slower(const struct tl_diff *diff, enum tl_side side, size_t run) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        TL_EACH (row, &diff->sections[measure].rows) {
            const struct tl_diff_figure *figure = &row->runs[side].items[run];
            if (is_overall(measure, row) &&
                figure->value - figure->start_ns > SUSPECT_RATIO * row->sides[side].value)
                return true;
        }
    }
    return false;
}

static void warn_about_side(struct tl_diff *diff, enum tl_side side) {
    struct tl_intern said = {0};
    double cpu_ns = 0, preempted_ns = 0;
    size_t partial = 0, runs = diff->runs[side].count;
    TL_EACH (run, &diff->runs[side]) {
        TL_EACH (text, &run->warnings.texts) {
            size_t known = said.count;
            if (tl_intern(&said, tl_text_key(*text)) > known)
                tl_warn(&diff->warnings, "%s: %s", side_names[side], *text);
        }
        cpu_ns += run->cpu_ns;
        preempted_ns += run->preempted_ns;
        partial += run->is_partial;
    }
    tl_intern_release(&said);
    warn_about_contents(diff, side);
    size_t disturbed = 0;
    for (size_t i = 0; i < runs; i++) disturbed += is_much_slower(diff, side, i);
    if (disturbed)
        tl_warn(&diff->warnings,
                "%zu of the %zu runs of %s ran much slower than the rest, so their figures are capped",
                disturbed, runs, side_names[side]);
    if (cpu_ns && preempted_ns > NOTABLE_WAITING * cpu_ns)
        tl_warn(&diff->warnings, "%s waited for a CPU %.0f%% as long as it ran, which blurs long calls",
                side_names[side], 100 * preempted_ns / cpu_ns);
    if (partial == runs)
        tl_warn(&diff->warnings,
                "%s holds only part of its run, so its samples and allocations are lower bounds",
                side_names[side]);
    else if (partial)
        tl_warn(&diff->warnings,
                "%zu of the %zu runs of %s are partial; their samples and allocations are left out", partial,
                runs, side_names[side]);
}

static void warn_about_commands(struct tl_diff *diff) {
    const char *first = diff->runs[TL_OLD].items->command;
    for (enum tl_side side = 0; first && side < TL_SIDES; side++) {
        TL_EACH (run, &diff->runs[side]) {
            if (!run->command || strcmp(run->command, first) == 0) continue;
            tl_warn(&diff->warnings, "the commands differ, so the work may too: OLD ran %s and %s ran %s",
                    first, side == TL_OLD ? "also" : "NEW", run->command);
            return;
        }
    }
}

void tl_diff_compare(struct tl_diff *diff) {
    tl_diff_match(diff);
    tl_diff_find_speeds(diff);
    judge(diff);
    warn_about_commands(diff);
    for (enum tl_side side = 0; side < TL_SIDES; side++) warn_about_side(diff, side);
}

void tl_diff_release(struct tl_diff *diff) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        TL_EACH (row, &diff->sections[measure].rows)
            for (enum tl_side side = 0; side < TL_SIDES; side++) TL_RELEASE(&row->runs[side]);
        TL_RELEASE(&diff->sections[measure].rows);
    }
    for (enum tl_side side = 0; side < TL_SIDES; side++) TL_RELEASE(&diff->speeds.runs[side]);
    tl_warnings_release(&diff->warnings);
}

bool tl_diff_is_over(const struct tl_diff_row *row, double percent) {
    double ratio = tl_diff_rests_on_fastest(row) ? row->fastest_ratio : row->net_ratio;
    return (row->change == TL_WORSE || row->is_suspect) && ratio > 1 + percent / 100;
}

bool tl_diff_is_any_over(const struct tl_diff *diff, double percent) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++)
        TL_EACH (row, &diff->sections[measure].rows)
            if (tl_diff_is_over(row, percent)) return true;
    return false;
}

/* Two recordings may last equally long just because a timer ended both. So the length of the run counts as
 * evidence only for a program that has nothing else to show, such as one that sleeps too much to be
 * sampled. */
static bool is_length_evidence(const struct tl_diff *diff) {
    const size_t *spans = diff->sections[TL_MEDIAN].recorded,
                 *frames = diff->sections[TL_FRAME_MEDIAN].recorded;
    return !spans[TL_OLD] && !spans[TL_NEWER] && !frames[TL_OLD] && !frames[TL_NEWER];
}

bool tl_diff_has_evidence(const struct tl_diff *diff) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        TL_EACH (row, &diff->sections[measure].rows) {
            if (row->change == TL_WORSE || row->is_suspect) return true;
            if (row->sides[TL_OLD].seen && row->sides[TL_NEWER].seen && row->change != TL_UNJUDGED &&
                (measure != TL_WHOLE_RUN || is_length_evidence(diff)))
                return true;
        }
    }
    return false;
}
