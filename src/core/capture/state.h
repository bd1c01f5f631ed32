/* The private state of an open capture. */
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
    struct tl_map places;    /* by record kind and id: index + 1, unless that equals the id */
    TL_ARRAY(void *) blocks; /* which hold the catalog's text */
    struct tl_clock_point elapsed;
    uint64_t length;
    struct tl_progress_record progress[TL_SOURCE_KINDS];
    unsigned sources; /* a bit for each valid entry of `progress` */
};

/* Fills `chunks` from the file's index, or by scanning the file if the index is missing or damaged. */
void tl_capture_find_chunks(struct tl_capture *capture);
void tl_capture_load_catalog(struct tl_capture *capture);
void tl_capture_release_catalog(struct tl_capture *capture);

#endif
