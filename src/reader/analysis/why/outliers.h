/* The calls and frames that are worth a first look. */
#ifndef TL_READER_ANALYSIS_WHY_OUTLIERS_H
#define TL_READER_ANALYSIS_WHY_OUTLIERS_H

#include "reader/analysis/why/calls.h"

struct tl_outlier {
    uint32_t site, thread;
    bool is_frame;
    uint64_t start_ns, duration_ns, p50_ns;
};

typedef TL_ARRAY(struct tl_outlier) tl_outliers;

/* Each site's worst call and each series' worst frames; where sites are few, several calls of each. Those
 * that exceed their median by the most time come first, and of nested calls that are about as long only one
 * is listed. Release with TL_RELEASE. */
tl_outliers tl_outliers_of(const struct tl_capture *capture, const struct tl_selection *selection,
                           size_t wanted);

#endif
