/* The modules that agents have named, each read once however many processes load it. */
#ifndef TL_RECORDER_HOOKS_HOOKED_FILES_H
#define TL_RECORDER_HOOKS_HOOKED_FILES_H

#include "code/plan/wishes.h"
#include "core/base/intern.h"
#include "core/protocol/mailbox.h"
#include "recorder/modules/module_file.h"

#include <sys/stat.h>

struct tl_hooked_file {
    char *loaded_as;
    struct tl_planner *planner; /* NULL if the file cannot be read */
    char *fault;                /* then why */
    uint32_t pins;              /* how often the injector has changed its survey */
    bool has_wishes;
    struct tl_module_file disk;
    bool is_held_briefly; /* too many files are open already, so the module closes its files after planning */
    tl_wishes wishes;     /* the same in every process */
    uint32_t capture_id;  /* only the main thread uses it; 0 until written */
};

struct tl_hooked_files {
    TL_ARRAY(struct tl_hooked_file *) all;
    struct tl_intern by_identity;
};

struct tl_hooked_file *tl_hooked_file_find(struct tl_hooked_files *files, uint32_t pid,
                                           const struct tl_request_module *module, const char *path);
void tl_hooked_files_release(struct tl_hooked_files *files);

#endif
