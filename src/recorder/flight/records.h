/* A flight recorder's catalog, kept as the bytes of its records. */
#ifndef TL_RECORDER_FLIGHT_RECORDS_H
#define TL_RECORDER_FLIGHT_RECORDS_H

#include "core/base/map.h"
#include "core/format/tick/catalog.h"
#include "core/format/tick/writer.h"

/* All zeros is an empty one. */
struct tl_flight_records {
    struct tl_buffer bytes;
    size_t tidy_size; /* when replaced records were last removed */
};

void tl_flight_records_add(struct tl_flight_records *records, enum tl_record_kind kind, const void *record);

/* Removes the threads and processes in the set, with the counters of those processes. A process stays while
 * it has a thread. Afterwards the set is that of the processes with threads. */
void tl_flight_records_remove(struct tl_flight_records *records, struct tl_map *unneeded);

/* `needed` is a set of records. */
void tl_need_record(struct tl_map *needed, enum tl_record_kind kind, uint32_t id);
bool tl_has_record(const struct tl_map *set, enum tl_record_kind kind, uint32_t id);
/* Of the threads, processes, counters and stacks, writes just those that are needed and what they refer to.
 */
void tl_write_needed_records(struct tl_writer *writer, const struct tl_buffer *bytes, struct tl_map *needed);

#endif
