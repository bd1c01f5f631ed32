/* Reads a process's mappings from /proc. */
#ifndef TL_RECORDER_SYSTEM_MAPS_H
#define TL_RECORDER_SYSTEM_MAPS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* One line of /proc/PID/maps, or what perf events tell of a new mapping. */
struct tl_mapping {
    uint64_t address, size, file_offset;
    uint64_t device, inode; /* 0 if anonymous */
    const char *path;       /* as the kernel names it */
};

struct tl_maps {
    FILE *file;
    bool is_code; /* the latest is executable */
    bool is_shared;
    bool is_frozen; /* it is private, and not writable */
    char line[2 * PATH_MAX];
};

/* It has none if they cannot be read. */
struct tl_maps tl_maps_open(uint32_t pid);
/* Call it until it returns false, which closes the file. The path is valid until the next call. */
bool tl_maps_next(struct tl_maps *maps, struct tl_mapping *mapping);

#endif
