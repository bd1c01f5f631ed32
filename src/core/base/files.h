/* What every writer of files needs. Each returns a negative errno for a failure. */
#ifndef TL_CORE_BASE_FILES_H
#define TL_CORE_BASE_FILES_H

#include <stddef.h>

int tl_write_all(int fd, const void *bytes, size_t size);

/* TMPDIR, or /tmp. */
const char *tl_scratch_directory(void);
/* Returns the descriptor of a new file there that has no name. */
int tl_scratch_file(void);

#endif
