/* The modules that agents have named, each read once however many processes load it. */
#ifndef TL_RECORDER_HOOKS_FILES_H
#define TL_RECORDER_HOOKS_FILES_H

#include "code/plan/wishes.h"
#include "core/base/intern.h"
#include "core/protocol/mailbox.h"

#include <sys/stat.h>

struct tl_hooked_file {
    char *loaded_as;
    struct tl_planner *planner; /* NULL if the file cannot be read */
    char *fault;                /* then why */
    uint32_t pins;              /* how often its survey has been changed */
    bool has_wishes;
    /* Of one that is not to be held open: a path that outlasts the process, and what that led to. Else NULL.
     */
    char *lasting_path;
    struct stat status;
    tl_wishes wishes;    /* the same in every process */
    uint32_t capture_id; /* the writer's thread's; 0 until written */
};

struct tl_hooked_files {
    TL_ARRAY(struct tl_hooked_file *) all;
    struct tl_intern by_identity;
};

struct tl_hooked_file *tl_hooked_file_find(struct tl_hooked_files *files, uint32_t pid,
                                           const struct tl_request_module *module, const char *path);
/* For its sources, if it is not held open. NULL if it has changed. Close it with tl_module_close. */
struct tl_module *tl_hooked_file_reopen(const struct tl_hooked_file *file);
void tl_hooked_files_release(struct tl_hooked_files *files);

#endif
