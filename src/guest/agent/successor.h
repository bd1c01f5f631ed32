/* Looks at the program that an exec is about to run. Only one that gets the agent can hide our variables. */
#ifndef TL_GUEST_AGENT_SUCCESSOR_H
#define TL_GUEST_AGENT_SUCCESSOR_H

#include "guest/agent/environment.h"

enum tl_successor {
    TL_SUCCESSOR_LOADS_AGENT, /* as far as can be told */
    TL_SUCCESSOR_HAS_ZONES,   /* it would not load the agent, but has libtickline */
    TL_SUCCESSOR_STATIC_GO,   /* it would not either, but would pass the variables on */
    TL_SUCCESSOR_OUT_OF_REACH,
    TL_SUCCESSOR_NONE, /* there is no such file, or the loader is just to describe one */
};

/* Safe in a vfork child, and takes little stack. */
enum tl_successor tl_successor_of(const struct tl_exec *exec);

#endif
