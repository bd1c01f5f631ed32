#include "recorder/flight/ended.h"

enum { LEAST_SWEPT = 256 };

bool tl_ended_wants_sweep(const struct tl_ended *ended) {
    return ended->members.count > ended->kept + ended->kept / 4 + LEAST_SWEPT;
}

void tl_ended_sweep(struct tl_ended *ended, struct tl_flight_records *records,
                    const struct tl_flight_store *store, uint64_t horizon, struct tl_map *needed) {
    struct tl_time_ranges windows = tl_flight_store_ranges(store, UINT64_MAX);
    struct tl_map unneeded = {0};
    TL_EACH (chunk, &store->chunks) tl_need_record(needed, TL_RECORD_THREAD, (*chunk)->entry.thread);
    TL_EACH (member, &ended->members) {
        if (member->life.until >= horizon ||
            tl_time_ranges_find(&windows, member->life.since, member->life.until))
            tl_need_record(needed, member->kind, member->id);
        if (!tl_has_record(needed, member->kind, member->id))
            tl_need_record(&unneeded, member->kind, member->id);
    }
    tl_flight_records_remove(records, &unneeded);
    ended->kept = 0;
    TL_EACH (member, &ended->members)
        if (tl_has_record(needed, member->kind, member->id) ||
            tl_has_record(&unneeded, member->kind, member->id))
            ended->members.items[ended->kept++] = *member;
    ended->members.count = ended->kept;
    tl_map_release(&unneeded);
    TL_RELEASE(&windows);
}
