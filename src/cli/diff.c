#include "cli/commands.h"
#include "output/diff/output.h"
#include "output/text/terminal.h"
#include "reader/analysis/diff/run_files.h"

enum { JSON = 1, FAIL_OVER };

/* Returns 0, or says what is wrong and returns the exit status. */
static int read_side(const char *path, tl_diff_runs *runs) {
    struct tl_progress progress = {.label = "reading"};
    struct tl_run_files files = {
        .selection = {.until = UINT64_MAX, .progress = tl_progress_update, .progress_context = &progress}};
    struct tl_error error;
    int result = tl_run_files_read(&files, path, &error);
    tl_progress_clear(&progress);
    *runs = files.runs;
    if (!result) return 0;
    tl_complain("%s", error.message);
    if (files.has_bad_entry) tl_complain("a folder of runs must hold whole captures and nothing else");
    return TL_EXIT_FAILURE;
}

static int compare(const tl_diff_runs *runs, bool json, double limit) {
    struct tl_diff diff = {.runs = {runs[TL_OLD], runs[TL_NEWER]}};
    tl_diff_compare(&diff);
    /* A gate with nothing to judge would stay open for ever. */
    bool is_blind = limit > 0 && !tl_diff_has_evidence(&diff);
    bool is_over = limit > 0 && tl_diff_is_any_over(&diff, limit);
    if (json)
        tl_print_diff_as_json(&diff, limit, is_blind || is_over);
    else
        tl_print_diff(&diff);
    fflush(stdout);
    if (!json)
        TL_EACH (text, &diff.warnings.texts) tl_complain("warning: %s", *text);
    if (is_over) tl_complain_about_diff(&diff, limit);
    if (is_blind)
        tl_complain("--fail-over has nothing to judge: the captures share no span with enough calls, and no "
                    "whole run's samples or allocations");
    tl_diff_release(&diff);
    return is_blind || is_over ? TL_EXIT_FAILURE : 0;
}

static int run(struct tl_arguments *arguments) {
    bool json = false;
    double limit = 0;
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        json |= option->id == JSON;
        if (option->id == FAIL_OVER && tl_option_percent(arguments, option, &limit)) return TL_EXIT_USAGE;
    }
    tl_diff_runs runs[TL_SIDES] = {0};
    int status = 0;
    for (enum tl_side side = 0; side < TL_SIDES && !status; side++)
        status = read_side(arguments->operands[side], &runs[side]);
    if (!status) status = compare(runs, json, limit);
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        TL_EACH (each, &runs[side]) tl_diff_run_release(each);
        TL_RELEASE(&runs[side]);
    }
    return status;
}

static const struct tl_option options[] = {
    {FAIL_OVER, "fail-over", 0, "PERCENT",
     "end with 1 if anything is worse, beyond noise, by more than this"},
    {JSON, "json", 0, NULL, "for scripts"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline diff before.tick after.tick", "what changed, and what is just noise"},
    {"tickline diff main/ branch/ --fail-over 10", "a gate, with five runs or so in each folder"},
    {0},
};

const struct tl_command tl_diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Compare two captures, or two folders of runs, and tell change from noise",
    .options = options,
    .examples = examples,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
