/* Starts and stops sending to a recorder that attaches while the program runs. See core/ring/guest_exports.h.
 */
#ifndef TL_GUEST_ZONES_ATTACH_H
#define TL_GUEST_ZONES_ATTACH_H

#include "core/ring/slot.h"

/* Also in a signal handler. */
void tl_answer_attach(void);
/* The slow way to such a recorder. A thread's first event comes by it, and soon any after the recorder has
 * been killed. */
void tl_write_attached(const struct tl_raw_event *event);

#endif
