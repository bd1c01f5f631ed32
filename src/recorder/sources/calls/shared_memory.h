/* Finds the file and offset behind an address, by which processes know a futex that they share. */
#ifndef TL_RECORDER_SOURCES_CALLS_SHARED_MEMORY_H
#define TL_RECORDER_SOURCES_CALLS_SHARED_MEMORY_H

#include "core/base/array.h"
#include "core/base/intern.h"

struct tl_shared_mapping {
    uint64_t address, size, file_offset;
    uint64_t device, inode;
};

/* One process's shared mappings, as last read. All zeros is a new one. */
struct tl_shared_mappings {
    TL_ARRAY(struct tl_shared_mapping) all;
    uint64_t read_ns, next_read_ns;
};

/* Numbers places for all processes. All zeros is a new one. */
struct tl_shared_places {
    struct tl_intern files, earlier_files; /* the second holds those that have not been used of late */
    uint32_t last_file;
    uint64_t now_ns; /* set it now and then */
};

/* The top bit is set in every place. Gives 0 if the memory is not known to be shared. */
uint64_t tl_shared_place_of(struct tl_shared_places *places, struct tl_shared_mappings *mappings,
                            uint32_t tid, uint64_t address);
void tl_shared_places_release(struct tl_shared_places *places);

#endif
