/* The one way from code in another process to the file that holds it. The process may have another root, and
 * the file may have been renamed, deleted or replaced, so a path counts only if it leads to the right inode.
 * The file is then held open, and so outlives its name and its process. The planner, the unwinders and the
 * injector each use this on their own thread. Each opens modules of its own, since a tl_module is for one
 * thread at a time. */
#ifndef TL_RECORDER_MODULES_MODULE_FILE_H
#define TL_RECORDER_MODULES_MODULE_FILE_H

#include "code/symbols/module.h"
#include "recorder/system/maps.h"

#include <sys/stat.h>

struct tl_module_file {
    char *path;         /* what modules and messages call it */
    int descriptor;     /* -1 if the file was not found, or has been let go */
    int open_error;     /* the errno if the file was found but could not be opened; else 0 */
    char *lasting_path; /* where to open it again after tl_module_file_let_go; else NULL */
    struct stat status; /* as it was found */
};

/* Each of these three returns a file, found or not, which the caller releases. */
struct tl_module_file tl_module_file_of_mapping(uint32_t pid, const struct tl_mapping *mapping);
/* For a path that the process's loader has used, and the device and inode that stat gave the process. */
struct tl_module_file tl_module_file_of_path(uint32_t pid, const char *path, uint64_t device, uint64_t inode);
/* A copy of the recorder's own vDSO, which every 64-bit process shares. */
struct tl_module_file tl_module_file_of_vdso(void);
void tl_module_file_release(struct tl_module_file *file);

/* Closes the descriptor, for when they run short. From then on the file is lost if its name changes. */
void tl_module_file_let_go(struct tl_module_file *file);
/* Whether `status` is that of this file, and shows no change since it was found. */
bool tl_module_file_matches(const struct tl_module_file *file, const struct stat *status);
/* In hex; "" if it has none or is not held open. Free it with tl_free. */
char *tl_module_file_build_id(const struct tl_module_file *file);
/* Opens a new module, which does not depend on `file`. Fails if the file has changed since it was found. */
int tl_module_file_open(const struct tl_module_file *file, struct tl_module **module, struct tl_error *error);

/* Whether the kernel says that the mapped file has lost its name. */
bool tl_mapping_is_deleted(const struct tl_mapping *mapping);

#endif
