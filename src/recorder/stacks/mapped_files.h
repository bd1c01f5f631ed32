/* The files that processes have mapped. The first ones and the latest ones are held open, so that they
 * outlive their names. Any thread, without the sink's lock. */
#ifndef TL_RECORDER_STACKS_MAPPED_FILES_H
#define TL_RECORDER_STACKS_MAPPED_FILES_H

#include "code/plan/choices.h"
#include "core/base/intern.h"
#include "core/base/map.h"
#include "recorder/modules/module_file.h"
#include "recorder/stacks/stacks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

struct tl_mapped_file {
    struct tl_mapped_files *files;
    struct tl_module_file disk; /* any thread may read its path and its status; the rest is under `finding` */
    char *build_id;
    bool is_agent;
    bool is_held_briefly; /* too many files are open already, so this one is let go after a while */

    /* tl_mapped_file_load sets these once. */
    atomic_bool is_loaded;
    struct tl_module *module; /* NULL if it cannot be read */
    char *fault;              /* then why */
    /* These are under `naming`, as are the parts of the module that are read on demand. */
    uint32_t capture_id;
    bool has_module_record, has_warned;
    struct tl_choices choices;
    struct tl_map twins_written; /* by function */
};

/* A recording has one table, so that samples, waits and allocations read each file once. */
struct tl_mapped_files {
    /* Lock order: none is taken under `finding`, and only the sink's under `naming`. */
    pthread_mutex_t finding, naming;
    TL_ARRAY(struct tl_mapped_file *) all;
    struct tl_intern by_identity;
};

struct tl_mapped_files *tl_mapped_files_new(void);
/* `ns` is when the file was mapped. */
struct tl_mapped_file *tl_mapped_file_find(struct tl_mapped_files *files, uint32_t pid, uint64_t ns,
                                           const struct tl_mapping *mapping);
/* Opens the file as a module, the first time. NULL if that fails. */
struct tl_module *tl_mapped_file_load(struct tl_mapped_file *file);
void tl_mapped_files_free(struct tl_mapped_files *files);

/* A file's time as CLOCK_MONOTONIC had it; 0 if that was before the boot. It may be a few ms early. */
uint64_t tl_file_time_ns(struct timespec time);

#endif
