#include "cli/commands.h"
#include "output/text/terminal.h"

#include <errno.h>
#include <string.h>

const struct tl_command *const tl_commands[] = {
    &tl_record_command,  &tl_report_command, &tl_why_command,    &tl_view_command,
    &tl_diff_command,    &tl_list_command,   &tl_export_command, &tl_push_command,
    &tl_connect_command, &tl_doctor_command, &tl_help_command,   NULL,
};

static int dispatch(int argc, char **argv) {
    if (argc < 1) {
        tl_print_help(stderr);
        return TL_EXIT_USAGE;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("tickline " TL_VERSION);
        return 0;
    }
    bool help = strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0;
    const struct tl_command *command = help ? &tl_help_command : tl_find_command(argv[0]);
    return command ? tl_run_command(command, argc, argv) : TL_EXIT_USAGE;
}

int main(int argc, char **argv) {
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    tl_complain("cannot write to standard output: %s", strerror(errno));
    return status ? status : TL_EXIT_FAILURE;
}
