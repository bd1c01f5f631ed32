/* The chunks that a flight recorder holds in memory: the recent ones, and those in a window around something
 * of note. Times are ticks. */
#ifndef TL_RECORDER_FLIGHT_STORE_H
#define TL_RECORDER_FLIGHT_STORE_H

#include "core/format/tick/chunk.h"
#include "core/totals/run_totals.h"

#include <stdalign.h>

enum {
    TL_RECENT_BYTES = 128 << 20,
    TL_WINDOW_BYTES = 128 << 20, /* of all windows together */
    TL_WINDOWS_A_CAUSE = 32,
};

struct tl_held_chunk {
    struct tl_chunk_entry entry;
    uint32_t holders;
    bool is_open; /* its thread's latest, and it left spans open: it stands for the time since then too */
    alignas(8) uint8_t payload[];
};

struct tl_kept_window {
    struct tl_time_range range;
    uint32_t cause;
    double rank; /* the lowest gives way first */
};

/* All zeros is an empty one. */
struct tl_flight_store {
    TL_ARRAY(struct tl_held_chunk *) chunks; /* as they came */
    struct tl_map open;                      /* by thread, the chunk that is open */
    TL_ARRAY(struct tl_kept_window) windows;
    uint64_t whole_since; /* nothing that ends from then on has been dropped */
    bool overflowed;      /* chunks were dropped before their time */
};

void tl_flight_store_add(struct tl_flight_store *store, const struct tl_chunk_entry *entry,
                         const void *payload, bool leaves_spans_open);
/* False if its cause has enough windows, all of a higher rank. */
bool tl_flight_store_add_window(struct tl_flight_store *store, struct tl_kept_window window);
/* Drops what ends before `horizon` and lies in no window, and whatever else the limits require. */
void tl_flight_store_expire(struct tl_flight_store *store, uint64_t horizon);
/* What the windows cover before `now`. */
struct tl_time_ranges tl_flight_store_ranges(const struct tl_flight_store *store, uint64_t now);
void tl_flight_store_release(struct tl_flight_store *store);

bool tl_held_chunk_overlaps(const struct tl_held_chunk *chunk, const struct tl_time_ranges *ranges);
void tl_held_chunk_let_go(struct tl_held_chunk *chunk);

#endif
