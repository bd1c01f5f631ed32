/* What callouts and wraps see of a call, as the routines of this processor lay it out. */
#ifndef TL_AGENT_CALLS_H
#define TL_AGENT_CALLS_H

#include <stdint.h>

#ifdef __aarch64__
#include "agent/aarch64/calls.h"
#else
#include "agent/x86_64/calls.h"
#endif

#endif
