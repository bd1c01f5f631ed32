/* What the two ways into a program, preloading and guest/agent/visit.c, have in common. */
#ifndef TL_GUEST_AGENT_START_H
#define TL_GUEST_AGENT_START_H

#include "core/ring/arena.h"

/* Readies all that probes need for this recording, before the first is in place. */
void tl_start_probes(const struct tl_arena_view *view);

#endif
