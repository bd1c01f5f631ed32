/* flight/ is the flight recorder. It takes a writer's output into memory, and saves parts of it with the
 * totals of the whole run. Any thread may call these functions with the sink's lock. Each save during the run
 * is written by a thread of its own. */
#ifndef TL_RECORDER_FLIGHT_FLIGHT_H
#define TL_RECORDER_FLIGHT_FLIGHT_H

#include "core/format/tick/writer.h"
#include "core/ingest/thread_table.h"
#include "recorder/flight/options.h"

struct tl_flight;

/* Borrows `options` and `path`. `tell` shows the user a sentence. */
struct tl_flight *tl_flight_new(const struct tl_flight_options *options, const char *path,
                                enum tl_clock clock, struct tl_clock_point start,
                                void (*tell)(const char *text));
void tl_flight_free(struct tl_flight *flight); /* accepts NULL */

const struct tl_writer_outlet *tl_flight_outlet(struct tl_flight *flight);
/* How often to flush the writer. Spans are kept or dropped in slices of this length. */
uint64_t tl_flight_flush_interval_ns(const struct tl_flight *flight);

/* Keeps what led up to `ticks` since the start, and saves it soon. */
void tl_flight_request(struct tl_flight *flight, uint64_t ticks);
/* Call it after each flush. It drops what is old, and begins a save if one is due. */
void tl_flight_step(struct tl_flight *flight);
/* That thread or process is over, and will get no more events. */
void tl_flight_forget(struct tl_flight *flight, const struct tl_thread_table_entry *entry);

/* Call it after the last flush. */
void tl_flight_each_warning(const struct tl_flight *flight, void (*warn)(void *context, const char *text),
                            void *context);
/* The last save. Returns 0 or a negative errno, and gives the file's size. */
int tl_flight_finish(struct tl_flight *flight, uint64_t *size);

#endif
