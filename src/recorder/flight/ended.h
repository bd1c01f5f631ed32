/* The threads and processes that have ended. A flight recorder keeps their records until nothing refers to
 * them. */
#ifndef TL_RECORDER_FLIGHT_ENDED_H
#define TL_RECORDER_FLIGHT_ENDED_H

#include "recorder/flight/records.h"
#include "recorder/flight/store.h"

struct tl_ended_member {
    enum tl_record_kind kind;
    uint32_t id;
    struct tl_time_range life; /* all its events lie within it */
};

/* All zeros is an empty one. */
struct tl_ended {
    TL_ARRAY(struct tl_ended_member) members;
    size_t kept; /* by the last sweep */
};

/* Whether enough have ended since the last sweep. */
bool tl_ended_wants_sweep(const struct tl_ended *ended);
/* Removes the records of those that ended before `horizon`, and that neither the store nor `needed` can refer
 * to. It adds to that set. */
void tl_ended_sweep(struct tl_ended *ended, struct tl_flight_records *records,
                    const struct tl_flight_store *store, uint64_t horizon, struct tl_map *needed);

#endif
