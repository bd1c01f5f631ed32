/* Reads an easy_profiler file through a small window, checking each record. */
#ifndef TL_READER_IMPORT_PROF_SOURCE_H
#define TL_READER_IMPORT_PROF_SOURCE_H

#include "core/base/array.h"
#include "core/format/prof/file.h"

struct tl_prof_source {
    int fd;
    uint64_t offset; /* of the next read; may be set */
    /* Why reading has stopped: the file ended, or a size in it was wrong. Every read then fails. */
    enum { TL_PROF_READING, TL_PROF_CUT_OFF, TL_PROF_DERAILED } state;
    int error; /* an errno, if the system failed to read */
    uint64_t damaged_parts;

    struct tl_prof_header header;
    TL_ARRAY(struct tl_prof_descriptor) descriptors; /* an empty or damaged one has no name */

    uint64_t window_offset;
    struct tl_buffer window;
};

void tl_prof_source_release(struct tl_prof_source *source);

/* What these return lasts until the next read. */
struct tl_cursor tl_prof_peek(struct tl_prof_source *source, size_t at_most);
struct tl_cursor tl_prof_read_sized(struct tl_prof_source *source);
uint64_t tl_prof_read_uint(struct tl_prof_source *source, size_t size);

void tl_prof_read_descriptors(struct tl_prof_source *source);
/* False if the record is unusable; `state` says whether reading can go on. */
bool tl_prof_read_record(struct tl_prof_source *source, struct tl_prof_record *record);
bool tl_prof_read_switch(struct tl_prof_source *source, struct tl_prof_switch *wait);
bool tl_prof_read_bookmark(struct tl_prof_source *source, struct tl_prof_bookmark *bookmark);
void tl_prof_read_signature(struct tl_prof_source *source);

#endif
