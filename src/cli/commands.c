#include "cli/commands.h"

#include "code/symbols/nearest.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/text/terminal.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long gives this plus its index for a long option. */
enum { LONG_OPTION = 256, MAX_OPTIONS = 64, HELP_COLUMN = 26, PARSED = -1 };

const struct tl_option tl_help_option = {.name = "help", .letter = 'h', .help = "show this help"};

const struct tl_command *tl_find_command(const char *name) {
    for (const struct tl_command *const *command = tl_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0) return *command;
    struct tl_nearest nearest = {.wanted = name};
    for (const struct tl_command *const *command = tl_commands; *command; command++)
        tl_nearest_offer(&nearest, (*command)->name);
    char *hint = tl_nearest_finish(&nearest);
    tl_usage_error(NULL, "'%s' is not a command%s", name, hint);
    tl_free(hint);
    return NULL;
}

const char *tl_choice(const struct tl_command *command, const struct tl_option *option, size_t index) {
    return command->choice ? command->choice(option->id, index) : NULL;
}

int tl_report_failure(const struct tl_error *error) {
    tl_complain("%s", error->message);
    return TL_EXIT_FAILURE;
}

int tl_usage_error(const struct tl_command *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tl_vformat(format, arguments);
    va_end(arguments);
    tl_complain("%s", text);
    tl_free(text);
    fprintf(stderr, "See 'tickline %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return TL_EXIT_USAGE;
}

int tl_point_at(const char *text, size_t offset) {
    char *shown = tl_printable(text);
    fprintf(stderr, "    %s\n    %*s^\n", shown, (int)offset, "");
    tl_free(shown);
    return TL_EXIT_USAGE;
}

int tl_option_time(const struct tl_arguments *arguments, const struct tl_given_option *option, uint64_t *ns) {
    size_t at = 0;
    const char *fault = tl_parse_time(option->value, ns, &at);
    if (!fault) return 0;
    tl_complain("%s --%s: %s, as in 250us, 16ms, 2s or 1.5m", arguments->command->name, option->name, fault);
    return tl_point_at(option->value, at);
}

int tl_option_count(const struct tl_arguments *arguments, const struct tl_given_option *option,
                    uint64_t *count) {
    char *end = NULL;
    errno = 0;
    *count = strtoull(option->value, &end, 10);
    if (*option->value >= '0' && *option->value <= '9' && !*end && !errno) return 0;
    return tl_usage_error(arguments->command, "--%s takes a whole number, not '%s'", option->name,
                          option->value);
}

int tl_option_percent(const struct tl_arguments *arguments, const struct tl_given_option *option,
                      double *percent) {
    enum { MOST = 1000000 };
    char *end = NULL;
    *percent = strtod(option->value, &end);
    if (*percent > 0 && *percent <= MOST && (!*end || strcmp(end, "%") == 0)) return 0;
    return tl_usage_error(arguments->command, "--%s takes a percentage above 0, such as 10, not '%s'",
                          option->name, option->value);
}

static void print_option(const struct tl_option *option) {
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->argument ? option->argument : "");
    printf("%*s %s\n", TL_MAX(HELP_COLUMN - width, 0), "", option->help);
}

void tl_print_command_help(const struct tl_command *command) {
    printf("Usage: tickline %s [OPTIONS] %s\n\n%s\n\nOptions:\n", command->name, command->operands,
           command->summary);
    for (const struct tl_option *option = command->options; option->id; option++) print_option(option);
    print_option(&tl_help_option);
    puts("\nExamples:");
    for (const struct tl_example *example = command->examples; example->line; example++)
        printf("  %s\n      %s\n", example->line, example->help);
}

static void describe_for_getopt(const struct tl_command *command, char *letters, struct option *names) {
    letters = stpcpy(letters, command->runs_program ? "+:h" : ":h");
    *names++ = (struct option){"help", no_argument, NULL, 'h'};
    for (int i = 0; i < MAX_OPTIONS && command->options[i].id; i++) {
        const struct tl_option *option = &command->options[i];
        names[i] = (struct option){option->name, option->argument != NULL, NULL, LONG_OPTION + i};
        if (option->letter) *letters++ = option->letter;
        if (option->letter && option->argument) *letters++ = ':';
    }
}

static const struct tl_option *find_option(const struct tl_command *command, int code) {
    for (int i = 0; code && command->options[i].id; i++)
        if (code == LONG_OPTION + i || code == command->options[i].letter) return &command->options[i];
    return NULL;
}

static int reject_option(const struct tl_command *command, const char *given) {
    const struct tl_option *known = find_option(command, optopt);
    if (known && known->argument)
        return tl_usage_error(command, "--%s needs a value: %s", known->name, known->argument);
    if (known || optopt == 'h')
        return tl_usage_error(command, "--%s takes no value", known ? known->name : "help");
    if (optopt) return tl_usage_error(command, "%s has no option -%c", command->name, optopt);

    struct tl_nearest nearest = {.wanted = given + strspn(given, "-")};
    for (const struct tl_option *option = command->options; option->id; option++)
        tl_nearest_offer(&nearest, option->name);
    char *hint = tl_nearest_finish(&nearest);
    tl_usage_error(command, "%s has no option %s%s", command->name, given, hint);
    tl_free(hint);
    return TL_EXIT_USAGE;
}

/* getopt_long takes any clear prefix of a name, which an option of a later release could make unclear. */
static bool is_abbreviated(const struct tl_option *option, const char *word) {
    return strcspn(word, "=") != strlen("--") + strlen(option->name);
}

/* Returns PARSED, or the exit status. */
static int parse_options(const struct tl_command *command, int argc, char **argv,
                         struct tl_given_option *given) {
    char letters[2 * MAX_OPTIONS + 4] = "";
    struct option names[MAX_OPTIONS + 2] = {0};
    describe_for_getopt(command, letters, names);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        if (code == 'h') {
            tl_print_command_help(command);
            return 0;
        }
        const struct tl_option *option = find_option(command, code);
        if (!option) return reject_option(command, argv[optind - 1]);
        const char *word = argv[optind - 1 - (option->argument && optarg == argv[optind - 1])];
        if (code >= LONG_OPTION && is_abbreviated(option, word))
            return tl_usage_error(command, "%s has no option %s; did you mean --%s?", command->name, word,
                                  option->name);
        *given++ = (struct tl_given_option){option->id, option->name, option->argument ? optarg : NULL};
    }
    if (argc - optind < command->min_operands)
        return tl_usage_error(command, "%s needs %s", command->name, command->operands);
    if (!command->runs_program && argc - optind > command->max_operands)
        return tl_usage_error(command, "unexpected argument '%s'", argv[optind + command->max_operands]);
    return PARSED;
}

int tl_run_command(const struct tl_command *command, int argc, char **argv) {
    size_t most = 1; /* every letter may be a flag */
    for (int i = 0; i < argc; i++) most += strlen(argv[i]);
    struct tl_given_option *given = tl_alloc(most, sizeof *given);
    int status = parse_options(command, argc, argv, given);
    if (status == PARSED)
        status = command->run(&(struct tl_arguments){command, given, argv + optind, argc - optind});
    tl_free(given);
    return status;
}
