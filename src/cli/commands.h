/* cli/ parses the command line, calls the other groups, and reports the outcome, on the main thread. This
 * header is the one description of each command and its options. Parsing, help, the man pages and the shells'
 * completion all come from it. Files are completed for an argument or operand that is called FILE, DIR,
 * BINARY, OLD or NEW. */
#ifndef TL_CLI_COMMANDS_H
#define TL_CLI_COMMANDS_H

#include "core/base/compiler.h"
#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { TL_EXIT_FAILURE = 1, TL_EXIT_USAGE = 2 };

#define TL_DEFAULT_CAPTURE "capture.tick"
#define TL_SUMMARY "A profiler for Linux programs: it finds the one slow call among millions."

struct tl_option {
    int id; /* the command's own; not 0 */
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* what help calls it; NULL for a flag */
    const char *help;
};

struct tl_example {
    const char *line, *help;
};

struct tl_arguments;

struct tl_command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    const char *summary;
    const struct tl_option *options;   /* ends with {0} */
    const struct tl_example *examples; /* ends with {0} */
    int min_operands, max_operands;
    bool runs_program; /* options end at the first operand, and operands have no maximum */
    /* Optional. The values of the option with this id, if they are a fixed set, and then NULL. */
    const char *(*choice)(int id, size_t index);
    /* Returns the exit status. */
    int (*run)(struct tl_arguments *arguments);
};

/* A command line that has been checked against its command's description. */
struct tl_arguments {
    const struct tl_command *command;
    const struct tl_given_option {
        int id;
        const char *name;  /* the option's long name */
        const char *value; /* NULL for a flag */
    } * options;           /* in the order given; ends with an id of 0 */
    char **operands;       /* ends with NULL */
    int operand_count;
};

extern const struct tl_command tl_record_command;
extern const struct tl_command tl_report_command;
extern const struct tl_command tl_why_command;
extern const struct tl_command tl_view_command;
extern const struct tl_command tl_diff_command;
extern const struct tl_command tl_list_command;
extern const struct tl_command tl_export_command;
extern const struct tl_command tl_push_command;
extern const struct tl_command tl_connect_command;
extern const struct tl_command tl_doctor_command;
extern const struct tl_command tl_help_command;
extern const struct tl_command *const tl_commands[]; /* ends with NULL */
extern const struct tl_option tl_help_option;        /* every command has it */

/* NULL, with a message, if there is none. */
const struct tl_command *tl_find_command(const char *name);
/* Count `index` up from 0 until this gives NULL. */
const char *tl_choice(const struct tl_command *command, const struct tl_option *option, size_t index);
void tl_print_help(FILE *out);

/* Parses `argv`, whose first item is the command's name, and runs the command or prints its help. */
int tl_run_command(const struct tl_command *command, int argc, char **argv);
void tl_print_command_help(const struct tl_command *command);

/* Prints the error. Returns TL_EXIT_FAILURE. */
int tl_report_failure(const struct tl_error *error);
/* Says what is wrong with the call and where help is. Returns TL_EXIT_USAGE. `command` may be NULL. */
int tl_usage_error(const struct tl_command *command, const char *format, ...) TL_PRINTF(2, 3);
/* Shows a wrong value with a mark under the fault. Returns TL_EXIT_USAGE. */
int tl_point_at(const char *text, size_t offset);
/* Each reads an option's value and returns 0, or says what is wrong and returns TL_EXIT_USAGE. */
int tl_option_time(const struct tl_arguments *arguments, const struct tl_given_option *option, uint64_t *ns);
/* The percentage must be more than 0. */
int tl_option_percent(const struct tl_arguments *arguments, const struct tl_given_option *option,
                      double *percent);
int tl_option_count(const struct tl_arguments *arguments, const struct tl_given_option *option,
                    uint64_t *count);

#endif
