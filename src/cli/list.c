#include "cli/commands.h"
#include "code/plan/coroutines.h"
#include "code/plan/twins.h"
#include "code/plan/wishes.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/text/json.h"
#include "output/text/table.h"
#include "reader/analysis/combined/remarks.h"
#include "recorder/preload/program.h"

#include <inttypes.h>
#include <unistd.h>

enum { FUNCTION = 1, EXCLUDE, JSON };

struct listing {
    struct tl_module *module;
    struct tl_planner *planner;
    struct tl_matches matches;
    struct tl_map reasons; /* by function */
};

static uint32_t any_site(void *context, const struct tl_match *match) {
    (void)context;
    (void)match;
    return 1;
}

/* Plans the hooks just as a recording would, and keeps the matches that stand for a function. */
static void try_hooks(struct listing *listing) {
    struct tl_wish_list list = {.planner = listing->planner};
    tl_wish_matches(&list, &listing->matches, any_site, NULL);
    size_t kept = 0;
    TL_EACH (match, &listing->matches)
        if (tl_map_get(&list.places, match->function) ||
            tl_module_functions(listing->module)->items[match->function].is_resolver)
            listing->matches.items[kept++] = *match;
    listing->matches.count = kept;
    tl_wish_tail_calls(&(struct tl_process_wishes){&list, 1});
    struct tl_patch_state *state =
        tl_planner_plan(list.planner, &(struct tl_plan_request){.wishes = list.wishes.items,
                                                                .wish_count = list.wishes.count});
    TL_EACH (refusal, &state->refusals)
        tl_map_set(&listing->reasons, refusal->function, (uintptr_t)refusal->reason);
    tl_patch_state_free(state);
    tl_wish_list_release(&list);
}

struct row {
    char *name;
    uint64_t address, size;
    const char *reason; /* NULL if it can be hooked */
    struct tl_twins twins;
};

static void release_row(struct row *row) {
    tl_free(row->name);
    tl_twins_release(&row->twins);
}

static struct row row_of(const struct listing *listing, const struct tl_match *match) {
    const struct tl_function *function = &tl_module_functions(listing->module)->items[match->function];
    struct tl_twins twins = {0};
    tl_twins_add(&twins, listing->module, tl_planner_choices(listing->planner), match->function,
                 match->symbol);
    return (struct row){match->symbol ? tl_symbol_name(match->symbol)
                                      : tl_function_name(listing->module, function),
                        function->start, function->end - function->start,
                        (const char *)(uintptr_t)tl_map_get(&listing->reasons, match->function), twins};
}

static void print_json(const struct listing *listing) {
    json_t *root = json_pack("{s:i, s:[]}", "schema", 1, "functions");
    TL_EACH (match, &listing->matches) {
        struct row row = row_of(listing, match);
        json_t *item = tl_json_add_item(root, "functions");
        tl_json_set_text(item, "name", row.name);
        tl_json_set_count(item, "address", row.address);
        tl_json_set_count(item, "bytes", row.size);
        tl_json_set_flag(item, "hookable", !row.reason);
        if (row.reason) tl_json_set_text(item, "reason", row.reason);
        tl_json_set_texts(item, "shares_code_with", (const char **)row.twins.names.items,
                          row.twins.names.count);
        release_row(&row);
    }
    tl_json_print(root);
}

static void print_table(const struct listing *listing) {
    static const struct tl_column columns[] = {{"Address", false, TL_STYLE_DIM},
                                               {"Bytes", false, TL_STYLE_PLAIN},
                                               {"Hook", true, TL_STYLE_PLAIN},
                                               {"Function", true, TL_STYLE_PLAIN},
                                               {0}};
    struct tl_table table = {.columns = columns};
    TL_EACH (match, &listing->matches) {
        struct row row = row_of(listing, match);
        tl_table_cell(&table, "%#" PRIx64, row.address);
        tl_table_count(&table, row.size);
        tl_table_cell(&table, "%s", row.reason ? "no" : "yes");
        row.name = tl_name_with_twins(row.name, (const char **)row.twins.names.items, row.twins.names.count);
        tl_table_cell(&table, "%s%s%s", row.name, row.reason ? ": " : "", row.reason ? row.reason : "");
        release_row(&row);
    }
    tl_table_print(&table);
    printf("%s of %s functions can be hooked\n",
           tl_show_count(listing->matches.count - listing->reasons.count).text,
           tl_show_count(listing->matches.count).text);
}

static void warn(void *context, const char *text) {
    (void)context;
    tl_complain("%s", text);
}

static int list(const char *path, struct tl_filter *filter, bool json) {
    struct listing listing = {0};
    struct tl_error error;
    if (tl_module_open(path, &listing.module, &error)) {
        tl_complain("%s", error.message);
        return TL_EXIT_FAILURE;
    }
    if (!tl_filter_wants_any(filter)) tl_filter_add(filter, "*", false, NULL);
    tl_filter_match(filter, listing.module, path, true, &listing.matches);
    listing.planner = tl_planner_new(listing.module);
    tl_match_futures(filter, listing.module, path, &listing.matches);
    tl_filter_each_miss(filter, warn, NULL);
    try_hooks(&listing);
    (json ? print_json : print_table)(&listing);
    TL_RELEASE(&listing.matches);
    tl_map_release(&listing.reasons);
    tl_planner_free(listing.planner);
    tl_module_close(listing.module);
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
