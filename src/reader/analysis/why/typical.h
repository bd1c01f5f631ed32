/* What a link of a chain is compared with: the same link in some typical calls. */
#ifndef TL_READER_ANALYSIS_WHY_TYPICAL_H
#define TL_READER_ANALYSIS_WHY_TYPICAL_H

#include "reader/analysis/why/portions.h"

/* What some threads did in one link of the typical calls. It finds the links that follow as they are needed.
 */
struct tl_typical {
    struct tl_evidence evidence;
    tl_portions portions;
    bool has_portions;
    struct tl_map wakers; /* from a place and a thread to 1 more than an index into `later` */
    TL_ARRAY(struct tl_typical *) later;
};

/* The typical link, and the factor that turns its sums into the figures to expect. */
struct tl_baseline {
    struct tl_typical *typical;
    double scale;
};

/* The baseline that expects `ns` in all. */
struct tl_baseline tl_baseline_of(struct tl_typical *typical, uint64_t ns);

const tl_portions *tl_typical_portions(struct tl_evidence_source *source, struct tl_typical *typical);
/* What those did who kept this link waiting at one place: that thread, or all of them if it is 0. */
struct tl_typical *tl_typical_wakers(struct tl_evidence_source *source, struct tl_typical *typical,
                                     uint32_t place, uint32_t thread);
void tl_typical_release(struct tl_typical *typical);

#endif
