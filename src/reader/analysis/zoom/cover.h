/* Goes through a range of a capture, a thread at a time: by the coarsest digests that are short enough, and
 * by decoding where there are none. Times are ticks. */
#ifndef TL_READER_ANALYSIS_ZOOM_COVER_H
#define TL_READER_ANALYSIS_ZOOM_COVER_H

#include "core/format/tick/span_digest.h"
#include "reader/analysis/zoom/stays.h"

/* Stays and digests are lent to the callbacks in the order in which they end. A digest may reach past the
 * range. */
struct tl_cover {
    const struct tl_selection *selection;
    uint64_t digest_limit; /* only shorter digests are used */
    void *context;
    void (*take_stay)(void *context, const struct tl_stay *stay);
    void (*take_digest)(void *context, const struct tl_digest *digest);
    void (*end_thread)(void *context, uint32_t thread); /* may be NULL */
};

void tl_cover_spans(const struct tl_capture *capture, const struct tl_cover *cover);

#endif
