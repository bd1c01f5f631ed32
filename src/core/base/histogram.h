/* Counts of values in 64 buckets for each power of two, so a bucket's middle is within 0.8% of any value in
 * it. Values under 128 are exact. Captures store these bucket numbers. */
#ifndef TL_CORE_BASE_HISTOGRAM_H
#define TL_CORE_BASE_HISTOGRAM_H

#include "core/base/map.h"

enum { TL_BUCKETS = 59 * 64 };

static inline uint32_t tl_bucket_of(uint64_t value) {
    uint32_t shift = 57 - (uint32_t)__builtin_clzll(value | 64);
    return shift * 64 + (uint32_t)(value >> shift);
}

uint64_t tl_bucket_middle(uint32_t bucket);

/* All zeros is an empty one. */
struct tl_histogram {
    struct tl_map counts; /* by bucket */
    uint64_t count;
};

void tl_histogram_add(struct tl_histogram *histogram, uint32_t bucket, uint64_t count);
/* The value with `rank` values at or under it, counting from 1. */
uint64_t tl_histogram_at_rank(const struct tl_histogram *histogram, uint64_t rank);
/* The least value that `percent` of all values do not exceed; 0 if there are none. */
uint64_t tl_histogram_percentile(const struct tl_histogram *histogram, unsigned percent);
void tl_histogram_release(struct tl_histogram *histogram);

#endif
