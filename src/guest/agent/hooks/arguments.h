/* Reads the values of `record --arg` in probes. */
#ifndef TL_GUEST_AGENT_HOOKS_ARGUMENTS_H
#define TL_GUEST_AGENT_HOOKS_ARGUMENTS_H

#include "core/ring/arguments.h"
#include "guest/patch/tap.h"

/* NULL unless the user wants any values. It is set before any probe runs. */
extern const struct tl_argument_table *tl_arguments;

/* Writes a TL_SLOT_ARGUMENT for each value that the event which is to follow has. */
void tl_arguments_record(const struct tl_tap *tap);

#endif
