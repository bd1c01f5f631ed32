#include "cli/commands.h"
#include "output/list/output.h"
#include "output/text/terminal.h"
#include "recorder/preload/program.h"

#include <unistd.h>

enum { FUNCTION = 1, EXCLUDE, JSON };

static void warn(void *context, const char *text) {
    (void)context;
    tl_complain("%s", text);
}

static int list(const char *path, struct tl_filter *filter, bool json) {
    struct tl_listing listing;
    struct tl_error error;
    if (tl_listing_open(path, filter, &listing, &error)) {
        tl_complain("%s", error.message);
        return TL_EXIT_FAILURE;
    }
    tl_filter_each_miss(filter, warn, NULL);
    (json ? tl_print_listing_as_json : tl_print_listing)(&listing);
    tl_listing_close(&listing);
    return 0;
}

static int run(struct tl_arguments *arguments) {
    struct tl_filter *filter = tl_filter_new();
    bool json = false;
    int status = 0;
    for (const struct tl_given_option *option = arguments->options; option->id && !status; option++) {
        struct tl_error error;
        if (option->id == JSON)
            json = true;
        else if (tl_filter_add(filter, option->value, option->id == EXCLUDE, &error))
            status = tl_usage_error(arguments->command, "%s", error.message);
    }
    const char *binary = arguments->operands[0];
    char *in_path = NULL;
    if (access(binary, F_OK)) tl_program_find(binary, &in_path, &(struct tl_error){0});
    if (!status) status = list(in_path ? in_path : binary, filter, json);
    tl_free(in_path);
    tl_filter_free(filter);
    return status;
}

static const struct tl_option options[] = {
    {FUNCTION, "function", 'f', "PATTERN", "only the functions that match; can be repeated"},
    {EXCLUDE, "exclude", 'x', "PATTERN", "leave out the functions that match; can be repeated"},
    {JSON, "json", 0, NULL, "print JSON"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline list ./game", "every function, and whether it can be hooked"},
    {"tickline list -f 'render::*' ./game", "what a pattern would hook"},
    {0},
};

const struct tl_command tl_list_command = {
    .name = "list",
    .operands = "BINARY",
    .summary = "List the functions of a program or library, and whether each can be hooked",
    .options = options,
    .examples = examples,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
