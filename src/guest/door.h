/* Starts and stops sending to a recorder that attaches while the program runs. See ring/beacon.h. */
#ifndef TL_GUEST_DOOR_H
#define TL_GUEST_DOOR_H

#include "ring/event.h"

/* Also in a signal handler. */
void tl_door_answer(void);
/* The slow way to such a recorder. A thread's first event comes by it, and soon any after the recorder has
 * been killed. */
void tl_door_write(const struct tl_raw_event *event);

#endif
