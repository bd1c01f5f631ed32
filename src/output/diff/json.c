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
    [TL_BLOCKS] = {"allocations", NULL, "allocations"},
    [TL_LEAKED] = {"leaked_bytes", "bytes", "allocations"},
};

/* Writes the change that `ratio` stands for. A ratio that is not finite is left out. */
static void write_percent(struct tl_json *json, const char *key, double ratio) {
    if (isfinite(ratio)) tl_json_double(json, key, round(10000 * (ratio - 1)) / 100);
}

static void write_figure(struct tl_json *json, const char *key, enum tl_measure measure,
                         const struct tl_diff_figure *figure) {
    if (!figure->seen) {
        tl_json_null(json, key);
        return;
    }
    TL_JSON_OBJECT (json, key) {
        if (keys[measure].value) tl_json_count(json, keys[measure].value, tl_diff_rounded(figure->value));
        if (keys[measure].count) tl_json_count(json, keys[measure].count, tl_diff_rounded(figure->count));
        if (measure == TL_MEDIAN) {
            tl_json_count(json, "total_ns", tl_diff_rounded(figure->total_ns));
            tl_json_count(json, "self_ns", tl_diff_rounded(figure->self_ns));
        }
        tl_json_flag(json, "partial", figure->partial);
    }
}

static void write_row(struct tl_json *json, enum tl_measure measure, const struct tl_diff_row *row,
                      double limit) {
    static const char *const verdicts[TL_CHANGES] = {"worse",   "better", "new",  "gone",
                                                     "unknown", "noise",  "small"};
    tl_json_text(json, "name", row->identity.name);
    tl_json_text(json, "module", row->identity.module);
    if (*row->identity.symbol) tl_json_text(json, "symbol", row->identity.symbol);
    if (*row->identity.file) tl_json_text(json, "file", row->identity.file);
    tl_json_text(json, "verdict", verdicts[row->change]);
    write_figure(json, "old", measure, &row->sides[TL_OLD]);
    write_figure(json, "new", measure, &row->sides[TL_NEWER]);
    if (row->sides[TL_OLD].seen && row->sides[TL_NEWER].seen) {
        write_percent(json, "change_percent", row->ratio);
        write_percent(json, "least_percent", row->least);
        write_percent(json, "most_percent", row->most);
    }
    if (limit > 0) tl_json_flag(json, "over_limit", tl_diff_is_over(row, limit));
}

void tl_print_diff_as_json(const struct tl_diff *diff, double limit, bool failed) {
    struct tl_json *json = &TL_JSON_TO_STDOUT;
    TL_JSON_OBJECT (json, NULL) {
        tl_json_count(json, "schema", 1);
        if (limit > 0) tl_json_flag(json, "failed", failed);
        TL_JSON_OBJECT (json, "runs") {
            tl_json_count(json, "old", diff->runs[TL_OLD].count);
            tl_json_count(json, "new", diff->runs[TL_NEWER].count);
        }
        tl_json_write_warnings(json, &diff->warnings);
        for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++)
            TL_JSON_EACH_IF_ANY (json, keys[measure].list, row, &diff->sections[measure].rows)
                write_row(json, measure, row, limit);
    }
    tl_json_finish(json);
}
