/* Where the intact parts of an easy_profiler file lie, as a first pass over it finds them. */
#ifndef TL_READER_IMPORT_PROF_LAYOUT_H
#define TL_READER_IMPORT_PROF_LAYOUT_H

#include "reader/import/prof/source.h"

struct tl_prof_list {
    uint64_t offset;
    uint32_t count;
};

/* As many of a thread's records as are held in memory at once. */
struct tl_prof_page {
    struct tl_prof_list records;
    uint64_t latest_end; /* the latest end of the blocks in earlier pages */
};

struct tl_prof_thread {
    uint64_t tid;
    char *name;
    struct tl_prof_list switches;
    TL_ARRAY(struct tl_prof_page) pages;
    bool is_whole;
};

struct tl_prof_layout {
    TL_ARRAY(struct tl_prof_thread) threads;
    struct tl_prof_list bookmarks;
    uint64_t records;
    uint64_t earliest; /* the earliest time of any record, in the file's ticks */
    uint64_t start_ns; /* no time in the file is before it */
    bool cut_off;
    uint64_t damaged_parts;
};

/* Reads from the first thread on. Afterwards the source can read any of the lists again. */
void tl_prof_find_layout(struct tl_prof_source *source, struct tl_prof_layout *layout);
void tl_prof_layout_release(struct tl_prof_layout *layout);

/* Raises `so_far` to a block's end. An end after the capture's is ignored: the program may have chosen it, so
 * it says nothing of order. */
static inline uint64_t tl_prof_latest_end(const struct tl_prof_header *header, uint64_t so_far,
                                          uint64_t end) {
    return end > so_far && end <= header->end ? end : so_far;
}

#endif
