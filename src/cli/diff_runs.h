/* Reads one side of a comparison: a capture, or a folder with one for each run. */
#ifndef TL_CLI_DIFF_RUNS_H
#define TL_CLI_DIFF_RUNS_H

#include "cli/commands.h"
#include "reader/analysis/diff/run.h"

/* Adds to `runs`. Returns 0, or says what is wrong and returns the exit status. */
int tl_read_runs(const struct tl_arguments *arguments, const char *path, tl_diff_runs *runs);

#endif
