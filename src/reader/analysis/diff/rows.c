/* Matches the rows of all runs by what stays the same from build to build. */
#include "reader/analysis/diff/diff.h"

#include <math.h>

static bool has(const struct tl_diff_row *row, enum tl_side side) {
    TL_EACH (figure, &row->runs[side])
        if (figure->seen) return true;
    return false;
}

static struct tl_diff_row *add_row(struct tl_diff *diff, enum tl_measure measure,
                                   struct tl_diff_identity identity) {
    struct tl_diff_row row = {.identity = identity};
    for (enum tl_side side = 0; side < TL_SIDES; side++) TL_EXTEND(&row.runs[side], diff->runs[side].count);
    TL_PUSH(&diff->sections[measure].rows, row);
    return &TL_LAST(&diff->sections[measure].rows);
}

static void gather(struct tl_diff *diff, enum tl_measure measure) {
    struct tl_diff_section *section = &diff->sections[measure];
    struct tl_intern places = {0};
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        TL_EACH (run, &diff->runs[side]) {
            section->recorded[side] += run->rows[measure].count != 0;
            TL_EACH (own, &run->rows[measure]) {
                size_t place = tl_intern(&places, tl_diff_key(&own->identity, TL_WITH_ALL)) - 1;
                if (place == section->rows.count) add_row(diff, measure, own->identity);
                section->rows.items[place].runs[side].items[run - diff->runs[side].items] = own->figure;
            }
        }
    }
    tl_intern_release(&places);
}

static void count_key(struct tl_intern *counts, struct tl_key key) {
    tl_intern_set(counts, key, tl_intern_get(counts, key) + 1);
}

/* Whether only this side has the row. If modules are to be ignored, only this side may have its module
 * too. */
static bool is_single(const struct tl_diff_row *row, enum tl_side side, unsigned parts,
                      const struct tl_intern *modules) {
    return has(row, side) && !has(row, !side) &&
           ((parts & TL_WITH_MODULE) || !tl_intern_get(&modules[!side], tl_text_key(row->identity.module)));
}

/* Pairs the rows that are left over, where the `parts` of their identity leave no doubt. */
static void pair_leftovers(struct tl_diff_section *section, unsigned parts) {
    struct tl_intern modules[TL_SIDES] = {0}, singles[TL_SIDES] = {0}, old_places = {0};
    for (enum tl_side side = 0; side < TL_SIDES; side++)
        TL_EACH (row, &section->rows)
            if (has(row, side) && !row->identity.is_sum)
                count_key(&modules[side], tl_text_key(row->identity.module));
    TL_EACH (row, &section->rows) {
        struct tl_key key = tl_diff_key(&row->identity, parts);
        if (is_single(row, TL_NEWER, parts, modules)) count_key(&singles[TL_NEWER], key);
        if (!is_single(row, TL_OLD, parts, modules)) continue;
        count_key(&singles[TL_OLD], key);
        tl_intern_set(&old_places, key, (uint64_t)(row - section->rows.items) + 1);
    }
    TL_EACH (row, &section->rows) {
        struct tl_key key = tl_diff_key(&row->identity, parts);
        if (!is_single(row, TL_NEWER, parts, modules) || tl_intern_get(&singles[TL_OLD], key) != 1 ||
            tl_intern_get(&singles[TL_NEWER], key) != 1)
            continue;
        struct tl_diff_row *old = &section->rows.items[tl_intern_get(&old_places, key) - 1];
        TL_RELEASE(&row->runs[TL_OLD]);
        row->runs[TL_OLD] = old->runs[TL_OLD];
        memset(&old->runs[TL_OLD], 0, sizeof old->runs[TL_OLD]);
    }
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        tl_intern_release(&modules[side]);
        tl_intern_release(&singles[side]);
    }
    tl_intern_release(&old_places);
}

/* The mean count over the runs that have the row. */
static double mean_count(const struct tl_diff_row *row, enum tl_side side) {
    double sum = 0, runs = 0;
    TL_EACH (figure, &row->runs[side]) {
        sum += figure->count;
        runs += figure->seen;
    }
    return runs ? sum / runs : 0;
}

static bool is_kept(const struct tl_diff_section *section, enum tl_measure measure,
                    const struct tl_diff_row *row) {
    if (!section->recorded[TL_OLD] || !section->recorded[TL_NEWER]) return false;
    /* Only the medians' sections list the spans and frames that are new or gone. */
    if (tl_is_of_durations(measure) && measure != TL_MEDIAN && measure != TL_FRAME_MEDIAN)
        return has(row, TL_OLD) && has(row, TL_NEWER);
    return mean_count(row, TL_OLD) > 0 || mean_count(row, TL_NEWER) > 0;
}

static void match_section(struct tl_diff *diff, enum tl_measure measure) {
    struct tl_diff_section *section = &diff->sections[measure];
    gather(diff, measure);
    pair_leftovers(section, TL_WITH_SYMBOL | TL_WITH_MODULE); /* moved to another source file */
    pair_leftovers(section, TL_WITH_SYMBOL | TL_WITH_FILE);   /* the program or library was renamed */
    pair_leftovers(section, TL_WITH_SYMBOL);
    struct tl_intern names = {0};
    size_t kept = 0;
    TL_EACH (row, &section->rows) {
        if (is_kept(section, measure, row)) {
            count_key(&names, tl_diff_key(&row->identity, 0));
            section->rows.items[kept++] = *row;
            continue;
        }
        for (enum tl_side side = 0; side < TL_SIDES; side++) TL_RELEASE(&row->runs[side]);
    }
    section->rows.count = kept;
    TL_EACH (row, &section->rows)
        row->has_namesake = tl_intern_get(&names, tl_diff_key(&row->identity, 0)) > 1;
    tl_intern_release(&names);
}

/* The self time of all spans, at the same numbers of calls on both sides. So it shows a slowdown even where
 * the runs were stopped by a timer. */
static struct tl_diff_figure time_in_spans(const struct tl_diff *diff, const tl_reals *calls,
                                           enum tl_side side, size_t index) {
    enum { STALL_NS = 2000000 };
    double shared = 0, alone = 0, total = 0;
    for (size_t i = 0; i < calls->count; i++) {
        const struct tl_diff_figure *figure =
            &diff->sections[TL_MEDIAN].rows.items[i].runs[side].items[index];
        total += figure->self_ns;
        if (!calls->items[i])
            alone += figure->self_ns;
        else if (figure->count)
            shared += figure->self_ns / figure->count * calls->items[i];
    }
    if (!shared) return (struct tl_diff_figure){0};
    /* A new span may cover work that was there before, so its time is discounted as a wait for a CPU is. */
    return (struct tl_diff_figure){.seen = true,
                                   .value = shared + alone,
                                   .count = 1,
                                   .low = shared + alone - STALL_NS,
                                   .high = shared + alone,
                                   .waiting = tl_diff_waiting(&diff->runs[side].items[index], total) +
                                              log1p(alone / shared)};
}

static void sum_spans(struct tl_diff *diff) {
    tl_reals calls = {0};
    TL_EACH (row, &diff->sections[TL_MEDIAN].rows)
        TL_PUSH(&calls, fmin(mean_count(row, TL_OLD), mean_count(row, TL_NEWER)));
    if (tl_mean_of(&calls) > 0) {
        struct tl_diff_row *sum = add_row(
            diff, TL_WHOLE_RUN, (struct tl_diff_identity){"time in spans", "", "", "", .is_sum = true});
        for (enum tl_side side = 0; side < TL_SIDES; side++)
            for (size_t i = 0; i < sum->runs[side].count; i++)
                sum->runs[side].items[i] = time_in_spans(diff, &calls, side, i);
    }
    TL_RELEASE(&calls);
}

void tl_diff_match(struct tl_diff *diff) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) match_section(diff, measure);
    sum_spans(diff);
}
