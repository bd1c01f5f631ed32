#include "reader/analysis/why/distribution.h"

#include "core/base/search.h"

enum { MOST_BANDS = 10, MOST_FINE_BANDS = 64, DECADES = 19 };

uint32_t tl_first_bucket_from(const struct tl_capture *capture, uint64_t ns) {
    return (uint32_t)TL_FIRST_WHERE(i, TL_BUCKETS,
                                    tl_capture_ns(capture, tl_bucket_middle((uint32_t)i)) >= ns);
}

/* `steps` are the edges within a decade, in tenths, and end with 100. */
static tl_bands cut(const struct tl_capture *capture, const struct tl_histogram *durations,
                    const unsigned *steps) {
    tl_bands bands = {0};
    uint64_t from = 0;
    uint64_t left = durations->count;
    uint32_t bucket = 0;
    uint64_t tenth = 1;
    for (int decade = 1; decade < DECADES && left; decade++, tenth *= 10) {
        for (const unsigned *step = steps; *step < 100 && left; step++) {
            struct tl_band band = {from, *step * tenth, 0};
            for (uint32_t end = tl_first_bucket_from(capture, band.until_ns); bucket < end; bucket++)
                band.calls += tl_map_get(&durations->counts, bucket);
            if (band.calls || bands.count) TL_PUSH(&bands, band);
            left -= band.calls;
            from = band.until_ns;
        }
    }
    return bands;
}

/* The finest first. */
static const unsigned scales[][21] = {
    {10, 11, 12, 14, 16, 18, 20, 22, 25, 28, 32, 36, 40, 45, 50, 56, 63, 70, 80, 90, 100},
    {10, 13, 16, 20, 25, 32, 40, 50, 63, 80, 100},
    {10, 15, 20, 30, 40, 50, 70, 100},
    {10, 20, 50, 100},
    {10, 30, 100},
    {10, 100}};
enum { FIRST_ROUND_SCALE = 2 };

static tl_bands cut_to_fit(const struct tl_capture *capture, const struct tl_histogram *durations,
                           size_t first_scale, size_t most_bands) {
    for (size_t i = first_scale;; i++) {
        tl_bands bands = cut(capture, durations, scales[i]);
        if (bands.count <= most_bands || i + 1 == TL_COUNT(scales)) return bands;
        TL_RELEASE(&bands);
    }
}

tl_bands tl_bands_of(const struct tl_capture *capture, const struct tl_histogram *durations) {
    return cut_to_fit(capture, durations, FIRST_ROUND_SCALE, MOST_BANDS);
}

tl_bands tl_fine_bands_of(const struct tl_capture *capture, const struct tl_histogram *durations) {
    return cut_to_fit(capture, durations, 0, MOST_FINE_BANDS);
}
