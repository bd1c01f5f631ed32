/* The spans and marks of a range, as boxes for a picture of some width. Times are ticks. */
#ifndef TL_READER_ANALYSIS_ZOOM_PICTURE_H
#define TL_READER_ANALYSIS_ZOOM_PICTURE_H

#include "core/capture/selection.h"
#include "reader/analysis/zoom/slow_calls.h"

/* A picture that would have more boxes than this lowers its resolution. */
enum { TL_MOST_BOXES = 50000 };

struct tl_picture_request {
    struct tl_selection selection;
    uint32_t width;        /* in pixels; not 0 */
    const uint32_t *sites; /* ids in ascending order, whose boxes get TL_BOX_MATCHES */
    size_t site_count;
    const struct tl_slow_calls *slow; /* the slow calls of the whole capture */
};

struct tl_thread_picture {
    uint32_t thread;
    struct tl_box_rows spans, marks;
};

struct tl_picture {
    TL_ARRAY(struct tl_thread_picture) threads; /* those that have boxes */
};

struct tl_picture tl_picture_of(const struct tl_capture *capture, const struct tl_picture_request *request);
void tl_picture_release(struct tl_picture *picture);

#endif
