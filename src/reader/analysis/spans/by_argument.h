/* Groups the finished calls of each function by a value that `record --arg` kept. Times are ticks. */
#ifndef TL_READER_ANALYSIS_SPANS_BY_ARGUMENT_H
#define TL_READER_ANALYSIS_SPANS_BY_ARGUMENT_H

#include "core/base/histogram.h"
#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/tick/events.h"

enum { TL_MOST_ARGUMENT_GROUPS = 100000 };

struct tl_argument_group {
    uint32_t site;
    bool is_rest; /* it gathers all further values once the limit on groups is reached */
    enum tl_value_type type;
    uint32_t flags; /* TL_VALUE_IS_MISSING and TL_VALUE_IS_CUT */
    struct tl_bytes value;
    uint64_t total, max, max_start;
    struct tl_histogram durations;
};

typedef TL_ARRAY(struct tl_argument_group) tl_argument_groups;

/* `name` is the expression that was given to --arg. The groups come by falling total. */
tl_argument_groups tl_group_by_argument(const struct tl_capture *capture,
                                        const struct tl_selection *selection, const char *name);
void tl_argument_groups_release(tl_argument_groups *groups);

#endif
