/* Lets walks read one thread's events without decoding everyone's each time.
 *
 * A chunk mixes all threads. The index notes which threads each chunk has and when, and keeps a bounded
 * number of events regrouped by thread: those of the thread that was asked for, and of the next ones by id.
 * So going through all threads in order decodes a chunk a few times, not once for each thread, and reading
 * one range again and again decodes it once.
 *
 * Put an index in a tl_selection; it is used only if that selects a single thread. It is not thread-safe. */
#ifndef TL_CORE_CAPTURE_EVENT_INDEX_H
#define TL_CORE_CAPTURE_EVENT_INDEX_H

#include "core/capture/chunk_reader.h"
#include "core/capture/selection.h"
#include "core/format/tick/events.h"

enum { TL_EVENT_INDEX_BYTES = 32 << 20 };

/* Borrows the capture. The index caches about `bytes` of events. */
struct tl_event_index *tl_event_index_new(const struct tl_capture *capture, size_t bytes);
void tl_event_index_free(struct tl_event_index *index); /* accepts NULL */

/* ---- For event_walk.c ---- */

typedef TL_ARRAY(struct tl_event) tl_events;

/* Whether the chunk is known to have no event that the selection wants. Reads nothing. */
bool tl_event_index_rules_out(const struct tl_chunk *chunk, const struct tl_selection *selection);
/* A walk is about to read so many chunks of that kind. The cache is shared among those of all kinds, since a
 * thread's walks take turns. */
void tl_event_index_expect(const struct tl_selection *selection, enum tl_event_kind kind, size_t chunks);
/* Appends at least the chunk's selected events, in the order in which they were written. They borrow from
 * `storage`, which starts empty. False if the chunk is better decoded as a whole. */
bool tl_event_index_read(struct tl_chunk *chunk, const struct tl_selection *selection,
                         struct tl_buffer *storage, tl_events *events);

#endif
