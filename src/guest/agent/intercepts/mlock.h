/* Keeps the agent's memory out of what the program locks, of which it is usually allowed just 8 MB. */
#ifndef TL_GUEST_AGENT_INTERCEPTS_MLOCK_H
#define TL_GUEST_AGENT_INTERCEPTS_MLOCK_H

#include <stdint.h>

/* For an agent that was injected: where the mapping that holds it begins. */
void tl_mlock_note_start(uintptr_t start);
/* Does as mlockall would without the agent. Returns 0 or a negative errno. */
long tl_lock_all(long flags);

#endif
