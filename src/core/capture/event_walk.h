/* Gives the events of chosen kinds in time order. Events of the same time and kind come as they were
 * written. */
#ifndef TL_CORE_CAPTURE_EVENT_WALK_H
#define TL_CORE_CAPTURE_EVENT_WALK_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/tick/events.h"

struct tl_event_walk;

/* Whether the capture has any event of these kinds. Reads nothing. */
bool tl_capture_has_events(const struct tl_capture *capture, uint32_t kinds);

/* Borrows the capture, and the selection's threads and index. */
struct tl_event_walk *tl_event_walk_new(const struct tl_capture *capture,
                                        const struct tl_selection *selection, uint32_t kinds);
/* NULL at the end. The event and its text last until the next call. Enums in it may hold any value.
 * Memory is bounded: if millions of events were written far out of order, some come late. */
const struct tl_event *tl_event_walk_next(struct tl_event_walk *walk);
void tl_event_walk_free(struct tl_event_walk *walk);

#endif
