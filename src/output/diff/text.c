#include "core/base/text.h"
#include "core/base/units.h"
#include "output/diff/output.h"
#include "output/text/table.h"

#include <math.h>
#include <string.h>

enum { UNSURE_ROWS = 5, OTHER_ROWS = 10, USELESS_BOUND = 100 };

static const struct {
    const char *title, *noun;
    struct tl_shown (*show)(uint64_t value);
} measures[TL_MEASURES] = {
    [TL_MEDIAN] = {"Spans: median call", "median", tl_show_time},
    [TL_MEAN] = {"Spans: mean call", "mean", tl_show_time},
    [TL_P99] = {"Spans: p99", "p99", tl_show_time},
    [TL_FRAME_MEDIAN] = {"Frames: median", "median frame", tl_show_time},
    [TL_FRAME_MEAN] = {"Frames: mean", "mean frame", tl_show_time},
    [TL_FRAME_P99] = {"Frames: p99", "p99 frame", tl_show_time},
    [TL_CPU_TIME] = {"Sampled functions: own CPU time", "CPU time", tl_show_time},
    [TL_WHOLE_RUN] = {"Whole run", "total", tl_show_time},
    [TL_BYTES] = {"Allocation sites: bytes", "allocated bytes", tl_show_size},
    [TL_BLOCKS] = {"Allocation sites: blocks", "allocated blocks", tl_show_count},
    [TL_LEAKED] = {"Allocation sites: leaked", "leaked bytes", tl_show_size},
};

static const char *const changes[TL_CHANGES] = {"worse",       "better",       "new",      "gone",
                                                "cannot tell", "within noise", "too small"};

/* Returns the name, with what tells it from other rows of that name. Free with tl_free. */
static char *label_of(const struct tl_diff_row *row) {
    if (!row->has_namesake) return tl_strdup(row->identity.name);
    if (strchr(row->identity.symbol, '(')) return tl_strdup(row->identity.symbol);
    const char *detail = *row->identity.file     ? row->identity.file
                         : *row->identity.symbol ? row->identity.symbol
                                                 : row->identity.module;
    return *detail ? tl_format("%s (%s)", row->identity.name, detail) : tl_strdup(row->identity.name);
}

static struct tl_shown show_ratio(double ratio) {
    struct tl_shown shown = {"?"};
    if (isfinite(ratio)) snprintf(shown.text, sizeof shown.text, "%+.0f%%", round(100 * (ratio - 1)) + 0.0);
    return shown;
}

static bool calls_differ(enum tl_measure measure, const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    return (measure == TL_MEDIAN || measure == TL_FRAME_MEDIAN) && old->seen &&
           new->seen &&tl_diff_rounded(old->count) != tl_diff_rounded(new->count);
}

static void add_calls(struct tl_table *table, enum tl_measure measure, const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    if (!tl_is_of_durations(measure))
        tl_table_blank(table);
    else if (calls_differ(measure, row))
        tl_table_cell(table, "%s%s -> %s%s", tl_show_count(tl_diff_rounded(old->count)).text,
                      old->partial ? "+" : "", tl_show_count(tl_diff_rounded(new->count)).text,
                      new->partial ? "+" : "");
    else
        tl_table_count(table, tl_diff_rounded(fmax(old->count, new->count)));
}

static struct tl_shown show_value(enum tl_measure measure, const struct tl_diff_row *row, enum tl_side side) {
    return measures[measure].show(tl_diff_rounded(row->sides[side].value));
}

static void add_row(struct tl_table *table, enum tl_measure measure, const struct tl_diff_row *row) {
    tl_table_cell(table, "%s", changes[row->change]);
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        bool is_known = row->sides[side].seen && row->counted[side];
        tl_table_cell(table, "%s", is_known ? show_value(measure, row, side).text : "-");
    }
    bool has_ratio = row->sides[TL_OLD].value && row->sides[TL_NEWER].seen && row->counted[TL_NEWER];
    tl_table_cell(table, "%s", has_ratio ? show_ratio(row->ratio).text : "");
    if (has_ratio && row->most < USELESS_BOUND && (measure < TL_BYTES || row->scatter.freedom))
        tl_table_cell(table, "%s to %s", show_ratio(row->least).text, show_ratio(row->most).text);
    else
        tl_table_blank(table);
    add_calls(table, measure, row);
    tl_table_cell(table, "%s", row->identity.module);
    char *label = label_of(row);
    tl_table_cell(table, "%s", label);
    tl_free(label);
}

static void print_section(const struct tl_diff_section *section, enum tl_measure measure) {
    const struct tl_column columns[] = {{"verdict", true, TL_STYLE_PLAIN},
                                        {.title = "old"},
                                        {.title = "new"},
                                        {.title = "change"},
                                        {"could be", false, TL_STYLE_DIM},
                                        {.title = measure <= TL_P99 ? "calls" : "frames"},
                                        {"module", true, TL_STYLE_DIM},
                                        {.title = "name", .left = true},
                                        {0}};
    struct tl_table table = {.columns = columns};
    bool is_detail = measure == TL_MEAN || measure == TL_P99;
    size_t counts[TL_CHANGES] = {0}, recounted = 0, hidden = 0;
    TL_EACH (row, &section->rows) {
        size_t place = counts[row->change]++;
        bool is_shown = row->change <= TL_BETTER || (row->change <= TL_GONE && place < OTHER_ROWS) ||
                        row->is_suspect || (row->identity.is_sum && measure < TL_BYTES) ||
                        (!is_detail && row->weight > section->whole / 100 && place < UNSURE_ROWS) ||
                        (calls_differ(measure, row) && recounted++ < OTHER_ROWS);
        if (is_shown) add_row(&table, measure, row);
        hidden += !is_shown;
    }
    tl_print(TL_STYLE_BOLD, "%s", measures[measure].title);
    for (enum tl_change change = 0; change < TL_CHANGES; change++)
        if (counts[change])
            tl_print(TL_STYLE_DIM, ", %s %s", tl_show_count(counts[change]).text, changes[change]);
    putchar('\n');
    bool has_table = table.cells.count != 0;
    if (has_table) tl_table_print(&table);
    if (has_table && hidden) printf("and %s more; --json has all\n", tl_show_count(hidden).text);
    putchar('\n');
}

static void print_runs(const struct tl_diff *diff) {
    size_t old = diff->runs[TL_OLD].count, new = diff->runs[TL_NEWER].count;
    printf("%s against %s: the noise is %s.\n", tl_show_amount(old, "run", "runs").text,
           tl_show_count(new).text,
           TL_MIN(old, new) >= TL_ENOUGH_RUNS
               ? "estimated from those runs"
               : "assumed; compare folders of five runs each to find smaller changes");
}

void tl_print_diff(const struct tl_diff *diff) {
    size_t counts[TL_CHANGES] = {0};
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        const struct tl_diff_section *section = &diff->sections[measure];
        if (section->rows.count) print_section(section, measure);
        TL_EACH (row, &section->rows) counts[row->change]++;
    }
    print_runs(diff);
    if (counts[TL_WORSE] || counts[TL_BETTER])
        printf("For sure: %zu worse, %zu better.\n", counts[TL_WORSE], counts[TL_BETTER]);
    else
        puts(tl_diff_has_evidence(diff) ? "Nothing is surely worse or better." : "Nothing could be judged.");
}

static void complain_about_row(enum tl_measure measure, const struct tl_diff_row *row, double limit) {
    char *label = label_of(row);
    const char *doubt = row->is_suspect ? "; more runs would tell it from noise" : "";
    if (tl_diff_rests_on_fastest(row))
        tl_complain(
            "%s seems worse by more than %g%%: its %s rose by %.0f%% from fastest run to fastest run%s",
            label, limit, measures[measure].noun, 100 * (row->fastest_ratio - 1), doubt);
    else
        tl_complain("%s %s worse by more than %g%%: its %s went from %s to %s%s", label,
                    row->is_suspect ? "seems" : "is", limit, measures[measure].noun,
                    show_value(measure, row, TL_OLD).text, show_value(measure, row, TL_NEWER).text, doubt);
    tl_free(label);
}

void tl_complain_about_diff(const struct tl_diff *diff, double limit) {
    struct tl_intern named = {0};
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        TL_EACH (row, &diff->sections[measure].rows) {
            if (!tl_diff_is_over(row, limit)) continue;
            /* A median, mean and p99 tend to move together, so each span is named only once. */
            size_t known = named.count;
            if (!tl_is_of_durations(measure) ||
                tl_intern(&named, tl_diff_key(&row->identity, TL_WITH_ALL)) > known)
                complain_about_row(measure, row, limit);
        }
    }
    tl_intern_release(&named);
}
