/* What else was recorded about one call: its values, and how its process's counters moved. */
#ifndef TL_READER_ANALYSIS_WHY_SURROUNDINGS_H
#define TL_READER_ANALYSIS_WHY_SURROUNDINGS_H

#include "core/base/buffer.h"
#include "core/format/tick/events.h"
#include "core/format/tick/polled_counters.h"
#include "reader/analysis/why/calls.h"

struct tl_call_value {
    const char *name; /* lives as long as the capture */
    enum tl_value_type type;
    uint32_t flags;
    struct tl_buffer data;
};

typedef TL_ARRAY(struct tl_call_value) tl_call_values;

static inline bool tl_is_argument_or_result(const struct tl_call_value *value) {
    return value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT);
}

/* The call's arguments, result, costs and name, and the last reading of the first few values set during
 * it. `index` may be NULL. */
tl_call_values tl_call_values_of(const struct tl_capture *capture, struct tl_event_index *index,
                                 const struct tl_finished_call *call);
/* The same for a span that may have been open for very long, and so of its beginning only. It may be all
 * zeros. */
tl_call_values tl_open_span_values(const struct tl_capture *capture, struct tl_event_index *index,
                                   const struct tl_finished_call *span);
void tl_call_values_release(tl_call_values *values);

/* By how much each polled total grew between the polls around the call, in all threads of its process. All
 * zeros for a call that is too short for polls to tell. */
struct tl_polled_growth {
    uint64_t of[TL_POLLED_KINDS];
};

struct tl_polled_growth tl_polled_growth_of(const struct tl_capture *capture,
                                            const struct tl_finished_call *call);
/* The same between the polls around any two times, however close. */
struct tl_polled_growth tl_polled_growth_between(const struct tl_capture *capture, uint32_t thread,
                                                 uint64_t start, uint64_t end);

#endif
