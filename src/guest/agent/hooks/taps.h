/* Passes each of the agent's probes, with the program's registers, to the code that reads meters and
 * arguments, and to an in-process profiler. */
#ifndef TL_GUEST_AGENT_HOOKS_TAPS_H
#define TL_GUEST_AGENT_HOOKS_TAPS_H

#include "core/ring/arena.h"
#include "guest/patch/tap.h"

extern const struct tl_agent tl_agent;

/* Before any module is patched. */
void tl_taps_start(const struct tl_arena_view *view);

#endif
