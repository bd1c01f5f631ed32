#include "output/text/json.h"
#include "output/diff/output.h"

#include <math.h>

static const struct {
    const char *list, *value, *count;
} keys[TL_MEASURES] = {
    [TL_MEDIAN] = {"spans", "p50_ns", "calls"},
    [TL_MEAN] = {"spans_mean", "mean_ns", "calls"},
    [TL_P99] = {"spans_p99", "p99_ns", "calls"},
    [TL_FRAME_MEDIAN] = {"frames", "p50_ns", "frames"},
    [TL_FRAME_MEAN] = {"frames_mean", "mean_ns", "frames"},
    [TL_FRAME_P99] = {"frames_p99", "p99_ns", "frames"},
    [TL_CPU_TIME] = {"functions", "self_ns", "samples"},
    [TL_WHOLE_RUN] = {"whole_run", "ns", NULL},
    [TL_BYTES] = {"allocated_bytes", "bytes", "allocations"},
    [TL_BLOCKS] = {"allocations", "allocations", "allocations"},
    [TL_LEAKED] = {"leaked_bytes", "bytes", "allocations"},
};

/* Left out where there is no bound. */
static void set_percent(json_t *object, const char *key, double ratio) {
    if (isfinite(ratio)) json_object_set_new(object, key, json_real(round(10000 * (ratio - 1)) / 100));
}

static json_t *figure_json(enum tl_measure measure, const struct tl_diff_figure *figure) {
    if (!figure->seen) return json_null();
    json_t *object = json_object();
    tl_json_set_count(object, keys[measure].value, tl_diff_rounded(figure->value));
    if (keys[measure].count) tl_json_set_count(object, keys[measure].count, tl_diff_rounded(figure->count));
    if (measure == TL_MEDIAN) {
        tl_json_set_count(object, "total_ns", tl_diff_rounded(figure->total_ns));
        tl_json_set_count(object, "self_ns", tl_diff_rounded(figure->self_ns));
    }
    tl_json_set_flag(object, "partial", figure->partial);
    return object;
}

static void add_row(json_t *root, enum tl_measure measure, const struct tl_diff_row *row, double limit) {
    static const char *const verdicts[TL_CHANGES] = {"worse",   "better", "new",  "gone",
                                                     "unknown", "noise",  "small"};
    json_t *item = tl_json_add_item(root, keys[measure].list);
    tl_json_set_text(item, "name", row->identity.name);
    tl_json_set_text(item, "module", row->identity.module);
    if (*row->identity.symbol) tl_json_set_text(item, "symbol", row->identity.symbol);
    if (*row->identity.file) tl_json_set_text(item, "file", row->identity.file);
    tl_json_set_text(item, "verdict", verdicts[row->change]);
    json_object_set_new(item, "old", figure_json(measure, &row->sides[TL_OLD]));
    json_object_set_new(item, "new", figure_json(measure, &row->sides[TL_NEWER]));
    if (row->sides[TL_OLD].seen && row->sides[TL_NEWER].seen) {
        set_percent(item, "change_percent", row->ratio);
        set_percent(item, "least_percent", row->least);
        set_percent(item, "most_percent", row->most);
    }
    if (limit > 0) tl_json_set_flag(item, "over_limit", tl_diff_is_over(row, limit));
}

void tl_print_diff_as_json(const struct tl_diff *diff, double limit, bool failed) {
    json_t *root = json_object();
    tl_json_set_count(root, "schema", 1);
    if (limit > 0) tl_json_set_flag(root, "failed", failed);
    json_t *runs = json_object();
    tl_json_set_count(runs, "old", diff->runs[TL_OLD].count);
    tl_json_set_count(runs, "new", diff->runs[TL_NEWER].count);
    json_object_set_new(root, "runs", runs);
    tl_json_set_warnings(root, &diff->warnings);
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++)
        TL_EACH (row, &diff->sections[measure].rows) add_row(root, measure, row, limit);
    tl_json_print(root);
}
