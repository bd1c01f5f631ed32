#include "cli/help/documents.h"
#include "core/base/memory.h"

#include <string.h>

static bool names_file(const char *placeholders) {
    static const char *const words[] = {"FILE", "BINARY", "OLD", "NEW", "DIR"};
    for (size_t i = 0; i < TL_COUNT(words); i++)
        if (strstr(placeholders, words[i])) return true;
    return false;
}

static void put_choices(FILE *out, const struct tl_command *command, const struct tl_option *option) {
    const char *choice = NULL;
    for (size_t i = 0; (choice = tl_choice(command, option, i)); i++)
        fprintf(out, "%s%s", i ? " " : "", choice);
}

static void put_command_names(FILE *out) {
    for (const struct tl_command *const *command = tl_commands; *command; command++)
        fprintf(out, "%s%s", command == tl_commands ? "" : " ", (*command)->name);
}

/* Bash cuts words at = @ and :, so the pieces that touch in the line are first joined again. Files are left
 * to readline, which knows how to quote them. */
static const char bash_driver[] =
    "_tickline() {\n"
    "    local line=${COMP_LINE:0:COMP_POINT} piece words=() starts=() i\n"
    "    for ((i = 0; i <= COMP_CWORD; i++)); do\n"
    "        piece=${COMP_WORDS[i]-}\n"
    "        if ((i == 0)) || [[ $line == [[:space:]]* ]]; then words+=('') starts+=(\"$i\"); fi\n"
    "        line=${line#\"${line%%[![:space:]]*}\"}\n"
    "        words[-1]+=${line:0:${#piece}}\n"
    "        line=${line:${#piece}}\n"
    "    done\n"
    "    local last=$((${#words[@]} - 1)) word=${words[-1]} options='' operands='' offer='' ended=''\n"
    "    local -A values=()\n"
    "    if ((last == 1)); then _tickline_describe ''; else _tickline_describe \"${words[1]}\"; fi\n"
    "    for ((i = 2; i < last; i++)); do\n"
    "        if [[ ! $ended && ${words[i]} == -?* ]]; then\n"
    "            if [[ ${words[i]} == -- ]]; then ended=1; elif [[ ${values[${words[i]}]+set} ]]; then\n"
    "                ((++i))\n"
    "            fi\n"
    "        elif [[ $operands == '<program>' ]]; then\n"
    "            break\n"
    "        fi\n"
    "    done\n"
    "    if ((i > last && last > 1)); then\n"
    "        offer=${values[${words[last - 1]}]}\n"
    "    elif ((i < last)); then\n"
    "        offer='<program>'\n"
    "    elif [[ ! $ended && $word == --*=* ]]; then\n"
    "        offer=${values[${word%%=*}]-} word=${word#*=}\n"
    "    elif [[ ! $ended && $word == -* ]]; then\n"
    "        offer=\"$options --help\"\n"
    "    else\n"
    "        offer=$operands\n"
    "    fi\n"
    "    COMPREPLY=()\n"
    "    if [[ $offer == '<program>' ]] && declare -F _command_offset >/dev/null; then\n"
    "        _command_offset \"${starts[i]}\"\n"
    "    elif [[ $offer == '<program>' && $i == \"$last\" && $word != */* ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
    "    elif [[ $offer == '<'* ]]; then\n"
    "        compopt -o default\n"
    "    else\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"$offer\" -- \"$word\")\n"
    "    fi\n"
    "}\n\n"
    "complete -F _tickline tickline\n";

static void put_bash_option(FILE *out, const struct tl_command *command, const struct tl_option *option) {
    fprintf(out, "        options+=' --%s'", option->name);
    if (option->argument) {
        fprintf(out, " values[--%s]='%s", option->name, names_file(option->argument) ? "<file>" : "");
        put_choices(out, command, option);
        fputc('\'', out);
        if (option->letter) fprintf(out, " values[-%c]=${values[--%s]}", option->letter, option->name);
    }
    fputc('\n', out);
}

void tl_write_bash_completion(FILE *out) {
    fputs("# Completion for tickline.\n\n_tickline_describe() {\n    case $1 in\n"
          "    '')\n        options=--version operands='",
          out);
    put_command_names(out);
    fputs("'\n        ;;\n", out);
    for (const struct tl_command *const *each = tl_commands; *each; each++) {
        const struct tl_command *command = *each;
        fprintf(out, "    %s)\n", command->name);
        for (const struct tl_option *option = command->options; option->id; option++)
            put_bash_option(out, command, option);
        fputs("        operands='", out);
        if (command == &tl_help_command) put_command_names(out);
        if (names_file(command->operands)) fputs("<file>", out);
        if (command->runs_program) fputs("<program>", out);
        fputs("'\n        ;;\n", out);
    }
    fprintf(out, "    esac\n}\n\n%s", bash_driver);
}

/* Within single quotes, as a field of a specification for _arguments or _describe. */
static void put_zsh_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (strchr("[]:\\", *text)) fputc('\\', out);
        if (*text == '\'') fputs("'\\'", out);
        fputc(*text, out);
    }
}

static void put_zsh_meaning(FILE *out, const struct tl_command *command, const struct tl_option *option) {
    fputc('[', out);
    put_zsh_text(out, option->help);
    fputc(']', out);
    if (option->argument) {
        fputc(':', out);
        put_zsh_text(out, option->argument);
        if (tl_choice(command, option, 0)) {
            fputs(":(", out);
            put_choices(out, command, option);
            fputc(')', out);
        } else {
            fputs(names_file(option->argument) ? ":_files" : ": ", out);
        }
    }
    fputs("' \\\n", out);
}

static void put_zsh_option(FILE *out, const struct tl_command *command, const struct tl_option *option) {
    const char *repeats = option->argument ? "*" : "";
    fprintf(out, "            '%s--%s%s", repeats, option->name, option->argument ? "=" : "");
    put_zsh_meaning(out, command, option);
    if (!option->letter) return;
    fprintf(out, "            '%s-%c%s", repeats, option->letter, option->argument ? "+" : "");
    put_zsh_meaning(out, command, option);
}

static const char *zsh_operands(const struct tl_command *command) {
    if (command == &tl_help_command) return "':command:_tickline_commands'";
    if (command->runs_program) return "'(-):program:_command_names -e' '*::argument:_normal'";
    if (names_file(command->operands)) return "'*:file:_files'";
    return "'*: : '";
}

void tl_write_zsh_completion(FILE *out) {
    fputs("#compdef tickline\n\n_tickline_commands() {\n    local -a known=(\n", out);
    for (const struct tl_command *const *command = tl_commands; *command; command++) {
        fprintf(out, "        '%s:", (*command)->name);
        put_zsh_text(out, (*command)->summary);
        fputs("'\n", out);
    }
    fputs("    )\n    _describe command known\n}\n\n_tickline() {\n"
          "    if ((CURRENT == 2)); then\n"
          "        _arguments '--help[list the commands]' '--version[show the version]' \\\n"
          "            ':command:_tickline_commands'\n"
          "        return\n    fi\n"
          "    shift words\n    ((CURRENT--))\n    case $words[1] in\n",
          out);
    for (const struct tl_command *const *command = tl_commands; *command; command++) {
        fprintf(out, "    %s)\n        _arguments -s -S \\\n", (*command)->name);
        for (const struct tl_option *option = (*command)->options; option->id; option++)
            put_zsh_option(out, *command, option);
        put_zsh_option(out, *command, &tl_help_option);
        fprintf(out, "            %s\n        ;;\n", zsh_operands(*command));
    }
    fputs("    esac\n}\n\n_tickline \"$@\"\n", out);
}
