/* Reads one side of a comparison: a capture, or a folder with a capture for each run. */
#ifndef TL_READER_ANALYSIS_DIFF_RUN_FILES_H
#define TL_READER_ANALYSIS_DIFF_RUN_FILES_H

#include "reader/analysis/diff/run.h"

/* Set `selection`, and zero the rest. The caller releases the runs, also after a failure. */
struct tl_run_files {
    struct tl_selection selection; /* of every capture */
    tl_diff_runs runs;
    bool has_bad_entry; /* the failure is about one of a folder's entries */
};

int tl_run_files_read(struct tl_run_files *files, const char *path, struct tl_error *error);

#endif
