/* Reads a system call from the registers at the probe before it. A walk starts from the tap's `target`. */
#ifndef TL_GUEST_AGENT_CALLS_REGISTERS_H
#define TL_GUEST_AGENT_CALLS_REGISTERS_H

#include "core/protocol/plan.h"
#include "guest/agent/stacks/walk.h"
#include "guest/patch/tap.h"

#ifdef __aarch64__
#include "guest/agent/calls/aarch64/registers.h"
#else
#include "guest/agent/calls/x86_64/registers.h"
#endif

#endif
