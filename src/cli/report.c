#include "cli/commands.h"
#include "cli/input.h"
#include "core/capture/event_index.h"
#include "output/report/sections.h"

enum { JSON = 1, TREE, BOTTOM_UP, BY_THREAD, BY_ARG, SORT, ROWS };
enum { TABLE_ROWS = 30, TREE_ROWS = 60 };

static const struct {
    const char *name;
    enum tl_sort_key key;
} sort_keys[] = {{"total", TL_SORT_TOTAL}, {"self", TL_SORT_SELF}, {"calls", TL_SORT_CALLS},
                 {"median", TL_SORT_P50},  {"p50", TL_SORT_P50},   {"p99", TL_SORT_P99},
                 {"worst", TL_SORT_MAX},   {"max", TL_SORT_MAX},   {"name", TL_SORT_NAME}};

static int read_sort_key(const struct tl_arguments *arguments, const char *name, enum tl_sort_key *key) {
    for (size_t i = 0; i < TL_COUNT(sort_keys); i++) {
        *key = sort_keys[i].key;
        if (strcmp(sort_keys[i].name, name) == 0) return 0;
    }
    return tl_usage_error(arguments->command,
                          "--sort takes total, self, calls, median, p99, worst or name, not '%s'", name);
}

static int read_options(const struct tl_arguments *arguments, struct tl_report *report) {
    int status = 0;
    for (const struct tl_given_option *option = arguments->options; option->id && !status; option++) {
        report->json |= option->id == JSON;
        report->tree |= option->id == TREE;
        report->bottom_up |= option->id == BOTTOM_UP;
        report->sort_is_given |= option->id == SORT;
        report->rows_are_given |= option->id == ROWS;
        report->by_thread |= option->id == BY_THREAD;
        if (option->id == BY_ARG) report->by_argument = option->value;
        if (option->id == SORT) status = read_sort_key(arguments, option->value, &report->sort);
        if (option->id != ROWS) continue;
        uint64_t rows = 0;
        status = tl_option_count(arguments, option, &rows);
        report->rows = rows ? rows : SIZE_MAX;
    }
    if (!report->rows) report->rows = report->tree || report->bottom_up ? TREE_ROWS : TABLE_ROWS;
    return status;
}

static int run(struct tl_arguments *arguments) {
    struct tl_report report = {0};
    struct tl_input input;
    int status = read_options(arguments, &report);
    if (!status) status = tl_input_open(&input, arguments, arguments->operands[0]);
    if (status) return status;
    report.capture = input.capture;
    report.selection = &input.selection;
    if (report.by_thread) input.selection.index = tl_event_index_new(input.capture, TL_EVENT_INDEX_BYTES);
    (report.json ? tl_report_print_as_json : tl_report_print)(&report, &input.progress);
    tl_event_index_free(input.selection.index);
    tl_input_close(&input);
    return 0;
}

static const char *choice(int id, size_t index) {
    return id == SORT && index < TL_COUNT(sort_keys) ? sort_keys[index].name : NULL;
}

static const struct tl_option options[] = {
    {SORT, "sort", 's', "KEY", "total, self, calls, median, p99, worst or name"},
    {ROWS, "rows", 'n', "N", "the most rows in a table; 0 for all"},
    {TREE, "tree", 0, NULL, "show who calls whom"},
    {BOTTOM_UP, "bottom-up", 0, NULL, "show the hottest sampled functions, each above its callers"},
    {BY_THREAD, "by-thread", 0, NULL, "a table for each thread"},
    {BY_ARG, "by-arg", 0, "EXPR", "group calls by a value that record --arg kept"},
    TL_SELECTION_OPTIONS,
    {JSON, "json", 0, NULL, "everything, uncut, for scripts"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline report", "where the time went in " TL_DEFAULT_CAPTURE},
    {"tickline report --sort worst -n 10", "the ten functions with the slowest single calls"},
    {"tickline report --tree --since 2s --until 2.5s run.tick", "the call tree of half a second"},
    {0},
};

const struct tl_command tl_report_command = {
    .name = "report",
    .operands = "[FILE]",
    .summary = "Show where the time went, and each function's worst call",
    .options = options,
    .examples = examples,
    .max_operands = 1,
    .choice = choice,
    .run = run,
};
