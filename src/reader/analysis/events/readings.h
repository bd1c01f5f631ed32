/* Sums up what counters and values read over time. Numbers are long doubles, which hold every double and
 * every 64-bit integer exactly. */
#ifndef TL_READER_ANALYSIS_EVENTS_READINGS_H
#define TL_READER_ANALYSIS_EVENTS_READINGS_H

#include "core/base/buffer.h"
#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/tick/events.h"

/* The least and greatest reading. NaN counts only until a number comes. */
struct tl_extremes {
    bool known;
    long double min, max;
};

struct tl_counter_summary {
    const struct tl_counter_record *counter;
    uint64_t count; /* if 0, the figures are those of the initial value */
    struct tl_extremes extremes;
    long double last;
};

struct tl_counter_stats {
    TL_ARRAY(struct tl_counter_summary) counters; /* in the catalog's order */
};

/* Leaves out a counter with no selected reading, unless everything is selected. Release with TL_RELEASE. */
struct tl_counter_stats tl_counter_stats_of(const struct tl_capture *capture,
                                            const struct tl_selection *selection);

/* The readings with one name, id and type. Those of an argument or a result also share their function. */
struct tl_value_summary {
    uint32_t site, function; /* `function` is a site, or 0 */
    uint64_t id;
    enum tl_value_type type;
    bool is_array;
    uint64_t count;
    struct tl_extremes extremes; /* over all elements; unknown for strings */
    struct tl_buffer last;
    uint32_t last_flags;
};

struct tl_value_stats {
    TL_ARRAY(struct tl_value_summary) values; /* in the order of their first readings */
};

struct tl_value_stats tl_value_stats_of(const struct tl_capture *capture,
                                        const struct tl_selection *selection);
void tl_value_stats_release(struct tl_value_stats *stats);

/* Such as "u16". */
const char *tl_value_type_name(enum tl_value_type type);
/* How many numbers the data holds: none for a string, or a type that is not known. */
size_t tl_value_length(enum tl_value_type type, struct tl_bytes data);
long double tl_value_element(enum tl_value_type type, struct tl_bytes data, size_t index);

#endif
