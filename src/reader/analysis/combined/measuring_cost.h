/* The CPU time that recording has taken from the program's threads. */
#ifndef TL_READER_ANALYSIS_COMBINED_MEASURING_COST_H
#define TL_READER_ANALYSIS_COMBINED_MEASURING_COST_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

enum tl_cost_basis {
    TL_COST_UNKNOWN,  /* the cost is at least `ns` */
    TL_COST_SMALL,    /* too small for samples to measure: from `ns` to `most_ns` */
    TL_COST_MEASURED, /* about `ns` */
};

struct tl_measuring_cost {
    enum tl_cost_basis basis;
    uint64_t ns, most_ns;
    uint64_t meters_ns; /* the part that also counts as pauses */
};

/* `calls` is what tl_span_stats_of gives for the selection. */
struct tl_measuring_cost tl_measuring_cost_of(const struct tl_capture *capture,
                                              const struct tl_selection *selection, uint64_t calls);
/* Whether a runtime's adapter writes the counter to report its own cost, so that it is not the program's. */
bool tl_is_cost_counter(const struct tl_counter_record *counter);

#endif
