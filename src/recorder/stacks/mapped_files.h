/* The files that processes have mapped. The first ones and the latest ones are held open, so that they
 * outlive their names. */
#ifndef TL_RECORDER_STACKS_MAPPED_FILES_H
#define TL_RECORDER_STACKS_MAPPED_FILES_H

#include "code/plan/choices.h"
#include "core/base/intern.h"
#include "core/base/map.h"
#include "recorder/modules/module_file.h"
#include "recorder/stacks/stacks.h"

#include <sys/stat.h>

struct tl_mapped_file {
    struct tl_module_file disk; /* any thread may read its path; the rest is the unwinding thread's */
    char *build_id;
    bool is_agent;
    bool is_held_briefly; /* too many files are open already, so this one is let go after a while */

    /* The unwinding thread sets these before the symbolizer hears of the file. */
    bool is_loaded;
    struct tl_module *module; /* NULL if it cannot be read */
    char *fault;              /* then why */
    /* Only the symbolizer's thread uses these. */
    uint32_t capture_id;
    bool has_module_record, has_warned;
    struct tl_choices choices;
    struct tl_map twins_written; /* by function */
};

struct tl_mapped_files {
    TL_ARRAY(struct tl_mapped_file *) all;
    struct tl_intern by_identity;
};

/* `ns` is when the file was mapped. */
struct tl_mapped_file *tl_mapped_file_find(struct tl_mapped_files *files, uint32_t pid, uint64_t ns,
                                           const struct tl_mapping *mapping);
/* Opens the file as a module, the first time. NULL if that fails. */
struct tl_module *tl_mapped_file_load(struct tl_mapped_file *file);
void tl_mapped_files_release(struct tl_mapped_files *files);

/* A file's time as CLOCK_MONOTONIC had it; 0 if that was before the boot. It may be a few ms early. */
uint64_t tl_file_time_ns(struct timespec time);

#endif
