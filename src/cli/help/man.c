#include "cli/help/documents.h"

/* Writes text that roff shows as it stands, so that it can be pasted into a shell. */
static void put(FILE *out, const char *before, const char *text, const char *after) {
    fprintf(out, "%s\\&", before);
    for (; *text; text++) {
        switch (*text) {
        case '\\': fputs("\\e", out); break;
        case '-': fputs("\\-", out); break;
        case '\'': fputs("\\(aq", out); break;
        case '`': fputs("\\(ga", out); break;
        case '^': fputs("\\(ha", out); break;
        case '~': fputs("\\(ti", out); break;
        default: fputc(*text, out);
        }
    }
    fputs(after, out);
}

static void put_title(FILE *out, const char *dash, const char *name, const char *summary) {
    fprintf(out, ".TH tickline%s%s 1 \"\" \"tickline " TL_VERSION "\" \"tickline manual\"\n.nh\n.ad l\n",
            dash, name);
    fprintf(out, ".SH NAME\ntickline%s%s \\- ", dash, name);
    put(out, "", summary, "\n");
}

static void put_option(FILE *out, const struct tl_command *command, const struct tl_option *option) {
    fputs(".TP\n", out);
    if (option->letter) fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
    put(out, "\\fB\\-\\-", option->name, "\\fR");
    if (option->argument) put(out, " \\fI", option->argument, "\\fR");
    put(out, "\n", option->help, "\n");
    if (!tl_choice(command, option, 0)) return;
    fputs(".br\nValues:", out);
    const char *choice = NULL;
    for (size_t i = 0; (choice = tl_choice(command, option, i)); i++)
        put(out, i ? ", \\fB" : " \\fB", choice, "\\fR");
    fputc('\n', out);
}

static void put_example(FILE *out, const struct tl_example *example) {
    put(out, ".TP\n\\fB", example->line, "\\fR\n");
    put(out, "", example->help, "\n");
}

void tl_write_command_page(FILE *out, const struct tl_command *command) {
    put_title(out, "\\-", command->name, command->summary);
    fprintf(out, ".SH SYNOPSIS\n\\fBtickline %s\\fR [\\fIOPTIONS\\fR]", command->name);
    put(out, " ", command->operands, "\n");
    put(out, ".SH DESCRIPTION\n", command->summary, ".\n.SH OPTIONS\n");
    for (const struct tl_option *option = command->options; option->id; option++)
        put_option(out, command, option);
    put_option(out, command, &tl_help_option);
    fputs(".SH EXAMPLES\n", out);
    for (const struct tl_example *example = command->examples; example->line; example++)
        put_example(out, example);
    fputs(".SH SEE ALSO\n.BR tickline (1)\n", out);
}

void tl_write_overview_page(FILE *out) {
    put_title(out, "", "", "a profiler for Linux programs");
    fputs(".SH SYNOPSIS\n\\fBtickline\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.br\n"
          "\\fBtickline \\-\\-version\\fR\n"
          ".SH DESCRIPTION\n" TL_SUMMARY "\n.PP\n"
          "A command that reads a capture takes \\fI" TL_DEFAULT_CAPTURE "\\fR unless given a \\fIFILE\\fR,\n"
          "which may also be from Sysprof or easy_profiler.\n"
          "A \\fITIME\\fR is written as 250us, 16ms or 2s.\n"
          "Results go to standard output, progress and warnings to standard error.\n"
          ".SH COMMANDS\n",
          out);
    for (const struct tl_command *const *command = tl_commands; *command; command++) {
        fprintf(out, ".TP\n.BR tickline\\-%s (1)\n", (*command)->name);
        put(out, "", (*command)->summary, "\n");
    }
    fputs(".SH EXIT STATUS\n"
          "0 for success, 1 for a failure or a failed gate, 2 for a wrong call.\n"
          "\\fBrecord\\fR ends with the status of the program: 128 + N for signal N,\n"
          "125 if recording itself fails, and 126 or 127 if the program cannot start.\n"
          ".SH EXAMPLES\n",
          out);
    for (const struct tl_command *const *command = tl_commands; *command; command++)
        put_example(out, (*command)->examples);
    fputs(".SH SEE ALSO\nThe guides in \\fIshare/doc/tickline\\fR, under the prefix of the installation.\n",
          out);
}
