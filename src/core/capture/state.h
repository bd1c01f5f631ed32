/* The inside of a capture. */
#ifndef TL_CORE_CAPTURE_STATE_H
#define TL_CORE_CAPTURE_STATE_H

#include "core/base/map.h"
#include "core/capture/capture.h"
#include "core/capture/chunk_reader.h"

struct tl_capture {
    int fd;
    uint64_t size;
    struct tl_file_header header;
    bool cut_off;
    uint64_t damaged_parts; /* besides the chunks that are marked so */
    /* Ordered by kind, then by thread, then as in the file. */
    TL_ARRAY(struct tl_chunk) chunks;

    struct tl_catalog catalog;
    struct tl_map places; /* from a record's kind and id to 1 more than its index, where that is not its id */
    TL_ARRAY(void *) blocks; /* which hold the catalog's text */
    struct tl_clock_point elapsed;
    uint64_t length;
    struct tl_progress_record progress[TL_SOURCE_KINDS];
    unsigned sources; /* a bit for each of those that it has */
};

/* Fills `chunks` from the index, or if that will not do, by going through the file. */
void tl_capture_find_chunks(struct tl_capture *capture);
void tl_capture_load_catalog(struct tl_capture *capture);
void tl_capture_release_catalog(struct tl_capture *capture);

#endif
