/* Reads a process's mappings from /proc. */
#ifndef TL_RECORDER_SYSTEM_MAPS_H
#define TL_RECORDER_SYSTEM_MAPS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

/* One line of /proc/PID/maps, or what perf events tell of a new mapping. */
struct tl_mapping {
    uint64_t address, size, file_offset;
    uint64_t device, inode; /* 0 if anonymous */
    const char *path;       /* as the kernel names it */
};

struct tl_maps {
    FILE *file;
    bool is_code;   /* the latest is executable */
    bool is_frozen; /* it is private, and not writable */
    char line[2 * PATH_MAX];
};

/* It has none if they cannot be read. */
struct tl_maps tl_maps_open(uint32_t pid);
/* Call it until it returns false, which closes the file. The path is valid until the next call. */
bool tl_maps_next(struct tl_maps *maps, struct tl_mapping *mapping);

/* The first of these paths that leads to a regular file with that inode, or NULL. Frees the others. A device
 * of 0 stands for any. */
char *tl_choose_path(char **paths, size_t count, uint64_t device, uint64_t inode, struct stat *status);
/* A path to the file that is mapped there, though the process has another root or the file no name any more;
 * or NULL. Free with tl_free. */
char *tl_mapping_locate(uint32_t pid, const struct tl_mapping *mapping, struct stat *status);

#endif
