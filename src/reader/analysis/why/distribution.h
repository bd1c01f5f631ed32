/* Durations in a few bands, whose edges are round numbers of nanoseconds. */
#ifndef TL_READER_ANALYSIS_WHY_DISTRIBUTION_H
#define TL_READER_ANALYSIS_WHY_DISTRIBUTION_H

#include "core/base/histogram.h"
#include "core/capture/capture.h"

struct tl_band {
    uint64_t from_ns, until_ns, calls;
};

typedef TL_ARRAY(struct tl_band) tl_bands;

/* From the shortest to the longest, with no gap. `durations` are ticks. Release with TL_RELEASE. */
tl_bands tl_bands_of(const struct tl_capture *capture, const struct tl_histogram *durations);
/* Narrower bands, for a picture. */
tl_bands tl_fine_bands_of(const struct tl_capture *capture, const struct tl_histogram *durations);
/* The first bucket that counts in a band from `ns` on; TL_BUCKETS if there is none. */
uint32_t tl_first_bucket_from(const struct tl_capture *capture, uint64_t ns);

#endif
