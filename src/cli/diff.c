#include "cli/commands.h"
#include "cli/diff/output.h"
#include "cli/input.h"

enum { JSON = 1, FAIL_OVER };

static bool is_any_over(const struct tl_diff *diff, double limit) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++)
        TL_EACH (row, &diff->sections[measure].rows)
            if (tl_diff_is_over(row, limit)) return true;
    return false;
}

static int compare(struct tl_input *inputs, bool json, double limit) {
    struct tl_diff diff = {.captures = {inputs[TL_OLD].capture, inputs[TL_NEWER].capture},
                           .selections = {inputs[TL_OLD].selection, inputs[TL_NEWER].selection}};
    tl_diff_compare(&diff);
    for (enum tl_side side = 0; side < TL_SIDES; side++) tl_progress_clear(&inputs[side].progress);
    /* A gate with nothing to judge would stay open for ever. */
    bool is_blind = limit > 0 && !tl_diff_has_evidence(&diff);
    bool is_over = limit > 0 && is_any_over(&diff, limit);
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
    struct tl_input inputs[TL_SIDES];
    int status = tl_input_open(&inputs[TL_OLD], arguments, arguments->operands[TL_OLD]);
    if (status) return status;
    status = tl_input_open(&inputs[TL_NEWER], arguments, arguments->operands[TL_NEWER]);
    if (!status) {
        status = compare(inputs, json, limit);
        tl_input_close(&inputs[TL_NEWER]);
    }
    tl_input_close(&inputs[TL_OLD]);
    return status;
}

static const struct tl_option options[] = {
    {FAIL_OVER, "fail-over", 0, "PERCENT", "end with 1 if anything is surely worse by more than this"},
    {JSON, "json", 0, NULL, "for scripts"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline diff before.tick after.tick", "what changed, and what is just noise"},
    {"tickline diff main.tick branch.tick --fail-over 10", "a gate for continuous integration"},
    {0},
};

const struct tl_command tl_diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Compare two captures by span, sampled function and allocation site",
    .options = options,
    .examples = examples,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
