/* Thread-local storage for an agent that the loader knows nothing of. It lies in a part of each thread's
 * control block that glibc leaves unused, and so neither initialises nor clears for the next thread on that
 * stack. Each routine therefore begins with a guard, which checks whose it is. */
#ifndef TL_GUEST_AGENT_HOOKS_GUARD_H
#define TL_GUEST_AGENT_HOOKS_GUARD_H

#include "core/protocol/injection.h"
#include "core/protocol/plan.h"

/* Each guard goes on to the routine with the same index in tl_guarded_routines. */
extern void (*const tl_guard_routines[TL_ROUTINES])(void);
extern void (*tl_guarded_routines[TL_ROUTINES])(void);

void tl_guard_start(const struct tl_agent_control *control);
/* Initialises the storage for the calling thread, unless that is done. */
void tl_guard_enter(void);

#endif
