/* A file that is being written. An earlier file of that name stays until the new one is published. Until then
 * the new one has no name, where the file system allows, so not even a kill leaves it behind. Allocates
 * nothing. */
#ifndef TL_CORE_BASE_REPLACE_H
#define TL_CORE_BASE_REPLACE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* Only its owner may read a capture, since it holds command lines and the values of arguments. */
enum { TL_CAPTURE_MODE = 0600 };

struct tl_output {
    int fd;
    int folder;              /* -1 for a device or FIFO, which is written directly */
    char name[NAME_MAX + 1]; /* in the folder, with links followed */
    char temporary[48];      /* its name until it is published, or "" */
};

#define TL_NO_OUTPUT ((struct tl_output){.fd = -1, .folder = -1})

/* These functions return 0 or a negative errno. The file's permissions are `mode`, less the umask and less
 * those that an earlier file of that name lacks. */
int tl_output_open(struct tl_output *output, const char *path, mode_t mode);
/* Reserves the name until the output is closed. -EBUSY if another process has done so. */
int tl_output_claim(const struct tl_output *output);
/* Renames an earlier file that is not empty to NAME.old. */
int tl_output_keep_earlier(const struct tl_output *output);
int tl_output_publish(struct tl_output *output);
/* Closes the file, and removes it unless it was published. The claim stays. */
int tl_output_close_file(struct tl_output *output);
/* The same, and gives up the claim. */
int tl_output_close(struct tl_output *output);

/* Whether a published file has since been deleted. */
bool tl_output_is_gone(const struct tl_output *output);

#endif
