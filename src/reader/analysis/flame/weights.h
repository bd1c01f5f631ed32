/* What a capture's calls can be weighed by, and the tree for each. */
#ifndef TL_READER_ANALYSIS_FLAME_WEIGHTS_H
#define TL_READER_ANALYSIS_FLAME_WEIGHTS_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "reader/analysis/flame/flame.h"

enum tl_flame_weight {
    TL_FLAME_SAMPLES,     /* CPU time; or events, if the samples have no period */
    TL_FLAME_SPANS,       /* time on the stack; both counts are calls */
    TL_FLAME_BLOCKED,     /* time */
    TL_FLAME_ALLOCATIONS, /* bytes: native ones by stack, managed ones by type */
    TL_FLAME_WEIGHTS
};

/* The weights' names on the command line. Ends with NULL. */
extern const char *const tl_flame_weight_names[TL_FLAME_WEIGHTS + 1];

bool tl_flame_has_weight(const struct tl_capture *capture, enum tl_flame_weight weight);
/* Samples if there are enough, else spans, else any that the capture has, else samples. */
enum tl_flame_weight tl_flame_default_weight(const struct tl_capture *capture);
/* What to do to get that weight, as a sentence in lower case. */
const char *tl_flame_advice(enum tl_flame_weight weight);

/* Builds the top-down tree. The root's count is that of all events or calls. */
struct tl_flame tl_flame_of(const struct tl_capture *capture, const struct tl_selection *selection,
                            enum tl_flame_weight weight);

#endif
