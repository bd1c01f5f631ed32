/* Python says nothing when one greenlet takes over a thread from another, so the adapter asks the greenlet
 * module. A switch ends the calls under way, and resumes those of the other greenlet. */
#ifndef TL_GUEST_RUNTIMES_PYTHON_GREENLETS_H
#define TL_GUEST_RUNTIMES_PYTHON_GREENLETS_H

#include "guest/runtimes/python/api.h"

/* Call it whenever a new code object is seen. */
void tl_greenlets_look_for_module(void);
/* Call it before a call is entered. Each thread has a trace function of its own. */
void tl_greenlets_follow_thread(void);

#endif
