/* The calls of a capture that took far longer than others of their site. A finished call or a mark stands out
 * if it took at least 10 microseconds, 20 times its site's geometric mean and 4 times its arithmetic mean,
 * not counting the profiler's own pauses. Of those, each site's longest is slow. So are the 20 longest of the
 * rest, taking at most four from a site. */
#ifndef TL_READER_ANALYSIS_ZOOM_SLOW_CALLS_H
#define TL_READER_ANALYSIS_ZOOM_SLOW_CALLS_H

#include "core/capture/capture.h"
#include "core/format/tick/span_digest.h"

/* The depth of a slow mark. */
#define TL_MARK_DEPTH UINT32_MAX

struct tl_slow_call {
    struct tl_placed_call call;
    uint32_t site;
};

/* By thread, and then by start. */
struct tl_slow_calls {
    struct tl_slow_call *items;
    size_t count, capacity;
};

/* Reads the coarsest digests, and decodes what they leave out. */
struct tl_slow_calls *tl_slow_calls_new(const struct tl_capture *capture);
void tl_slow_calls_free(struct tl_slow_calls *slow);

#endif
