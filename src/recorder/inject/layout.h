/* Finds what the loader would have told the agent. It reads memory and needs no symbols, as the program may
 * be stripped and its files replaced. */
#ifndef TL_RECORDER_INJECT_LAYOUT_H
#define TL_RECORDER_INJECT_LAYOUT_H

#include "core/protocol/injection.h"
#include "recorder/inject/tracee.h"

/* Fills in the offsets, the loader and the program. False unless glibc has set the process up. */
bool tl_layout_describe(const struct tl_tracee *tracee, struct tl_agent_control *control);

#endif
