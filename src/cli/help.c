#include "cli/help/documents.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "output/text/terminal.h"

#include <errno.h>
#include <string.h>

enum { WRITE = 1 };

void tl_print_help(FILE *out) {
    fputs("Usage: tickline COMMAND [OPTIONS]\n\n" TL_SUMMARY "\n\nCommands:\n", out);
    for (const struct tl_command *const *command = tl_commands; *command; command++)
        fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\n'tickline help COMMAND' gives a command's options and examples; 'tickline --version' the "
          "version.\n",
          out);
}

/* With no `write`, the page of `command`. Frees `path`. */
static bool write_file(char *path, void (*write)(FILE *out), const struct tl_command *command) {
    FILE *out = fopen(path, "we");
    bool written = false;
    if (out) {
        if (write)
            write(out);
        else
            tl_write_command_page(out, command);
        written = !ferror(out);
        if (fclose(out)) written = false;
    }
    if (!written) tl_complain("cannot write %s: %s", path, strerror(errno));
    tl_free(path);
    return written;
}

static bool write_documents(const char *folder) {
    for (const struct tl_command *const *command = tl_commands; *command; command++)
        if (!write_file(tl_format("%s/tickline-%s.1", folder, (*command)->name), NULL, *command))
            return false;
    return write_file(tl_format("%s/tickline.1", folder), tl_write_overview_page, NULL) &&
           write_file(tl_format("%s/tickline.bash", folder), tl_write_bash_completion, NULL) &&
           write_file(tl_format("%s/_tickline", folder), tl_write_zsh_completion, NULL);
}

static int run(struct tl_arguments *arguments) {
    const char *folder = NULL;
    for (const struct tl_given_option *option = arguments->options; option->id; option++)
        folder = option->value;
    if (folder && !*folder) return tl_usage_error(arguments->command, "--write needs a value: DIR");
    if (folder && arguments->operand_count)
        return tl_usage_error(arguments->command, "--write takes no COMMAND: it describes them all");
    if (folder) return write_documents(folder) ? 0 : TL_EXIT_FAILURE;
    if (!arguments->operand_count) {
        tl_print_help(stdout);
        return 0;
    }
    const struct tl_command *command = tl_find_command(arguments->operands[0]);
    if (!command) return TL_EXIT_USAGE;
    tl_print_command_help(command);
    return 0;
}

static const struct tl_option options[] = {
    {WRITE, "write", 0, "DIR", "write the man pages, and completion for bash and zsh, into this folder"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline help record", "the options of record, with examples"},
    {"tickline help --write .", "tickline.1, a page for each command, tickline.bash and _tickline"},
    {0},
};

const struct tl_command tl_help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "List the commands, or show the options and examples of one",
    .options = options,
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
