/* All that one save of a flight recorder writes. It shares nothing that changes, so another thread can write
 * it while the recording goes on. */
#ifndef TL_RECORDER_FLIGHT_SAVE_H
#define TL_RECORDER_FLIGHT_SAVE_H

#include "core/format/tick/writer.h"
#include "recorder/flight/store.h"

/* Losses and gaps are held like chunks of these kinds, whose payload is the record. */
enum { TL_HELD_LOSS = 0, TL_HELD_GAP = TL_CHUNK_EVENTS - 1 };

struct tl_save {
    const char *path;
    bool is_first;                    /* so a file at that path is an earlier recording's */
    struct tl_writer_options writing; /* its clock and start */
    struct tl_clock_point now;
    struct tl_time_ranges kept;
    TL_ARRAY(struct tl_held_chunk *) chunks;
    struct tl_buffer records, totals;
    struct tl_map needed;          /* the records that the totals refer to */
    uint64_t lost[TL_LOSS_CAUSES]; /* in the whole run */
    uint64_t size;                 /* of the file, once it is written */
};

/* Returns 0 or a negative errno. An earlier file stays until this one is whole. */
int tl_save_write(struct tl_save *save);
/* Call it with the sink's lock, since it lets go of the store's chunks. */
void tl_save_release(struct tl_save *save);

#endif
