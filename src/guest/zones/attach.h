/* Starts and stops sending to a recorder that attaches while the program runs. See core/ring/guest_exports.h.
 */
#ifndef TL_GUEST_ZONES_ATTACH_H
#define TL_GUEST_ZONES_ATTACH_H

#include "core/ring/slot.h"

/* Joins or leaves a recording, as the attach control asks. Safe in a signal handler. */
void tl_answer_attach(void);
/* Writes an event to such a recorder when it cannot be written inline. That is so for a thread's first event,
 * and soon for any after the recorder has been killed. */
void tl_write_attached(const struct tl_raw_event *event);

#endif
