#include "base/text.h"
#include "cli/diff/output.h"
#include "cli/table.h"
#include "cli/units.h"

#include <math.h>
#include <string.h>

enum { UNSURE_ROWS = 5, OTHER_ROWS = 10, USELESS_BOUND = 100 };

static const struct {
    const char *title, *noun;
    struct tl_shown (*show)(uint64_t value);
} measures[TL_MEASURES] = {
    [TL_MEDIAN] = {"Spans: median call", "median", tl_show_time},
    [TL_CPU_TIME] = {"Sampled functions: own CPU time", "CPU time", tl_show_time},
    [TL_BYTES] = {"Allocation sites: bytes", "allocated bytes", tl_show_size},
    [TL_BLOCKS] = {"Allocation sites: blocks", "allocated blocks", tl_show_count},
    [TL_LEAKED] = {"Allocation sites: leaked", "leaked bytes", tl_show_size},
};

static const char *const changes[TL_CHANGES] = {"worse",       "better",       "new",      "gone",
                                                "cannot tell", "within noise", "too small"};

/* Free with tl_free. */
static char *label_of(const struct tl_diff_row *row) {
    if (!row->has_namesake) return tl_strdup(row->name);
    if (strchr(row->symbol, '(')) return tl_strdup(row->symbol);
    const char *detail = *row->file ? row->file : *row->symbol ? row->symbol : row->module;
    return *detail ? tl_format("%s (%s)", row->name, detail) : tl_strdup(row->name);
}

static struct tl_shown show_ratio(double ratio) {
    struct tl_shown shown = {"?"};
    if (isfinite(ratio)) snprintf(shown.text, sizeof shown.text, "%+.0f%%", round(100 * (ratio - 1)) + 0.0);
    return shown;
}

static bool calls_differ(enum tl_measure measure, const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    return measure == TL_MEDIAN && old->seen && new->seen && old->count != new->count;
}

static void add_calls(struct tl_table *table, enum tl_measure measure, const struct tl_diff_row *row) {
    const struct tl_diff_figure *old = &row->sides[TL_OLD], *new = &row->sides[TL_NEWER];
    if (measure != TL_MEDIAN)
        tl_table_blank(table);
    else if (calls_differ(measure, row))
        tl_table_cell(table, "%s%s -> %s%s", tl_show_count(old->count).text, old->partial ? "+" : "",
                      tl_show_count(new->count).text, new->partial ? "+" : "");
    else
        tl_table_count(table, TL_MAX(old->count, new->count));
}

static void add_row(struct tl_table *table, enum tl_measure measure, const struct tl_diff_row *row) {
    tl_table_cell(table, "%s", changes[row->change]);
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        const struct tl_diff_figure *figure = &row->sides[side];
        bool is_known = measure == TL_MEDIAN ? figure->durations.count != 0 : figure->seen;
        tl_table_cell(table, "%s", is_known ? measures[measure].show(figure->value).text : "-");
    }
    bool has_ratio = row->sides[TL_OLD].value && row->sides[TL_NEWER].seen;
    tl_table_cell(table, "%s", has_ratio ? show_ratio(row->ratio).text : "");
    if (has_ratio && row->most < USELESS_BOUND && measure <= TL_CPU_TIME)
        tl_table_cell(table, "%s to %s", show_ratio(row->least).text, show_ratio(row->most).text);
    else
        tl_table_blank(table);
    add_calls(table, measure, row);
    tl_table_cell(table, "%s", row->module);
    char *label = label_of(row);
    tl_table_cell(table, "%s", label);
    tl_free(label);
}

static void print_section(const struct tl_diff_section *section, enum tl_measure measure) {
    static const struct tl_column columns[] = {{"verdict", true, TL_STYLE_PLAIN},
                                               {.title = "old"},
                                               {.title = "new"},
                                               {.title = "change"},
                                               {"could be", false, TL_STYLE_DIM},
                                               {.title = "calls"},
                                               {"module", true, TL_STYLE_DIM},
                                               {.title = "name", .left = true},
                                               {0}};
    struct tl_table table = {.columns = columns};
    size_t counts[TL_CHANGES] = {0}, recounted = 0, hidden = 0;
    TL_EACH (row, &section->rows) {
        size_t place = counts[row->change]++;
        bool is_shown = row->change <= TL_BETTER || (row->change <= TL_GONE && place < OTHER_ROWS) ||
                        (row->weight > (double)section->whole[TL_OLD] / 100 && place < UNSURE_ROWS) ||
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

void tl_print_diff(const struct tl_diff *diff) {
    size_t counts[TL_CHANGES] = {0};
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        const struct tl_diff_section *section = &diff->sections[measure];
        if (section->rows.count) print_section(section, measure);
        TL_EACH (row, &section->rows) counts[row->change]++;
    }
    if (counts[TL_WORSE] || counts[TL_BETTER])
        printf("For sure: %zu worse, %zu better.\n", counts[TL_WORSE], counts[TL_BETTER]);
    else
        puts(tl_diff_has_evidence(diff) ? "Nothing is surely worse or better." : "Nothing could be judged.");
}

void tl_complain_about_diff(const struct tl_diff *diff, double limit) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        TL_EACH (row, &diff->sections[measure].rows) {
            if (!tl_diff_is_over(row, limit)) continue;
            char *label = label_of(row);
            tl_complain("%s is worse by more than %g%%: its %s went from %s to %s", label, limit,
                        measures[measure].noun, measures[measure].show(row->sides[TL_OLD].value).text,
                        measures[measure].show(row->sides[TL_NEWER].value).text);
            tl_free(label);
        }
    }
}
