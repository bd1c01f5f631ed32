#include "core/base/histogram.h"

#include "core/base/search.h"

uint64_t tl_bucket_middle(uint32_t bucket) {
    if (bucket < 128) return bucket;
    uint32_t shift = bucket / 64 - 1;
    return ((uint64_t)(bucket % 64 + 64) << shift) + ((uint64_t)1 << (shift - 1));
}

void tl_histogram_add(struct tl_histogram *histogram, uint32_t bucket, uint64_t count) {
    tl_map_set(&histogram->counts, bucket, tl_map_get(&histogram->counts, bucket) + count);
    histogram->count += count;
}

static uint64_t count_up_to(const struct tl_map *counts, uint32_t bucket) {
    uint64_t sum = 0;
    for (size_t i = 0; i < counts->capacity; i++)
        if (counts->entries[i].key <= bucket) sum += counts->entries[i].value;
    return sum;
}

uint64_t tl_histogram_at_rank(const struct tl_histogram *histogram, uint64_t rank) {
    size_t bucket = TL_FIRST_WHERE(i, TL_BUCKETS - 1, count_up_to(&histogram->counts, (uint32_t)i) >= rank);
    return tl_bucket_middle((uint32_t)bucket);
}

uint64_t tl_histogram_percentile(const struct tl_histogram *histogram, unsigned percent) {
    return tl_histogram_at_rank(histogram, (histogram->count * percent + 99) / 100);
}

void tl_histogram_release(struct tl_histogram *histogram) {
    tl_map_release(&histogram->counts);
    histogram->count = 0;
}
