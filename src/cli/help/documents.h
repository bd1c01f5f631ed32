/* The man pages and the shells' completion, written from the descriptions of the commands. */
#ifndef TL_CLI_HELP_DOCUMENTS_H
#define TL_CLI_HELP_DOCUMENTS_H

#include "cli/commands.h"

void tl_write_overview_page(FILE *out);
void tl_write_command_page(FILE *out, const struct tl_command *command);
void tl_write_bash_completion(FILE *out);
void tl_write_zsh_completion(FILE *out);

#endif
