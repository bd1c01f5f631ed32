/* Follows files that a program appends to, and notes when they grow: nothing else dates the lines of a perf
 * map. That takes a thread of its own, as their reader may spend seconds on one library's symbols. */
#ifndef TL_RECORDER_STACKS_GROWING_FILES_H
#define TL_RECORDER_STACKS_GROWING_FILES_H

#include "core/base/buffer.h"

#include <stdbool.h>

struct tl_growing_files;
struct tl_growing_file;

/* Some bytes arrived between these two looks at the file. */
struct tl_arrival {
    uint64_t earliest_ns, latest_ns;
};

struct tl_growing_files *tl_growing_files_new(void);
/* Call it once each file is closed. */
void tl_growing_files_free(struct tl_growing_files *files);

/* `path` is as the process sees it, and need not exist yet. A file from before `born_ns` is not that
 * process's. */
struct tl_growing_file *tl_growing_file_open(struct tl_growing_files *files, uint32_t pid, uint64_t born_ns,
                                             const char *path);
/* Lets `tl_growing_file_read` go up to the file's present end. NULL, or why it cannot be followed. */
const char *tl_growing_file_catch_up(struct tl_growing_file *file);
/* Appends the next block. False if there is none. */
bool tl_growing_file_read(struct tl_growing_file *file, struct tl_buffer *bytes, struct tl_arrival *arrival);
void tl_growing_file_close(struct tl_growing_file *file);

#endif
